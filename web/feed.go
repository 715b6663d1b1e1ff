package web

import (
	"cmp"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// feedTopics has the topic for each kind that a URL can name.
var feedTopics = map[string]string{
	"keys":     watch.Key,
	"tasks":    watch.Task,
	"members":  watch.Member,
	"messages": watch.Message,
}

type feed struct {
	Events []event
	Pager  pager
	// KeptFrom is when the log begins, if this is its last page and older changes have been pruned.
	KeptFrom db.Time
}

// event is a change as a sentence: Who Did What After, then Detail.
type event struct {
	Rev                  int64
	At                   db.Time
	Icon                 string
	Who, Did, What, Link string
	After, Detail        string
}

func (v *visit) readFeed(tx *db.Tx, q watch.Lookback) feed {
	end := v.actor.Head.Rev + 1
	q.Before = min(cmp.Or(q.Before, end), end)
	changes, next := watch.Recent(tx, v.Team.ID, q)
	f := feed{Pager: v.pagerByAge("changes", next)}
	if next == 0 {
		f.KeptFrom = watch.KeptFrom(tx, v.Team.ID)
	}
	for _, c := range changes {
		if v.actor.MaySeeChange(tx, c) {
			f.Events = append(f.Events, v.describe(tx, c))
		}
	}
	return f
}

func (v *visit) describe(tx *db.Tx, c *watch.Change) event {
	e := event{Rev: c.Rev, At: c.At, Icon: c.Topic(), Who: v.Person(c.By)}
	_, verb, _ := strings.Cut(c.Type, ".")
	switch c.Topic() {
	case watch.Key:
		v.describeKey(&e, c, verb)
	case watch.Task:
		v.describeTask(tx, &e, c, verb)
	case watch.Member:
		v.describeMember(tx, &e, c, verb)
	case watch.Message:
		v.describeMessage(tx, &e, c, verb)
	default:
		e.Icon = verb
		e.Did = verb + " the team"
		if c.Type == "team.finished" {
			e.Did = "called the work finished"
		}
	}
	return e
}

func (v *visit) describeKey(e *event, c *watch.Change, verb string) {
	e.Did = "wrote"
	if verb == "deleted" {
		e.Did = verb
	}
	e.What = c.Name
	e.Link = v.KeyLink(c.Name, "version", c.Number)
	e.Detail = firstLine(c.Detail)
}

var taskVerbs = map[wire.TaskStatus]string{
	wire.TaskInProgress: "started",
	wire.TaskInReview:   "submitted",
	wire.TaskCompleted:  "completed",
	wire.TaskFailed:     "failed",
	wire.TaskCancelled:  "cancelled",
}

func (v *visit) describeTask(tx *db.Tx, e *event, c *watch.Change, verb string) {
	id := wire.TaskID(c.Number)
	status := wire.TaskStatus(c.Detail)
	e.What = id.String()
	e.Link = v.Link("tasks", id)
	e.Detail = task.GetBrief(tx, v.Team.ID, id).Subject
	switch {
	case verb == "created" || !c.IsMajor():
		e.Did = verb
	case status == wire.TaskPending && c.MemberID == 0:
		e.Did = "put"
		e.After = "back for anyone to claim"
	case status == wire.TaskPending || status == wire.TaskInProgress && c.MemberID != c.Actor:
		e.Did = "gave"
		if owner := team.GetMember(tx, c.MemberID); owner != nil {
			e.After = "to " + v.Person(owner.Name)
		}
	case status == wire.TaskCompleted && c.By == wire.NameSystem && v.Team.MergeQueue:
		e.Did = "merged"
	default:
		e.Did = cmp.Or(taskVerbs[status], verb)
	}
}

func (v *visit) describeMember(tx *db.Tx, e *event, c *watch.Change, verb string) {
	if verb == "added" || verb == "removed" {
		e.Did = verb
		e.What = c.Name
		e.Link = v.Link("members", c.Name)
		return
	}
	e.Who = c.Name
	e.Detail = watch.NoteAt(tx, v.Team.ID, c.Rev)
	switch {
	case verb == "status" && wire.MemberStatus(c.Detail) == wire.MemberFailed:
		e.Did = "has failed"
	case verb == "status":
		e.Did = "is " + c.Detail
	case c.Number != 0:
		e.Did = "went offline"
	default:
		e.Did = "came back"
	}
}

func (v *visit) describeMessage(tx *db.Tx, e *event, c *watch.Change, verb string) {
	id := wire.MessageID(c.Number)
	e.What = id.String()
	e.Link = v.Link("messages", id)
	switch wire.MessageState(verb) {
	case wire.MessageDelivered:
		e.Did = "received"
	case wire.MessageConsumed:
		e.Did = "consumed"
	case wire.MessageReplaced, wire.MessageUndeliverable:
		e.Did = "no longer has"
		e.Detail = verb
	default:
		v.describeSending(tx, e, c)
	}
}

func (v *visit) describeSending(tx *db.Tx, e *event, c *watch.Change) {
	e.Did = "sent " + c.Detail
	e.After = "to " + v.Person(c.Name)
	m, err := team.GetMessage(tx, v.actor, wire.MessageID(c.Number))
	if err != nil {
		return // it has been pruned
	}
	if m.IsPauseOrder() {
		*e = event{Rev: e.Rev, At: e.At, Icon: "paused", Who: e.Who, Did: m.Type + "d the team"}
		return
	}
	e.Did = "sent " + kindOf(m)
	e.After = "to " + v.Person(m.To)
}
