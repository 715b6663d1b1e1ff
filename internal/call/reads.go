package call

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

const (
	// mostChangedKeys is how many one result names. The next result has the others.
	mostChangedKeys = 50
	mostReaders     = 100
)

// keyRead is a key that the result shows to a member as it is now.
type keyRead struct {
	reader  *team.Actor
	key     string
	version int64 // 0: it is absent
	// wasStale says that one of the member's tasks cannot be completed until it has read this.
	wasStale bool
	// remember says to tell the member of later changes.
	remember bool
}

// hearsOfChanges is false for a program's route and for a stream, whose results no model reads.
func (c *call) hearsOfChanges() bool {
	return c.isMember() && !c.tool.ForPrograms && c.request.sink == nil
}

// readChangedKeys finds the keys that have changed since the caller read them. It comes before the
// tool's answer, so that a write does not hide another's change to the same key.
func (c *call) readChangedKeys(tx *db.Tx) {
	if !c.hearsOfChanges() {
		return
	}
	changed := c.service.reads.Changed(tx, c.actor, c.unstoredReads, mostChangedKeys)
	c.outcome.changed = text.ChangedKeys{Keys: changed}
	if c.wantsText() {
		values := func(change wire.ChangedKey) (before, after string, found bool) {
			return blackboard.BothValues(tx, c.actor.Team.ID, change)
		}
		c.outcome.changed = text.ChooseChangedKeys(changed, c.outcome.steers, values)
	}
}

func (c *call) NoteRead(tx *db.Tx, reader *team.Actor, key string, version int64) {
	if reader.ID == 0 || reader == c.actor && c.request.Observe {
		return
	}
	c.outcome.read = append(c.outcome.read, keyRead{
		reader:   reader,
		key:      key,
		version:  version,
		wasStale: task.MustReread(tx, reader, key),
		remember: reader.IsMember() && (version != 0 || c.outcome.changed.Has(key)),
	})
}

func (c *call) ShowsWhole(key string) { c.outcome.changed.Drop(key) }

func (c *call) Readers(tx *db.Tx, key string) []wire.Reader {
	return c.service.reads.Readers(tx, c.actor.Team.ID, key, mostReaders)
}

// freshenInputs lets the readers complete the tasks whose stale inputs they have now read.
func (c *call) freshenInputs(tx *db.Tx) {
	for _, read := range c.outcome.read {
		if read.wasStale {
			task.Reread(tx, read.reader, read.key, read.version)
		}
	}
}

func (o *outcome) readsStaleInput() bool {
	for _, read := range o.read {
		if read.wasStale {
			return true
		}
	}
	return false
}

// rememberReads records the keys that the result shows.
func (c *call) rememberReads() {
	for _, read := range c.outcome.read {
		if read.remember {
			c.service.reads.Record(blackboard.ReadOf(read.reader, read.key, read.version))
		}
	}
}

// rememberTold records the changes that the result tells of, so that no later one does, on any server.
func (c *call) rememberTold() {
	for _, change := range c.outcome.changed.Keys {
		c.service.reads.Record(blackboard.ToldOf(c.actor, change))
		c.unshared = true
	}
}
