package demo

import (
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

// wrapUp is the type of the lead's last steer.
const wrapUp = "wrap-up"

// lead plans the work, starts an agent for each member, even one that the user adds, and waits for the end.
func (a *agent) lead(agents *errgroup.Group) error {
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
				if err := a.start(agents, m.Name); err != nil {
					return err
				}
			}
			started[m.Name] = present
		}
		last, err := do(a, a.TaskGet, wire.TaskGetArgs{TaskID: wire.TaskID(len(jobs))})
		if err != nil {
			return err
		}
		if !finished && last.Task.Status == wire.TaskCompleted {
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

func (a *agent) start(agents *errgroup.Group, name string) error {
	made, err := do(a, a.TokenCreate, wire.TokenCreateArgs{Member: name})
	if client.Refused(err, wire.CodeNotFound) {
		return nil // it has been removed again already
	}
	if err != nil {
		return err
	}
	member := newAgent(a.ctx, a.URL, name, made.Token)
	agents.Go(func() error { return unlessOver(a.ctx, member.member()) })
	return nil
}

func (a *agent) finish() error {
	for _, message := range []wire.SendMessageArgs{
		{To: wire.NameEveryone, Mode: wire.ModeSteer, Type: wrapUp, Body: "That is everything. Report done."},
		{To: wire.NameUser, Body: "Passkey sign-in is ready to ship. The notes are on the blackboard, in release/notes.md."},
	} {
		if _, err := do(a, a.SendMessage, message); err != nil {
			return err
		}
	}
	return a.setStatus(wire.MemberIdle, "The release is ready")
}

// member takes one task after another.
func (a *agent) member() error {
	if err := a.setStatus(wire.MemberIdle, "Read the brief"); err != nil {
		return err
	}
	for {
		claimed, err := do(a, a.TaskClaim, wire.TaskClaimArgs{Waiting: wire.Waiting{Watch: true}})
		if err != nil {
			return err
		}
		if claimed.Task == nil {
			continue
		}
		err = a.carryOut(claimed.Task.ID, jobFor(claimed.Task))
		if client.Refused(err, wire.CodeTaskTaken, wire.CodeStaleInput, wire.CodeForbidden, wire.CodeInvalidArgument) {
			err = a.setStatus(wire.MemberIdle, "My task was changed under me")
		}
		if err != nil {
			return err
		}
	}
}

// jobFor makes one up for a task that the user has added.
func jobFor(task *wire.Task) job {
	at := slices.IndexFunc(jobs, func(j job) bool { return j.subject == task.Subject })
	if at >= 0 {
		return jobs[at]
	}
	return job{steps: []step{{note: "Working on " + task.Subject}}, outcome: "Finished " + task.ID.String()}
}

func (a *agent) carryOut(id wire.TaskID, j job) error {
	for i, s := range j.steps {
		if err := a.take(s); err != nil {
			return err
		}
		if _, err := do(a, a.TaskUpdate, wire.TaskUpdateArgs{TaskID: id, ProgressCurrent: new(i + 1)}); err != nil {
			return err
		}
	}
	for _, key := range j.inputs {
		_, err := do(a, a.ReadBlackboard, wire.ReadBlackboardArgs{Key: key})
		if err != nil && !client.Refused(err, wire.CodeNotFound) {
			return err
		}
	}
	_, err := do(a, a.TaskUpdate, wire.TaskUpdateArgs{TaskID: id, Status: wire.TaskCompleted, Note: j.outcome})
	if err != nil {
		return err
	}
	return a.setStatus(wire.MemberIdle, j.outcome)
}

func (a *agent) take(s step) error {
	if s.question != "" {
		return a.ask(s)
	}
	if err := a.setStatus(wire.MemberBusy, s.note); err != nil {
		return err
	}
	// The note's length only makes the steps differ a little.
	if err := a.work(0.7 + float64(len(s.note)%7)/10); err != nil {
		return err
	}
	if s.key == "" {
		return nil
	}
	return a.write(s.key, s.value)
}

// ask blocks on a question to the user, which a steer answers too.
func (a *agent) ask(s step) error {
	if err := a.setStatus(wire.MemberBlocked, s.note); err != nil {
		return err
	}
	asked, err := call(a, a.Ask, wire.AskArgs{To: wire.NameUser, Body: s.question, Timeout: new(0.001)})
	if err != nil {
		return err
	}
	if err := a.awaitAnswer(asked.ID); err != nil {
		return err
	}
	thread, err := do(a, a.MessageGet, wire.MessageGetArgs{ID: asked.ID})
	if err != nil {
		return err
	}
	// If a steer gave the answer, the question is still open.
	if thread.Reply == nil {
		withdrawal := wire.SendMessageArgs{Replaces: asked.ID, Body: "The steer settles my question. Going on."}
		if _, err := do(a, a.SendMessage, withdrawal); err != nil {
			return err
		}
	}
	return a.write(s.key, fmt.Sprintf(s.value, a.answer))
}

func (a *agent) awaitAnswer(question wire.MessageID) error {
	a.question = question
	a.answer = ""
	for a.answer == "" {
		_, err := call(a, a.MessageGet, wire.MessageGetArgs{ID: question, Waiting: wire.Waiting{Watch: true}})
		if err != nil {
			return err
		}
		if err := a.attend(); err != nil {
			return err
		}
	}
	a.question = 0
	return nil
}
