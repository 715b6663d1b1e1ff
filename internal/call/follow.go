package call

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// fewChanges is how far behind a watcher may be and still share one read of the log with others.
const fewChanges = 200

// Follower finds the changes that a caller has not yet been shown by one tool.
type Follower struct {
	call      *call
	arguments wire.Following
	filter    watch.Filter
	// A member's place in the log is remembered for each filter. The operator and viewers start from now.
	anyFilter, thisFilter *watch.Mark

	started     bool
	from        int64 // changes after this revision are news
	tasksFrom   int64 // the same for the watched tasks, which can be further behind
	lostHistory bool
	// looked is the end of the log at the last look, in that generation of the database.
	looked     watch.Position
	generation int64
}

// ErrTooManyConditions refuses a wait.
func ErrTooManyConditions() error {
	return fault.New(fault.TooMany, "A wait has at most %d conditions. "+
		"Wait for a prefix such as results/*, or for one task that the others block.", wire.MaxConditions)
}

func (c *call) Follow(arguments wire.Following, filter watch.Filter) (*Follower, error) {
	if len(arguments.WatchTaskIDs) > wire.MaxConditions {
		return nil, ErrTooManyConditions()
	}
	filter = c.withoutOwn(filter)
	for _, id := range slices.Compact(slices.Sorted(slices.Values(arguments.WatchTaskIDs))) {
		filter.Tasks = append(filter.Tasks, int64(id))
	}
	f := &Follower{call: c, arguments: arguments, filter: filter}
	if !c.isMember() {
		return f, nil
	}
	suffix := ""
	if filter.Prefix != "" || filter.Tasks != nil {
		suffix = " " + team.Hash(fmt.Sprint(filter.Tasks, filter.Prefix))[:32]
	}
	store := c.service.store
	teamID := c.actor.Team.ID
	f.anyFilter = watch.OpenMark(store, teamID, c.actor.ID, c.tool.Name, suffix)
	if filter.Tasks != nil {
		f.thisFilter = watch.OpenMark(store, teamID, c.actor.ID, c.tool.Name+suffix, "")
	}
	return f, nil
}

// withoutOwn leaves out the caller's own changes. To an observer, those of the token's owner are news too.
func (c *call) withoutOwn(filter watch.Filter) watch.Filter {
	if !c.request.Observe {
		filter.Except = c.actor.ID
	}
	return filter
}

// Wait returns the wait for news. awaited completes "ada waits for …".
func (f *Follower) Wait(awaited string) *Wait {
	if len(f.arguments.WatchTaskIDs) > 0 {
		awaited += " or to " + prose.List(f.arguments.WatchTaskIDs, 5)
	}
	return &Wait{Wants: f.filter.Matches, Check: func(tx *db.Tx) (Progress, error) {
		met, err := f.hasNews(tx)
		return Progress{Met: met, Awaited: awaited}, err
	}}
}

// start finds where the news begins.
func (f *Follower) start(tx *db.Tx) error {
	if f.started {
		return f.checkNothingLost(tx)
	}
	f.generation = f.call.service.store.Generation()
	actor := f.call.actor
	for _, id := range f.arguments.WatchTaskIDs {
		_, _, err := task.Outcome(tx, actor.Team.ID, id)
		if err != nil {
			return fault.In("watch_task_ids", err)
		}
	}
	f.from = actor.Head.Rev
	f.tasksFrom = actor.Head.Rev
	switch {
	case f.arguments.Since != "":
		rev, err := watch.Resolve(tx, actor.Team.ID, actor.Team.UID, actor.Head, f.arguments.Since)
		if err != nil {
			return err
		}
		f.from = rev
		f.tasksFrom = rev
	case f.anyFilter != nil && f.arguments.Watch:
		f.from = f.resumeAt(tx, f.anyFilter.Rev(tx))
		f.tasksFrom = f.from
		// A call with no filter shows nothing of what happened to these tasks, so it has not used that up.
		if f.thisFilter != nil {
			f.tasksFrom = f.resumeAt(tx, cmp.Or(f.thisFilter.Rev(tx), f.from))
		}
	}
	f.started = !tx.Failed()
	return nil
}

// checkNothingLost ends a watch that has got further than a failover has left the log. It would miss what comes next.
func (f *Follower) checkNothingLost(tx *db.Tx) error {
	actor := f.call.actor
	if f.looked.Rev == 0 || f.generation == f.call.service.store.Generation() {
		return nil
	}
	t := actor.Team
	_, err := watch.Resolve(tx, t.ID, t.UID, actor.Head, f.looked.Cursor(t.UID))
	if fault.Is(err, fault.CursorInvalid) {
		return fault.New(fault.CursorInvalid, "The database has lost its latest changes. "+
			"Call again without since to read the present state, and go on from that result's cursor.")
	}
	return nil
}

