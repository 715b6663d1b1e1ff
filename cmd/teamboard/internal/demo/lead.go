package demo

import (
	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

// wrapUp is the type of the lead's last steer.
const wrapUp = "wrap-up"

// lead plans the work, starts an agent for each member, even one that the user adds, and waits for the end.
func (a *agent) lead(agents *errgroup.Group, operator *client.Client) error {
	if err := a.plan(); err != nil {
		return err
	}
	started := map[string]bool{a.name: true}
	finished := false
	look := wire.TeamStatusArgs{Paging: wire.Paging{Limit: wire.MaxLimit}}
	for {
		status, err := do(a, a.TeamStatus, look)
		if err != nil {
			return err
		}
		look.Watch = true
		look.Since = status.Cursor
		for _, m := range status.Members {
			present := m.Status != wire.MemberRemoved
			if present && !started[m.Name] {
				if err := a.start(agents, operator, m.Name); err != nil {
					return err
				}
			}
			started[m.Name] = present
		}
		open := status.Tasks[wire.TaskPending] + status.Tasks[wire.TaskInProgress] + status.Tasks[wire.TaskInReview]
		if !finished && open == 0 {
			finished = true
			if err := a.finish(); err != nil {
				return err
			}
		}
	}
}

func (a *agent) plan() error {
	if err := a.setStatus(wire.MemberBusy, "Planning the release"); err != nil {
		return err
	}
	if err := a.write("brief.md", brief); err != nil {
		return err
	}
	if _, err := do(a, a.TaskCreateBatch, wire.TaskCreateBatchArgs{Tasks: drafts()}); err != nil {
		return err
	}
	return a.setStatus(wire.MemberIdle, "Planned the release")
}

func (a *agent) start(agents *errgroup.Group, operator *client.Client, name string) error {
	made, err := do(a, a.TokenCreate, wire.TokenCreateArgs{Member: name})
	if client.Refused(err, wire.CodeNotFound) {
		return nil // it has been removed again already
	}
	if err != nil {
		return err
	}
	member := newAgent(a.ctx, a.URL, name, made.Token)
	agents.Go(func() error { return unlessOver(a.ctx, member.member(operator)) })
	return nil
}

func (a *agent) finish() error {
	last := wire.SendMessageArgs{
		To: wire.NameEveryone, Mode: wire.ModeSteer, Type: wrapUp, Body: "That is everything. Report done.",
	}
	if _, err := do(a, a.SendMessage, last); err != nil {
		return err
	}
	const summary = "Passkey sign-in is ready to ship. The notes are on the blackboard, in release/notes.md."
	_, err := do(a, a.TeamFinish, wire.TeamFinishArgs{Summary: summary})
	if err != nil && !client.Refused(err, wire.CodeTaskBlocked) { // the user has just added a task
		return err
	}
	return a.setStatus(wire.MemberIdle, "The release is ready")
}
