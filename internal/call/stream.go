package call

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/metrics"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const eventsPerRead = 500

// Event is one item of a stream.
type Event struct {
	// Cursor, if it has one, is where to resume after it.
	Cursor string
	// Data is a line of JSON, or nil for an event that only gives the cursor.
	Data []byte
}

// changeEvent is for a change that callers may see.
func changeEvent(t *team.Team, change *watch.Change) Event {
	encode := func(c *watch.Change) []byte {
		public, _ := publicChange(c)
		return eventData(public)
	}
	return Event{Cursor: change.Cursor(t.UID), Data: change.Encoded(encode)}
}

func eventData(value any) []byte {
	line, _ := EncodeJSON(value) // strings, numbers and times always encode
	return line
}

// Batch is the events of one read.
type Batch struct {
	Events []Event
	more   bool // there are more to read at once
	// Last says that no more will ever come.
	Last bool
}

// Sink takes a stream's batches, empty ones too. It returns when to be called again if nothing happens.
type Sink func(Batch) (again time.Time, err error)

type batchReader func(*db.Tx) (Batch, error)

// TakeStreamSlot counts a member's streams together, since it may have any number of tokens.
func (s *Service) TakeStreamSlot(caller *Caller) (free func(), err error) {
	holder := slotHolder{token: caller.ID, streaming: true}
	if caller.Kind == wire.KindMember {
		holder = slotHolder{member: caller.Token.Member, streaming: true}
	}
	freeSlot, ok := s.slots.take(holder, wire.MaxStreams)
	if !ok {
		const tooMany = "You have %d event streams open, which is the limit. Close one; one stream can carry every change of a team."
		return nil, fault.New(fault.TooMany, tooMany, wire.MaxStreams).With("limit", wire.MaxStreams)
	}
	metrics.Streams.Inc()
	return func() {
		metrics.Streams.Dec()
		freeSlot()
	}, nil
}

// stream calls read at once and after each commit to a team, until ctx ends, the server stops or a batch is the last.
func (s *Service) stream(ctx context.Context, caller *Caller, teamID int64, read batchReader, sink Sink) error {
	free, err := s.TakeStreamSlot(caller)
	if err != nil {
		return err
	}
	defer free()
	subscription := s.hub.Subscribe(teamID, nil)
	defer subscription.Close()

	started := false
	_, err = safewait.Loop(ctx, 0, subscription.Wake, func(bool) (safewait.Reason, time.Time, error) {
		var batch Batch
		err := s.store.Read(db.ForTeam(ctx, teamID), func(tx *db.Tx) (err error) {
			batch, err = read(tx)
			return err
		})
		if started && isOutage(err) && !s.stopping.Load() {
			return "", time.Now().Add(outageRetry), nil
		}
		if err != nil {
			return "", time.Time{}, err
		}
		started = true
		again, err := sink(batch)
		if batch.more {
			again = time.Now()
		}
		return safewait.State{Closed: batch.Last, Shutdown: s.stopping.Load()}.Reason(), again, err
	})
	return err
}

// StreamChanges sends a team's changes after a cursor, or with none from now on.
func (s *Service) StreamChanges(ctx context.Context, caller *Caller, teamName, as, since string, sink Sink) error {
	actor, err := s.Actor(ctx, caller, teamName, cmp.Or(as, caller.DefaultAs()))
	if err != nil {
		return err
	}
	reader := &changeReader{actor: actor, since: since}
	return s.stream(ctx, caller, actor.Team.ID, reader.read, sink)
}

// changeReader reads on through a team's log.
type changeReader struct {
	actor *team.Actor
	since string // the cursor of the last change read
}

func (r *changeReader) read(tx *db.Tx) (Batch, error) {
	var batch Batch
	actor := r.actor
	t := actor.Team
	err := actor.Refresh(tx)
	if err != nil {
		return batch, err
	}
	since := r.since
	if since == "" {
		// A client that loses the connection before the first change resumes from here.
		since = actor.Head.Cursor(t.UID)
		batch.Events = append(batch.Events, Event{Cursor: since})
	}
	// The cursor is checked at each read, since a failover may have lost the change that it names.
	from, err := watch.Resolve(tx, t.ID, t.UID, actor.Head, since)
	if err != nil {
		return batch, err
	}

	changes := watch.After(tx, t.ID, from, eventsPerRead)
	for _, change := range changes {
		from = change.Rev
		since = change.Cursor(t.UID)
		if _, ok := publicChange(change); ok && actor.MaySeeChange(tx, change) {
			batch.Events = append(batch.Events, changeEvent(t, change))
		}
	}
	if !tx.Failed() {
		r.since = since
	}
	batch.more = from < actor.Head.Rev
	batch.Last = !batch.more && (t.ClosedAt != 0 || actor.Status == wire.MemberRemoved)
	return batch, nil
}

// StreamTeams tells of each team that the token sees being created, closed, paused or resumed.
func (s *Service) StreamTeams(ctx context.Context, caller *Caller, sink Sink) error {
	var known map[int64]wire.TeamState
	read := func(tx *db.Tx) (Batch, error) {
		var batch Batch
		states := map[int64]wire.TeamState{}
		for _, t := range team.List(tx, caller.Token, false, 0, math.MaxInt32) {
			states[t.ID] = t.State()
			if known != nil && known[t.ID] != t.State() {
				batch.Events = append(batch.Events, Event{Data: eventData(map[string]any{"team": t.Name, "state": t.State()})})
			}
		}
		err := caller.Check(tx)
		if !tx.Failed() {
			known = states
		}
		return batch, err
	}
	return s.stream(ctx, caller, db.TeamList, read, sink)
}