// resumeAt returns where to go on from the last revision that the member was shown.
func (f *Follower) resumeAt(tx *db.Tx, shown int64) int64 {
	actor := f.call.actor
	last := max(actor.JoinedRev, shown)
	if last >= actor.Head.Rev {
		return actor.Head.Rev
	}
	if !watch.Kept(tx, actor.Team.ID, last) {
		f.lostHistory = true
		return actor.Head.Rev
	}
	return last
}

// news yields the changes that the caller has not been shown, in order.
func (f *Follower) news(tx *db.Tx) iter.Seq[*watch.Change] {
	return func(yield func(*watch.Change) bool) {
		for change := range f.changesAfter(tx, min(f.from, f.tasksFrom)) {
			from := f.from
			if change.Topic() == watch.Task {
				from = f.tasksFrom
			}
			if change.Rev > from && f.filter.Matches(change) && !yield(change) {
				return
			}
		}
	}
}

// changesAfter yields at least the changes that pass the filter.
func (f *Follower) changesAfter(tx *db.Tx, rev int64) iter.Seq[*watch.Change] {
	actor := f.call.actor
	head := actor.Head.Rev
	if head-rev > fewChanges {
		return watch.Matching(tx, actor.Team.ID, rev, &f.filter)
	}
	var recent []*watch.Change
	if head > rev {
		type after int64
		recent = watch.Share(f.call.Subscription(), tx, head, after(rev), func() []*watch.Change {
			return watch.After(tx, actor.Team.ID, rev, fewChanges)
		})
	}
	return slices.Values(recent)
}

func (f *Follower) hasNews(tx *db.Tx) (bool, error) {
	err := f.start(tx)
	if err != nil {
		return false, err
	}
	for range f.news(tx) {
		return true, nil
	}
	// The next look need not read this far back again. But a write may see others' in its batch
	// that a full disk then undoes, and their revisions are used again.
	if !tx.Failed() && !tx.Writable() {
		f.from = f.call.actor.Head.Rev
		f.tasksFrom = f.from
		f.looked = f.call.actor.Head
	}
	return false, nil
}

// Collect returns the news that fits half of the result. partial says that the result shows the state
// only in part, as a further page of a list does, and so must use nothing up.
func (f *Follower) Collect(tx *db.Tx, limit int, partial bool) (wire.Followed, error) {
	var followed wire.Followed
	err := f.start(tx)
	if err != nil {
		return followed, err
	}
	if f.lostHistory {
		f.call.Warn("The changes since you last looked are no longer kept, so this watch starts from now. Go by the state shown.")
	}
	actor := f.call.actor
	end := actor.Head
	listsChanges := f.arguments.Watch || f.arguments.Since != ""
	if listsChanges {
		followed.Changes, end = f.merge(tx, f.call.Room().Share(2), limit)
	}
	followed.MoreChanges = end != actor.Head
	followed.Cursor = end.Cursor(actor.Team.UID)
	if f.anyFilter != nil && (listsChanges || !partial) {
		f.call.outcome.advance = func() { f.anyFilter.Advance(end.Rev) }
	}
	return followed, nil
}

// merge returns the latest change to each thing, as far as they fit, and the position that they go up to.
func (f *Follower) merge(tx *db.Tx, room *paging.Room, limit int) ([]wire.Change, watch.Position) {
	type entry struct {
		change wire.Change
		rev    int64
		size   int
	}
	latest := map[string]entry{}
	end := f.call.actor.Head
	var taken watch.Position
	for change := range f.news(tx) {
		public, _ := publicChange(change)
		next := entry{public, change.Rev, text.ChangeRow.Size(room, public)}
		earlier, replaces := latest[change.Thing()]
		growth := next.size - earlier.size
		if len(latest) > 0 && (growth > room.Left() || !replaces && len(latest) == limit) {
			end = taken
			break
		}
		room.Take(growth)
		latest[change.Thing()] = next
		taken = change.Position
	}
	changes := make([]wire.Change, 0, len(latest))
	for _, e := range slices.SortedFunc(maps.Values(latest), func(a, b entry) int { return cmp.Compare(a.rev, b.rev) }) {
		changes = append(changes, e.change)
	}
	return changes, end
}

// publicChange returns a change as callers see it, or false for a row of the log that only wakes waits.
func publicChange(c *watch.Change) (wire.Change, bool) {
	public := wire.Change{Type: c.Type, By: cmp.Or(c.By, wire.NameSystem), At: c.At}
	switch c.Topic() {
	case watch.Key:
		public.Key = c.Name
		if c.Type == "key.written" {
			public.Version = c.Number
			public.Preview = &c.Detail
		}
	case watch.Member:
		public.Member = c.Name
		public.Status = c.Detail
		if c.Type == "member.presence" {
			public.Presence = []wire.Presence{wire.PresenceActive, wire.PresenceOffline}[c.Number]
		}
	case watch.Task:
		public.Task = wire.TaskID(c.Number)
		public.Status = c.Detail
	case watch.Message:
		public.Message = wire.MessageID(c.Number)
		public.Member = c.Name
		public.Mode = wire.Mode(c.Detail)
	case watch.Team:
	default:
		return public, false
	}
	return public, true
}
