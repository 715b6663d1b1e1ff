package api

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const mostConditions = 500

func errTooManyConditions() error {
	return fault.New(fault.TooMany, "A wait has at most %d conditions. Wait for a prefix such as results/*, or for one task that the others block.", mostConditions)
}

type safeWaitArguments struct {
	Keys     []string  `json:"keys" doc:"Until the key exists; results/* is any key with that prefix."`
	Tasks    []task.ID `json:"tasks" doc:"Until it is completed, failed or cancelled."`
	Members  []string  `json:"members" doc:"Until it is done, failed, removed or offline."`
	Messages bool      `json:"messages" doc:"Until you have a new message."`
	Match    string    `json:"match" enum:"any,all" doc:"Default any."`
	Note     string    `json:"note" doc:"Why you wait; teammates see it."`
	timeoutArgument
}

// finding is the state of one condition.
type finding struct {
	Type  string  `json:"type"`
	Name  string  `json:"name"`
	Value *string `json:"value,omitempty"`
	Note  string  `json:"note,omitempty"`
	Key   string  `json:"key,omitempty"` // the one that a prefix matched
}

func (f finding) String() string {
	if f.Type == watch.Message {
		return "a message"
	}
	return f.Type + " " + prose.Name(cmp.Or(f.Key, f.Name))
}

// condition is an outcome that a wait can be for.
type condition struct {
	// find returns a finding that has a value if the condition is met.
	find  func(*db.Tx) (finding, error)
	wants func(*watch.Change) bool
}

func (c *call) keyCondition(key string) condition {
	prefix, wild := strings.CutSuffix(key, "*")
	return condition{func(tx *db.Tx) (finding, error) {
		f := finding{Type: watch.Key, Name: key}
		if err := blackboard.CheckKey(key); err != nil {
			return f, fault.In("keys", err)
		}
		if first := blackboard.List(tx, c.team, prefix, "", 1); len(first) > 0 && (wild || first[0].Key == key) {
			f.Key, f.Value = first[0].Key, &first[0].Preview
		}
		return f, nil
	}, func(change *watch.Change) bool {
		return change.Type == "key.written" && (change.Name == key || wild && strings.HasPrefix(change.Name, prefix))
	}}
}

func (c *call) taskCondition(id task.ID) condition {
	return condition{func(tx *db.Tx) (finding, error) {
		f := finding{Type: watch.Task, Name: id.String()}
		status, note, err := task.Outcome(tx, c.team, id)
		if !task.IsOpen(status) {
			f.Value, f.Note = &status, note
		}
		return f, err
	}, func(change *watch.Change) bool {
		return change.Number == int64(id) && change.Topic() == watch.Task && !task.IsOpen(change.Detail)
	}}
}

func (c *call) memberCondition(name string) condition {
	var id int64
	return condition{func(tx *db.Tx) (finding, error) {
		m, err := team.FindMember(tx, c.team, name)
		switch {
		case err != nil:
			return finding{}, err
		case m.Role == team.RoleUser:
			return finding{}, fault.Invalid("The user never settles. To wait for the user, pass messages: true or call ask.")
		case id == 0:
			id = m.ID
		}
		f := finding{Type: watch.Member, Name: m.Name}
		if how := m.Settled(); how != "" {
			f.Value, f.Note = &how, m.Note
		}
		return f, nil
	}, func(change *watch.Change) bool { return change.MemberID == id && change.Topic() == watch.Member }}
}

func (c *call) messageCondition() condition {
	self := c.actor.ID
	return condition{func(tx *db.Tx) (finding, error) {
		f := finding{Type: watch.Message, Name: "messages"}
		for m := range team.Undelivered(tx, self, 0, mostLimit) {
			if !m.IsDoneNotice() {
				preview := prose.Head(m.Body, 200)
				f.Name, f.Value = m.ID.String(), &preview
				break
			}
		}
		return f, nil
	}, func(change *watch.Change) bool { return isMessageFor(self, change) }}
}

