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
	Before int64 // where the next page starts, or 0
}

// event is a change as a sentence: Who Did What, then Detail.
type event struct {
	Rev                  int64
	At                   db.Time
	Icon                 string
	Who, Did, What, Link string
	Detail               string
}

func (v *visit) readFeed(tx *db.Tx, q watch.Lookback) feed {
	end := v.actor.Head.Rev + 1
	q.Before = min(cmp.Or(q.Before, end), end)
	changes, next := watch.Recent(tx, v.Team.ID, q)
	f := feed{Before: next}
	for _, c := range changes {
		if v.actor.MaySeeChange(tx, c) {
			f.Events = append(f.Events, v.describe(tx, c))
		}
	}
	return f
}

func (v *visit) describe(tx *db.Tx, c *watch.Change) event {
	e := event{Rev: c.Rev, At: c.At, Icon: c.Topic(), Who: person(c.By)}
	_, verb, _ := strings.Cut(c.Type, ".")
	switch c.Topic() {
	case watch.Key:
		v.describeKey(&e, c, verb)
	case watch.Task:
		v.describeTask(tx, &e, c, verb)
	case watch.Member:
		v.describeMember(&e, c, verb)
	case watch.Message:
		v.describeMessage(tx, &e, c, verb)
	default:
		e.Icon = "closed"
		e.Did = "closed the team"
	}
	return e
}

func (v *visit) describeKey(e *event, c *watch.Change, verb string) {
	e.Did = "wrote"
	if verb == "deleted" {
		e.Did = verb
	}
	e.What = c.Name
	e.Link = v.KeyLink(c.Name)
	e.Detail = firstLine(c.Detail)
}

var taskVerbs = map[wire.TaskStatus]string{
	wire.TaskInProgress: "started",
	wire.TaskCompleted:  "completed",
	wire.TaskFailed:     "failed",
	wire.TaskCancelled:  "cancelled",
}

func (v *visit) describeTask(tx *db.Tx, e *event, c *watch.Change, verb string) {
	id := wire.TaskID(c.Number)
	e.Did = verb
	if verb != "created" && c.IsMajor() {
		e.Did = cmp.Or(taskVerbs[wire.TaskStatus(c.Detail)], verb)
	}
	e.What = id.String()
	e.Link = v.Link("tasks", id)
	e.Detail = task.GetBrief(tx, v.Team.ID, id).Subject
}

func (v *visit) describeMember(e *event, c *watch.Change, verb string) {
	if verb == "added" || verb == "removed" {
		e.Did = verb
		e.What = c.Name
		e.Link = v.Link("members", c.Name)
		return
	}
	e.Who = c.Name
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
		e.Did = "sent " + c.Detail
		if c.By == wire.NameSystem {
			e.Did = "sent notice"
		}
		e.Detail = "to " + person(c.Name)
		m, err := team.GetMessage(tx, v.actor, id)
		if err == nil { // it may have been pruned
			e.Detail = "to " + person(m.To)
		}
	}
}

// person is a sender or recipient as the user would say it.
func person(name string) string {
	switch name {
	case wire.NameUser:
		return "you"
	case wire.NameEveryone:
		return "everyone"
	case wire.NameSystem:
		return "teamboard"
	}
	return name
}
