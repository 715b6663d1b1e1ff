package demo

import (
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// wrapUp is the type of the lead's last steer.
const wrapUp = "wrap-up"

// lead plans the work, starts an agent for each member, even one that the user adds, and waits for the end.
func (a *agent) lead(running *errgroup.Group) error {
	if err := a.report(team.Busy, "Planning the release"); err != nil {
		return err
	}
	if _, err := a.do("write_blackboard", args{"key": "brief.md", "value": brief}); err != nil {
		return err
	}
	if _, err := a.do("task_create_batch", args{"tasks": drafts()}); err != nil {
		return err
	}
	if err := a.report(team.Idle, "Planned the release"); err != nil {
		return err
	}
	started, finished := map[string]bool{a.name: true}, false
	for watch := false; ; watch = true {
		status, err := a.do("team_status", args{"watch": watch, "limit": 1000})
		if err != nil {
			return err
		}
		for _, m := range status.Members {
			if !started[m.Name] && m.Status != team.Removed {
				if err := a.start(running, m.Name); err != nil {
					return err
				}
			}
			started[m.Name] = m.Status != team.Removed
		}
		last, err := a.do("task_get", args{"task_id": task.ID(len(jobs))})
		if err == nil && !finished && last.Task.Status == task.Completed {
			finished, err = true, a.finish()
		}
		if err != nil {
			return err
		}
	}
}

func (a *agent) start(running *errgroup.Group, name string) error {
	made, err := a.do("token_create", args{"member": name})
	if err == nil {
		running.Go(func() error { return unlessOver(a.ctx, newAgent(a.ctx, a.URL, name, made.Token).member()) })
	} else if refused(err, "not_found") { // removed again already
		return nil
	}
	return err
}

func (a *agent) finish() error {
	if _, err := a.do("send_message", args{"to": team.Everyone, "mode": team.ModeSteer, "message_type": wrapUp, "body": "That is everything. Report done."}); err != nil {
		return err
	}
	if _, err := a.do("send_message", args{"to": team.User, "body": "Passkey sign-in is ready to ship. The notes are on the blackboard, in release/notes.md."}); err != nil {
		return err
	}
	return a.report(team.Idle, "The release is ready")
}

// member takes one task after another.
func (a *agent) member() error {
	err := a.report(team.Idle, "Read the brief")
	for err == nil {
		var claimed result
		if claimed, err = a.do("task_claim", args{"watch": true}); err != nil || claimed.Task == nil {
			continue
		}
		j := job{steps: []step{{note: "Working on " + claimed.Task.Subject}}, outcome: "Finished " + claimed.Task.ID}
		if at := slices.IndexFunc(jobs, func(j job) bool { return j.subject == claimed.Task.Subject }); at >= 0 {
			j = jobs[at]
		}
		if err = a.carryOut(claimed.Task.ID, j); refused(err, "task_taken", "stale_input", "forbidden", "invalid_argument") {
			err = a.report(team.Idle, "My task was changed under me")
		}
	}
	return err
}

func (a *agent) carryOut(id string, j job) error {
	for done, s := range j.steps {
		if err := a.take(s); err != nil {
			return err
		}
		if _, err := a.do("task_update", args{"task_id": id, "progress_current": done + 1}); err != nil {
			return err
		}
	}
	for _, key := range j.inputs {
		if _, err := a.do("read_blackboard", args{"key": key}); err != nil && !refused(err, "not_found") {
			return err
		}
	}
	if _, err := a.do("task_update", args{"task_id": id, "status": task.Completed, "technical_note": j.outcome}); err != nil {
		return err
	}
	return a.report(team.Idle, j.outcome)
}

func (a *agent) take(s step) error {
	if s.question != "" {
		return a.ask(s)
	}
	if err := a.report(team.Busy, s.note); err != nil {
		return err
	}
	if err := a.work(0.7 + float64(len(s.note)%7)/10); err != nil || s.key == "" {
		return err
	}
	_, err := a.do("write_blackboard", args{"key": s.key, "value": s.value})
	return err
}

// ask blocks on a question to the user, which a steer answers too.
func (a *agent) ask(s step) error {
	if err := a.report(team.Blocked, s.note); err != nil {
		return err
	}
	asked, err := a.call("ask", args{"to": team.User, "body": s.question, "timeout": 0.001})
	for a.question, a.answer = asked.ID, ""; err == nil && a.answer == ""; {
		if _, err = a.call("message_get", args{"id": a.question, "watch": true}); err == nil {
			err = a.attend()
		}
	}
	if err != nil {
		return err
	}
	a.question = ""
	// If a steer gave the answer, the question is still open.
	open, err := a.do("message_get", args{"id": asked.ID})
	if err == nil && open.Reply == nil {
		_, err = a.do("send_message", args{"replaces": asked.ID, "body": "The steer settles my question. Going on."})
	}
	if err == nil {
		_, err = a.do("write_blackboard", args{"key": s.key, "value": fmt.Sprintf(s.value, a.answer)})
	}
	return err
}
