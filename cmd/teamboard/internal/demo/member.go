package demo

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

// member does one task after another. The operator hands them out, as a runner would.
func (a *agent) member(operator *client.Client) error {
	if err := a.setStatus(wire.MemberIdle, "Read the brief"); err != nil {
		return err
	}
	var look wire.TeamStatusArgs
	for {
		status, err := do(a, a.TeamStatus, look)
		if err != nil {
			return err
		}
		task, err := a.nextTask(operator)
		if err != nil {
			return err
		}
		look.Since = status.Cursor
		look.Watch = task == nil
		if task == nil {
			continue
		}
		err = a.carryOut(task)
		if client.Refused(err, wire.CodeTaskTaken, wire.CodeStaleInput, wire.CodeForbidden, wire.CodeInvalidArgument) {
			err = a.setStatus(wire.MemberIdle, "My task was changed under me")
		}
		if err != nil {
			return err
		}
	}
}

// nextTask returns a task that has been sent back, or else a new one, or nil.
func (a *agent) nextTask(operator *client.Client) (*wire.Task, error) {
	mine, err := do(a, a.TaskList, wire.TaskListArgs{MineOnly: true, Status: wire.TaskInProgress})
	if err != nil {
		return nil, err
	}
	if len(mine.Tasks) > 0 {
		return &mine.Tasks[0], nil
	}
	assigned, err := operator.Assign(a.ctx, wire.AssignArgs{Member: a.name})
	if client.Refused(err, wire.CodeTeamPaused, wire.CodeSteerPending, wire.CodeNotFound) {
		return nil, nil // the agent's own next call says why
	}
	if err != nil {
		return nil, err
	}
	return assigned.Task, nil
}

// jobFor makes one up for a task that the user has added.
func jobFor(task *wire.Task) job {
	at := slices.IndexFunc(jobs, func(j job) bool { return j.subject == task.Subject })
	if at >= 0 {
		return jobs[at]
	}
	return job{steps: []step{{note: "Working on " + task.Subject}}, outcome: "Finished " + task.ID.String()}
}

func (a *agent) carryOut(task *wire.Task) error {
	id := task.ID
	j := jobFor(task)
	if task.Round > 0 {
		j.steps = []step{{note: "Mending what came back", command: "make test"}}
	}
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
	if s.needsPermission {
		return a.askPermission(s)
	}
	if err := a.setStatus(wire.MemberBusy, s.note); err != nil {
		return err
	}
	if err := a.narrate(s); err != nil {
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

func (a *agent) narrate(s step) error {
	err := a.report(wire.ActivitySaid, s.note+".")
	switch {
	case err != nil:
		return err
	case s.command != "":
		return a.report(wire.ActivityTool, "Bash: "+s.command)
	case s.key != "":
		return a.report(wire.ActivityTool, "write_blackboard: "+s.key)
	}
	return nil
}

// askPermission blocks until the user has decided. The work goes on either way.
func (a *agent) askPermission(s step) error {
	if err := a.setStatus(wire.MemberBlocked, s.note); err != nil {
		return err
	}
	permission, err := a.AskPermission(a.ctx, wire.PermissionArgs{Tool: "Bash", Command: s.command})
	for err == nil && permission.Decision == wire.PermissionPending {
		a.permission = permission.ID
		err = a.attend()
		if err == nil {
			permission, err = a.AwaitPermission(a.ctx, a.permission)
		}
	}
	if err != nil {
		return err
	}
	if permission.Decision == wire.PermissionDenied {
		return a.report(wire.ActivityError, "Not allowed, so doing without: "+s.command)
	}
	return a.report(wire.ActivityTool, "Bash: "+s.command)
}

// ask blocks on a question to the user, which a steer answers too.
func (a *agent) ask(s step) error {
	if err := a.setStatus(wire.MemberBlocked, s.note); err != nil {
		return err
	}
	asked, err := call(a, a.Ask, wire.AskArgs{To: wire.NameUser, Body: s.question, Options: s.options, Wait: new(false)})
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
