package tools

import (
	"math"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const mostPeeked = 20

var peek = call.DefinePlanned(call.About{
	Permit: team.Permit{Name: "peek", Who: team.Members},
	Description: "Show a member's undelivered messages, holds and tasks without delivering anything. " +
		"With watch, first wait for such a message.",
	ForPrograms: true,
}, planPeek, nil)

func planPeek(c call.Context, args wire.PeekArgs) (plan call.Plan[*wire.Peeked], err error) {
	paths, err := task.CleanPaths(slices.DeleteFunc(args.Paths, func(path string) bool { return path == "" }))
	if err != nil {
		return plan, err
	}
	if len(args.Modes) == 0 {
		args.Modes = []wire.Mode{wire.ModeSteer}
	}
	me := c.Actor()
	p := &peeker{me: me, args: args}

	plan.Wait = &call.Wait{Timeout: args.Timeout, Wants: p.wants, Check: p.check, Listens: true}
	if args.Running {
		plan.Wait.Kind = team.InTool
	} else if args.Queued {
		plan.Wait.Kind = team.InQueue
	}
	// Without watch it is a wait of no length, so that it too can end in "closed".
	if !args.Watch {
		plan.Wait.Timeout = new(math.SmallestNonzeroFloat64)
	}
	plan.Answer = func(tx *db.Tx) (*wire.Peeked, error) {
		return &wire.Peeked{
			Team:     me.Team.Name,
			Member:   me.Name,
			Role:     me.Role,
			Status:   me.Status,
			Paused:   me.Team.PausedAt != 0,
			Braked:   team.GetLoop(tx, me.Team.ID).Braked,
			Messages: p.found,
			Holds:    p.steersWhere(tx, func(m wire.Message) bool { return m.Hold }),
			Reserved: task.Covering(tx, me, paths),
			Tasks:    tasksInProgress(tx, me),
		}, nil
	}
	return plan, nil
}

// peeker looks for a member's messages.
type peeker struct {
	me    *team.Actor
	args  wire.PeekArgs
	old   map[wire.MessageID]bool // the steers that had been delivered before the first look
	found []wire.PromptedMessage
}

func (p *peeker) check(tx *db.Tx) (call.Progress, error) {
	if p.old == nil {
		p.old = map[wire.MessageID]bool{}
		for _, steer := range team.Steers(tx, p.me) {
			p.old[steer.ID] = steer.State != wire.MessageQueued
		}
	}
	p.found = p.steersWhere(tx, func(m wire.Message) bool { return p.isNew(m) && p.chooses(m) })
	if p.me.Unread > 0 && slices.Contains(p.args.Modes, wire.ModeFollowup) {
		p.addFollowups(tx)
	}
	progress := call.Progress{Met: len(p.found) > 0, Awaited: team.AwaitedByListener}
	if p.args.Queued {
		progress.Awaited = "a free slot of its runner"
	}
	if !progress.Met && p.args.Braked != nil && *p.args.Braked != team.GetLoop(tx, p.me.Team.ID).Braked {
		progress.Met = true
		progress.ByOther = true
	}
	return progress, nil
}

func (p *peeker) wants(change *watch.Change) bool {
	return isMessageFor(p.me.ID)(change) || p.args.Braked != nil && team.MayMoveBrake(change, *p.args.Braked)
}

// isNew is also true of a steer that has arrived while a tool runs. It must stop the tool,
// even if a wait of the member's has woken first and delivered it.
func (p *peeker) isNew(m wire.Message) bool {
	return m.State == wire.MessageQueued || p.args.Running && !p.old[m.ID]
}

func (p *peeker) chooses(m wire.Message) bool {
	fromSource := p.args.Sources == nil || slices.Contains(p.args.Sources, m.Source)
	return fromSource && slices.Contains(p.args.Modes, m.Mode) && !slices.Contains(p.args.Skip, m.ID)
}

// steersWhere returns the member's steers that keep lets through, the most urgent first.
func (p *peeker) steersWhere(tx *db.Tx, keep func(wire.Message) bool) []wire.PromptedMessage {
	found := []wire.PromptedMessage{}
	for _, steer := range team.Steers(tx, p.me) {
		if len(found) == mostPeeked || !keep(steer.Message.Message) {
			continue
		}
		whole, err := team.GetMessage(tx, p.me, steer.ID)
		if err == nil {
			found = append(found, prompted(whole.Message))
		}
	}
	return found
}

func (p *peeker) addFollowups(tx *db.Tx) {
	for m := range messagesOf(team.Undelivered(tx, p.me.ID, 0, wire.MaxLimit)) {
		if len(p.found) == mostPeeked {
			return
		}
		if m.Mode == wire.ModeFollowup && p.chooses(m) {
			p.found = append(p.found, prompted(m))
		}
	}
}

func prompted(m wire.Message) wire.PromptedMessage {
	return wire.PromptedMessage{Message: m, Text: text.Prompt(m)}
}

func tasksInProgress(tx *db.Tx, me *team.Actor) []wire.TaskRef {
	tasks := []wire.TaskRef{}
	for _, t := range task.Owned(tx, me.Team.ID, me.ID, mostPeeked) {
		if t.Status == wire.TaskInProgress {
			tasks = append(tasks, wire.TaskRef{ID: t.ID, Subject: t.Subject})
		}
	}
	return tasks
}

var delivered = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "delivered", Who: team.Members, Effect: team.Speaks, EvenIfClosed: true},
	Description: "Record that these messages have been put in front of the agent.",
	ForPrograms: true,
}, planDelivered, nil)

func planDelivered(c call.Context, args wire.DeliveredArgs) (plan call.Plan[*wire.Done], err error) {
	me := c.Actor()
	ids := args.IDs
	// A long list is sifted before the lock is taken.
	if len(ids) > mostPeeked {
		err = c.Read(func(tx *db.Tx) error {
			ids = team.Received(tx, me.ID, args.IDs)
			return nil
		})
	}
	plan.Answer = func(tx *db.Tx) (*wire.Done, error) {
		for _, id := range ids {
			m, err := team.GetMessage(tx, me, id)
			if err == nil && m.State == wire.MessageQueued {
				team.Deliver(tx, me.ID, m)
			}
		}
		return &wire.Done{OK: true}, nil
	}
	return plan, err
}
