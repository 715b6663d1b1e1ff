package api

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// fewChanges is how far behind a watcher may be and still share one read of the log with others.
const fewChanges = 200

// change is a change as callers see it.
type change struct {
	Type     string         `json:"type"`
	By       string         `json:"by"`
	At       db.Time        `json:"at"`
	Key      string         `json:"key,omitempty"`
	Version  int64          `json:"version,omitempty"`
	Preview  *string        `json:"preview,omitempty"`
	Member   string         `json:"member,omitempty"`
	Task     task.ID        `json:"task,omitempty"`
	Message  team.MessageID `json:"message,omitempty"`
	Status   string         `json:"status,omitempty"`
	Presence string         `json:"presence,omitempty"`
	Mode     string         `json:"mode,omitempty"`
}

// publicChange is false for a row of the log that only wakes waits.
func publicChange(c *watch.Change) (change, bool) {
	shown := change{Type: c.Type, By: cmp.Or(c.By, team.System), At: c.At}
	switch c.Topic() {
	case watch.Key:
		if shown.Key = c.Name; c.Type == "key.written" {
			shown.Version, shown.Preview = c.Number, &c.Detail
		}
	case watch.Member:
		if shown.Member, shown.Status = c.Name, c.Detail; c.Type == "member.presence" {
			shown.Presence = []string{team.Active, team.Offline}[c.Number]
		}
	case watch.Task:
		shown.Task, shown.Status = task.ID(c.Number), c.Detail
	case watch.Message:
		shown.Message, shown.Member, shown.Mode = team.MessageID(c.Number), c.Name, c.Detail
	case watch.Token, watch.Path:
		return shown, false
	}
	return shown, true
}

func (c change) text() string {
	line := "- " + c.Type
	switch {
	case c.Preview != nil:
		return fmt.Sprintf("%s %s v%d by %s\n%s", line, prose.Name(c.Key), c.Version, prose.Name(c.By), prose.Glimpse(*c.Preview, glimpse))
	case c.Key != "":
		line += " " + prose.Name(c.Key)
	case c.Member != "":
		line += " " + prose.Name(c.Member) + ": " + cmp.Or(c.Presence, c.Status)
	case c.Task != 0:
		line += fmt.Sprintf(" %s: %s", c.Task, c.Status)
	}
	return line + ", by " + prose.Name(c.By) + "\n"
}

type followArguments struct {
	Watch bool `json:"watch" doc:"Wait for a change since you last looked."`
	timeoutArgument
	Since   string    `json:"since" doc:"cursor of an earlier result."`
	TaskIDs []task.ID `json:"watch_task_ids" doc:"Also fire on these tasks."`
}

// followed is the part of a result that says what has changed.
type followed struct {
	Changes []change `json:"changes,omitzero"`
	Cursor  string   `json:"cursor"`

	text string
}

func (f followed) write(p *page) {
	p.add(f.text)
	p.end("cursor: %s", f.Cursor)
}

// follower finds the changes that one call of a tool has not yet been shown.
type follower struct {
	*call
	followArguments
	filter watch.Filter
	shown  *watch.Mark // nil for the operator and viewers, who start from now
	// from is the revision after which changes are news, once started.
	from    int64
	started bool
}

// follow returns the wait for a tool's changes, nil unless it is to watch, and its follower.
func (c *call) follow(a followArguments, filter watch.Filter, awaited string) (*wait, *follower, error) {
	if len(a.TaskIDs) > mostConditions {
		return nil, nil, errTooManyConditions()
	}
	if !c.Observe { // to an observer, the writes of the token's owner are news too
		filter.Except = c.actor.ID
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(a.TaskIDs))) {
		filter.Tasks = append(filter.Tasks, int64(id))
	}
	f := &follower{call: c, followArguments: a, filter: filter}
	if c.actsAsMember() {
		name := ""
		if filter.Prefix != "" || filter.Tasks != nil {
			name = " " + team.Hash(fmt.Sprint(filter.Tasks, filter.Prefix))[:32]
		}
		f.shown = watch.OpenMark(c.store, c.team, c.actor.ID, c.tool.name, name)
	}
	if len(a.TaskIDs) > 0 {
		awaited += " or to " + prose.List(a.TaskIDs, 5)
	}
	return watchArguments{a.Watch, a.timeoutArgument}.when(&wait{awaited: awaited, wants: f.filter.Matches, met: f.met}), f, nil
}