func (c *call) conditions(a safeWaitArguments) (all []condition) {
	for _, key := range a.Keys {
		all = append(all, c.keyCondition(key))
	}
	for _, id := range a.Tasks {
		all = append(all, c.taskCondition(id))
	}
	for _, name := range a.Members {
		all = append(all, c.memberCondition(name))
	}
	if a.Messages {
		all = append(all, c.messageCondition())
	}
	return all
}

type outcome struct {
	Met      []finding       `json:"met"`
	Pending  []finding       `json:"pending"`
	Messages []*team.Message `json:"messages,omitzero"`

	messages string
}

func (r outcome) write(p *page) {
	p.rest = "task_list, team_status and list_blackboard show the rest"
	p.add(r.messages)
	for _, f := range r.Met {
		switch f.Type {
		case watch.Key:
			p.line("Met: %s exists", f)
			p.add(prose.Glimpse(*f.Value, 2*glimpse))
		case watch.Task, watch.Member:
			p.line("Met: %s is %s", f, *f.Value)
			rest := fmt.Sprintf("task_get(task_id: %q)", f.Name)
			if f.Type == watch.Member {
				rest = wholeNote(f.Name)
			}
			p.add(prose.Excerpt(f.Note, max(glimpse, (p.room-len(r.messages))*2/3/len(r.Met)), rest))
		}
	}
	if len(r.Pending) > 0 {
		p.end("Still pending: %s.", prose.Shorten(prose.List(r.Pending, 20), 300))
	}
}

func examine(tx *db.Tx, conditions []condition) (outcome, error) {
	r := outcome{Met: []finding{}, Pending: []finding{}}
	for _, condition := range conditions {
		switch f, err := condition.find(tx); {
		case err != nil:
			return r, err
		case f.Value != nil:
			r.Met = append(r.Met, f)
		default:
			r.Pending = append(r.Pending, f)
		}
	}
	return r, nil
}

var _ = definePlanned(about{
	name: "safe_wait", who: anyone,
	description: "Sleep until keys exist, tasks or members finish, or a message comes; at once if that is so already. A steer ends it early. Use it instead of polling or sleep.",
}, func(c *call, a safeWaitArguments) (p plan[outcome], err error) {
	conditions := c.conditions(a)
	if len(conditions) > mostConditions {
		return p, errTooManyConditions()
	}
	w := &wait{timeout: a.Timeout, outlastsDone: len(conditions) > 0, wants: func(change *watch.Change) bool {
		return slices.ContainsFunc(conditions, func(c condition) bool { return c.wants(change) })
	}}
	if len(conditions) == 0 {
		w.kind = team.Asleep
	}
	var found outcome
	w.met = func(tx *db.Tx) (met bool, err error) {
		if found, err = examine(tx, conditions); err == nil && !tx.Failed() {
			w.awaited = describeWait(found.Pending, a)
		}
		return len(found.Met) > 0 && (a.Match != "all" || len(found.Pending) == 0), err
	}
	return plan[outcome]{w, func(tx *db.Tx) (outcome, error) {
		if a.Messages {
			c.within(2, func() {
				l := c.deliverAll(team.Undelivered(tx, c.actor.ID, 0, defaultLimit+1), defaultLimit)
				found.Messages, found.messages = l.items, l.text
			})
		}
		return found, nil
	}}, nil
})

// describeWait completes "ada waits for …".
func describeWait(pending []finding, a safeWaitArguments) string {
	const most = 5
	var parts []string
	for _, f := range pending[:min(len(pending), most)] {
		parts = append(parts, f.String())
	}
	if len(pending) > most {
		parts = append(parts, strconv.Itoa(len(pending)-most)+" more")
	}
	joint := " or "
	if a.Match == "all" {
		joint = " and "
	}
	awaited := cmp.Or(strings.Join(parts, joint), "time to pass")
	if a.Note != "" {
		awaited += " (" + strconv.Quote(prose.Shorten(a.Note, 200)) + ")"
	}
	return awaited
}
