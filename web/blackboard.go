package web

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

const (
	versionsPerPage = 20
	mostMatches     = 50
)

type browser struct {
	Tree    *branch
	Matches []match
	Latest  []wire.KeySummary
	Entry   *entry
	Editor  *editor
}

type match struct {
	Key     string `json:"key"`
	Snippet string `json:"snippet"`
}

// entry is one version of a key.
type entry struct {
	wire.Stamp
	Size    int
	Current int64 // the key's version now, or 0 if it is deleted
	View    string
	Shown   shown
	Diff    *diff

	History []wire.KeySummary
	Before  int64 // where the history's next page starts, or 0
}

// editor changes the version that the URL names, which is how it knows of a conflict.
type editor struct {
	Key, Value string
	Base       int64
	CRLF       bool // a text box would turn its line ends into LF
	Conflict   *conflict
}

type conflict struct {
	wire.KeySummary // zero if the key has been deleted
	Diff            *diff
}

var blackboardPage = &page{template: "blackboard", tab: "blackboard", prepare: search, load: func(v *visit, tx *db.Tx) (any, error) {
	key := v.Param("key")
	v.Title = cmp.Or(key, "Blackboard")
	b, _ := v.Data.(browser)
	b.Tree = v.readTree(tx, cmp.Or(v.Param("at"), key))
	var err error
	switch {
	case v.query.Has("edit") && v.Controls():
		b.Editor = v.readEditor(tx, key, v.number("edit"))
	case key != "":
		b.Entry, err = v.readEntry(tx, key)
	default:
		b.Latest = blackboard.Latest(tx, v.Team.ID, 15)
	}
	return b, err
}}

func search(v *visit) error {
	query := strings.TrimSpace(v.Param("q"))
	if query == "" {
		return nil
	}
	arguments, _ := json.Marshal(map[string]any{"team": v.actor.Team.Handle(), "as": v.caller.DefaultAs(), "query": query, "limit": mostMatches})
	answer, err := v.service.Call(v.request.Context(), call.Request{Caller: v.caller, Tool: "search_blackboard", Arguments: arguments, Observe: true})
	if err != nil {
		return err
	}
	var found struct{ Matches []match }
	err = json.Unmarshal(answer, &found)
	v.Data = browser{Matches: found.Matches}
	return err
}

func (v *visit) readEntry(tx *db.Tx, key string) (*entry, error) {
	id := v.Team.ID
	e := &entry{Current: blackboard.Version(tx, id, key)}
	latest := blackboard.Versions(tx, id, key, 0, 1)
	if len(latest) == 0 {
		return nil, fault.New(fault.NotFound, "The blackboard has no key %s.", prose.Name(key))
	}
	stamp, value, err := blackboard.Get(tx, id, key, cmp.Or(v.number("version"), latest[0].Version))
	if err != nil {
		return nil, err
	}
	e.Stamp, e.Size = stamp, len(value)
	var more bool
	if e.History, more = firstOf(blackboard.Versions(tx, id, key, v.number("before"), versionsPerPage+1), versionsPerPage); more {
		e.Before = e.History[versionsPerPage-1].Version
	}
	if e.View = v.Param("view"); e.View != "changes" {
		e.Shown = show(key, value, e.View)
		e.View = e.Shown.Format
		return e, nil
	}
	var earlier wire.Stamp
	var was string
	if previous := blackboard.Versions(tx, id, key, e.Version, 1); len(previous) > 0 {
		earlier, was, err = blackboard.Get(tx, id, key, previous[0].Version)
	}
	e.Diff = compare(earlier.Version, was, value)
	return e, err
}

func (v *visit) readEditor(tx *db.Tx, key string, base int64) *editor {
	e := &editor{Key: key, Base: base}
	if key == "" {
		return e
	}
	if base > 0 {
		_, e.Value, _ = blackboard.Get(tx, v.Team.ID, key, base) // a version that is gone is a conflict
	}
	e.CRLF = strings.Contains(e.Value, "\r\n") && strings.Count(e.Value, "\r\n") == strings.Count(e.Value, "\n")
	if now, exists := blackboard.Find(tx, v.Team.ID, key); now.Version != base {
		if e.Conflict = (&conflict{KeySummary: now}); exists {
			_, theirs, _ := blackboard.Get(tx, v.Team.ID, key, 0)
			e.Conflict.Diff = compare(base, e.Value, theirs)
		}
	}
	return e
}