func (f *follower) start(tx *db.Tx) (err error) {
	if f.started {
		return nil
	}
	a := f.actor
	for _, id := range f.TaskIDs {
		if _, _, err := task.Outcome(tx, f.team, id); err != nil {
			return fault.In("watch_task_ids", err)
		}
	}
	switch f.from = a.Head.Rev; {
	case f.Since != "":
		f.from, err = watch.Resolve(tx, f.team, a.Team.UID, a.Head, f.Since)
	case f.shown != nil && f.Watch:
		if last := max(a.JoinedRev, f.shown.Rev(tx)); last >= a.Head.Rev || watch.Kept(tx, f.team, last) {
			f.from = min(last, a.Head.Rev)
		} else {
			f.decoder.Warnings = append(f.decoder.Warnings, "The changes since you last looked are no longer kept, so this watch starts from now. Go by the state shown.")
		}
	}
	f.started = err == nil && !tx.Failed()
	return err
}

// news yields the changes that are news to the caller.
func (f *follower) news(tx *db.Tx) iter.Seq[*watch.Change] {
	type after int64
	head := f.actor.Head.Rev
	if head-f.from > fewChanges {
		return watch.Matching(tx, f.team, f.from, &f.filter)
	}
	var recent []*watch.Change
	if head > f.from {
		recent = watch.Share(f.sub, tx, head, after(f.from), func() []*watch.Change { return watch.After(tx, f.team, f.from, fewChanges) })
	}
	return func(yield func(*watch.Change) bool) {
		for _, c := range recent {
			if f.filter.Matches(c) && !yield(c) {
				return
			}
		}
	}
}

func (f *follower) met(tx *db.Tx) (bool, error) {
	if err := f.start(tx); err != nil {
		return false, err
	}
	for range f.news(tx) {
		return true, nil
	}
	// A write may see others' in its batch that a full disk then undoes, and their revisions are used again.
	if !tx.Failed() && !tx.Writable() {
		f.from = f.actor.Head.Rev
	}
	return false, nil
}

// collect returns the changes that fit, those to one thing merged into the
// latest. A further page of a list shows the state only in part, so it uses nothing up.
func (f *follower) collect(tx *db.Tx, limit int, furtherPage bool) (out followed, err error) {
	if err := f.start(tx); err != nil {
		return out, err
	}
	listed, end := f.Watch || f.Since != "", f.actor.Head
	if listed {
		f.within(2, func() { out, end = f.merge(tx, limit) })
	}
	if out.Cursor = end.Cursor(f.actor.Team.UID); f.shown != nil && (listed || !furtherPage) {
		f.mark = func() { f.shown.Advance(end.Rev) }
	}
	return out, nil
}

func (f *follower) merge(tx *db.Tx, limit int) (out followed, end watch.Position) {
	type entry struct {
		change
		rev  int64
		size int
	}
	latest := map[string]entry{}
	end = f.actor.Head
	var taken watch.Position
	for c := range f.news(tx) {
		shown, _ := publicChange(c)
		e, thing := entry{shown, c.Rev, 150 + len(c.Name) + len(c.Detail)}, c.Thing()
		if f.Text {
			e.size = len(shown.text())
		}
		earlier, merges := latest[thing]
		if len(latest) > 0 && (e.size-earlier.size > f.room || !merges && len(latest) == limit) {
			end = taken
			break
		}
		f.room -= e.size - earlier.size
		latest[thing], taken = e, c.Position
	}
	out.Changes = make([]change, 0, len(latest))
	for _, e := range slices.SortedFunc(maps.Values(latest), func(a, b entry) int { return cmp.Compare(a.rev, b.rev) }) {
		if out.Changes = append(out.Changes, e.change); f.Text {
			out.text += e.text()
		}
	}
	if out.text != "" {
		out.text = "Changes:\n" + out.text
	}
	if end != f.actor.Head {
		out.text += "(more changes follow: watch again, and it returns at once)\n"
	}
	return out, end
}
