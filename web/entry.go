package web

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/highlight"
	"github.com/teamboard/teamboard/internal/prose"
)

const (
	versionsPerPage = 20
	// asChanges is the view that compares two versions.
	asChanges = "changes"
)

// entry is one version of a key.
type entry struct {
	wire.Stamp
	Size     int
	Current  int64       // the key's version now, or 0 if it is deleted
	Deletion *wire.Stamp // who deleted it, and when

	View       string
	Views      []string
	Shown      shown
	Comparison *comparison

	History []wire.KeySummary
	Pager   pager
}

// comparison is what has changed since the version From, or with From 0 since there was nothing.
type comparison struct {
	*diff
	From int64
	// Lost says that From is not kept, so all of the value is shown as new.
	Lost bool
}

func (v *visit) readEntry(tx *db.Tx, key string) (*entry, error) {
	id := v.Team.ID
	latest := blackboard.Versions(tx, id, key, 0, 1)
	if len(latest) == 0 {
		return nil, fault.New(fault.NotFound, "The blackboard has no key %s.", prose.Name(key))
	}
	stamp, value, err := blackboard.Get(tx, id, key, cmp.Or(v.number("version"), latest[0].Version))
	if err != nil {
		return nil, err
	}
	e := &entry{Stamp: stamp, Size: len(value), Current: blackboard.Version(tx, id, key), View: v.Param("view")}
	if deletion, deleted := blackboard.Deletion(tx, id, key); deleted {
		e.Deletion = &deletion
	}
	e.History, e.Pager = v.readHistory(tx, key)

	if e.View == asChanges {
		from := e.Version - 1
		if v.Param("from") != "" {
			from = v.number("from")
		}
		e.Comparison = v.compareWith(tx, key, from, value)
	} else {
		v.afterSnapshot(func() {
			e.Shown = show(key, value, e.View)
			e.View = e.Shown.Format
		})
	}
	e.Views = []string{asMarkdown, asJSON, asText, asChanges}
	if highlight.OfFile(key).IsCode() {
		e.Views[0] = asCode
	}
	return e, nil
}

func (v *visit) readHistory(tx *db.Tx, key string) ([]wire.KeySummary, pager) {
	versions := blackboard.Versions(tx, v.Team.ID, key, v.number("before"), versionsPerPage+1)
	versions, more := firstOf(versions, versionsPerPage)
	var next int64
	if more {
		next = versions[versionsPerPage-1].Version
	}
	return versions, v.pagerByAge("versions", next)
}

func (v *visit) compareWith(tx *db.Tx, key string, from int64, value string) *comparison {
	c := &comparison{From: from}
	var earlier string
	if from > 0 {
		_, kept, err := blackboard.Get(tx, v.Team.ID, key, from)
		earlier = kept
		c.Lost = err != nil
	}
	v.afterSnapshot(func() { c.diff = compare(earlier, value) })
	return c
}

// editor is the form that edits a key. Base is the version that the URL names: a newer one is a conflict.
type editor struct {
	Key, Value string
	Base       int64
	// Original is the value as JSON, if it has line ends that a text box would change.
	Original string
	Conflict *conflict
}

type conflict struct {
	wire.KeySummary // zero if the key has been deleted
	Comparison      *comparison
}

func (v *visit) readEditor(tx *db.Tx, key string, base int64) *editor {
	e := &editor{Key: key, Base: base}
	if key == "" {
		return e
	}
	if base > 0 {
		_, e.Value, _ = blackboard.Get(tx, v.Team.ID, key, base) // a version that is gone is a conflict
	}
	if strings.Contains(e.Value, "\r") {
		original, _ := json.Marshal(e.Value) // a string always encodes
		e.Original = string(original)
	}
	now, exists := blackboard.Find(tx, v.Team.ID, key)
	if now.Version == base {
		return e
	}
	e.Conflict = &conflict{KeySummary: now}
	if exists {
		_, theirs, _ := blackboard.Get(tx, v.Team.ID, key, 0)
		e.Conflict.Comparison = v.compareWith(tx, key, base, theirs)
	}
	return e
}
