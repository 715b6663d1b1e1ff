package api

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// The routes under /v1/agent serve the programs around an agent: hooks, run, proxy and the runner.
var agentRoutes = []*tool{peek, delivered, lease}

const (
	mostPeeked = 20
	peekedRoom = 4000
)

type peekArguments struct {
	Sources []string         `json:"sources" enum:"user,lead,agent-message,subagent-settled,system" doc:"Default all."`
	Modes   []string         `json:"modes" enum:"steer,question,followup" doc:"Default steer."`
	Skip    []team.MessageID `json:"skip" doc:"Messages to leave out."`
	Running bool             `json:"running" doc:"A tool is in progress, so the member counts as working."`
	Paths   []string         `json:"paths" doc:"Paths to check against others' reservations."`
	watchArguments
}

func (a *peekArguments) chooses(m *team.Message) bool {
	return slices.Contains(a.Modes, m.Mode) && (a.Sources == nil || slices.Contains(a.Sources, m.Source)) && !slices.Contains(a.Skip, m.ID)
}

// prompted is a message with its text for a prompt.
type prompted struct {
	team.Message
	Text string `json:"text"`
}

func prompt(m *team.Message) prompted {
	text := messageText(m, peekedRoom-100)
	if m.Mode == team.ModeSteer && !m.IsNotice() {
		text += fmt.Sprintf("Act on this now, and pass ack: [%q] in your next teamboard call, or call ack_messages.\n", m.ID)
	}
	return prompted{*m, text}
}

type taskName struct {
	ID      task.ID `json:"id"`
	Subject string  `json:"subject"`
}

type peeked struct {
	Team     string             `json:"team"`
	Member   string             `json:"member"`
	Role     string             `json:"role"`
	Status   string             `json:"status"`
	Paused   bool               `json:"paused"`
	Messages []prompted         `json:"messages"`
	Holds    []prompted         `json:"holds"`
	Reserved []task.Reservation `json:"reserved"`
	Tasks    []taskName         `json:"tasks"`
}

func (peeked) write(*page) {}

// steersWhere returns the caller's steers that keep lets through, the most urgent first.
func (c *call) steersWhere(tx *db.Tx, keep func(*team.Message) bool) []prompted {
	found := []prompted{}
	for _, steer := range team.Steers(tx, c.actor) {
		if len(found) < mostPeeked && keep(&steer.Message) {
			if m, err := team.GetMessage(tx, c.actor, steer.ID); err == nil {
				found = append(found, prompt(m))
			}
		}
	}
	return found
}

var peek = definePlanned(about{
	name: "peek", who: members, bare: true,
	description: "Show a member's undelivered messages, holds and tasks without delivering anything. With watch, first wait for such a message.",
}, func(c *call, a peekArguments) (plan[peeked], error) {
	if len(a.Modes) == 0 {
		a.Modes = []string{team.ModeSteer}
	}
	me := c.actor
	var messages []prompted
	w := &wait{awaited: "a message", listens: true, wants: func(change *watch.Change) bool { return isMessageFor(me.ID, change) }}
	// A steer that arrives while a tool runs must stop it, even if a wait of the
	// member's wakes first and delivers it. Only the first look tells old from new.
	old, looked := map[team.MessageID]bool{}, false
	isNew := func(m *team.Message) bool {
		if !looked {
			old[m.ID] = m.State != team.Queued
		}
		return m.State == team.Queued || a.Running && !old[m.ID]
	}
	w.met = func(tx *db.Tx) (bool, error) {
		messages = c.steersWhere(tx, func(m *team.Message) bool { return isNew(m) && a.chooses(m) })
		if looked = true; me.Unread > 0 && slices.Contains(a.Modes, team.ModeFollowup) {
			for m := range team.Undelivered(tx, me.ID, 0, mostLimit) {
				if len(messages) < mostPeeked && m.Mode == team.ModeFollowup && a.chooses(m) {
					messages = append(messages, prompt(m))
				}
			}
		}
		return len(messages) > 0, nil
	}
	if a.Running {
		w.kind = team.InTool
	}
	// Without watch it is a wait of no length, so that it too can end in "closed".
	if w.timeout = a.Timeout; !a.Watch {
		w.timeout = new(timeout(math.SmallestNonzeroFloat64))
	}
	paths, err := task.CleanPaths(slices.DeleteFunc(a.Paths, func(path string) bool { return path == "" }))
	return plan[peeked]{w, func(tx *db.Tx) (peeked, error) {
		r := peeked{Team: me.Team.Name, Member: me.Name, Role: me.Role, Status: me.Status, Paused: me.Team.PausedAt != 0, Messages: messages,
			Holds: c.steersWhere(tx, func(m *team.Message) bool { return m.Hold }), Reserved: task.Covering(tx, me, paths), Tasks: []taskName{}}
		for _, t := range task.Owned(tx, c.team, me.ID, mostPeeked) {
			if t.Status == task.InProgress {
				r.Tasks = append(r.Tasks, taskName{t.ID, t.Subject})
			}
		}
		return r, nil
	}}, err
})

type deliveredArguments struct {
	IDs []team.MessageID `json:"ids" required:"true"`
}

var delivered = define(about{
	name: "delivered", who: members, effect: speaks, whenClosed: true, bare: true,
	description: "Record that these messages have been put in front of the agent.",
}, func(c *call, tx *db.Tx, a deliveredArguments) (done, error) {
	for _, id := range a.IDs {
		if m, err := team.GetMessage(tx, c.actor, id); err == nil {
			team.Deliver(tx, c.actor.ID, m)
		}
	}
	return done{true}, nil
})

type leaseArguments struct {
	Member string  `json:"member" required:"true"`
	Holder string  `json:"holder" required:"true" doc:"The runner's own random id."`
	TTL    float64 `json:"ttl" doc:"Seconds, at most 3600; 0 frees the lease."`
}

var lease = definePlanned(about{
	name: "lease", who: leads, effect: speaks, whenClosed: true, bare: true,
	description: "Take, renew or free the right to run a member, which one runner has at a time.",
}, func(c *call, a leaseArguments) (plan[done], error) {
	c.Observe = true
	return plan[done]{answer: func(tx *db.Tx) (done, error) {
		m, err := team.FindMember(tx, c.team, a.Member)
		if err := cmp.Or(err, team.CheckLabel("holder", a.Holder, 256)); err != nil {
			return done{}, err
		}
		return done{true}, team.Lease(tx, c.actor.Team, m, a.Holder, time.Duration(min(max(a.TTL, 0), 3600)*float64(time.Second)))
	}}, nil
})
