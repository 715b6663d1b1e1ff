package up

import (
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/terminal"
)

func (p *progress) tellOfTeam(now *wire.TeamStatus) {
	for _, member := range now.Members {
		at := slices.IndexFunc(p.status.Members, func(m wire.Member) bool { return m.Name == member.Name })
		switch {
		case at < 0 && member.Agent != "":
			p.screen.event(plain, member.Name+" joined, on "+member.Agent, "")
		case at < 0:
			p.screen.event(plain, member.Name+" joined, with no agent: nothing will start it", "")
		case member.Status == wire.MemberBlocked && p.status.Members[at].Status != wire.MemberBlocked:
			if !asks(now, member.Name) {
				p.screen.event(yellow, member.Name+" is blocked: "+member.Note, "")
			}
		}
	}
	if now.Paused && !p.status.Paused {
		p.screen.event(yellow, "the team is paused", "")
	}
	if !now.Paused && p.status.Paused {
		p.screen.event(plain, "the team goes on", "")
	}
}

func asks(status *wire.TeamStatus, member string) bool {
	return slices.ContainsFunc(status.NeedsUser, func(question wire.Message) bool { return question.From == member })
}

// phase is a word for how far a task has got.
func phase(task wire.Task) string {
	switch {
	case task.Status == wire.TaskInProgress:
		return "started"
	case task.Status == wire.TaskCompleted && task.Evidence != nil:
		return "merged"
	case task.Status == wire.TaskInReview && task.Stage == wire.StageReview:
		return "in review"
	case task.Status == wire.TaskInReview:
		return "checking"
	case task.Status == wire.TaskPending:
		return "planned"
	}
	return string(task.Status)
}

// tellOfTask tells how a task differs from what it was. One that is new was the zero value.
func (p *progress) tellOfTask(was, task wire.Task) {
	line := func(c colour, what, about, details string) {
		head := fmt.Sprintf("%s %s: %s", task.ID, what, terminal.Clip(terminal.Line(task.Subject), 100))
		if about != "" {
			head += " (" + about + ")"
		}
		p.screen.event(c, head, details)
	}

	sentBack := false
	for _, round := range task.Rounds {
		if slices.ContainsFunc(was.Rounds, func(r wire.Round) bool {
			return r.Round == round.Round && r.Outcome == round.Outcome
		}) {
			continue
		}
		if why := setback(round); why != "" {
			sentBack = true
			line(yellow, "sent back", why, terminal.LastLines(setbackDetails(round), 8))
		}
	}

	if phase(task) == phase(was) && task.Owner == was.Owner {
		return
	}
	switch phase(task) {
	case "planned":
		if was.ID == 0 {
			line(plain, "planned", after(task), "")
		} else if was.Status != wire.TaskPending {
			line(yellow, "waits again", "", "")
		}
	case "started":
		if !sentBack {
			line(plain, "started", task.Owner, "")
		}
	case "checking":
		if was.Status != wire.TaskInReview {
			line(plain, "handed in", task.Owner, "")
		}
	case "in review":
		line(cyan, "in review", "by "+task.Review, "")
	case "merged":
		line(green, "merged", prose.Count(len(task.Evidence.Files)+task.Evidence.MoreFiles, "file"), "")
	case string(wire.TaskFailed):
		line(red, "failed", task.Owner, "")
	default:
		line(plain, phase(task), "", "")
	}
}

// setback says why a round came back to its owner, or is "" if it did not.
func setback(round wire.Round) string {
	switch round.Outcome {
	case wire.OutcomeConflict:
		return "a conflict"
	case wire.OutcomeFailed:
		return "the check failed"
	case wire.OutcomeRejected:
		return "rejected by " + round.By
	}
	return ""
}

func setbackDetails(round wire.Round) string {
	evidence := round.Evidence
	switch {
	case evidence == nil:
	case round.Outcome == wire.OutcomeConflict:
		return strings.Join(evidence.Files, "\n")
	case round.Outcome == wire.OutcomeFailed && evidence.Check != nil:
		return evidence.Check.Output
	}
	return round.Note
}

func after(task wire.Task) string {
	if len(task.BlockedBy) == 0 {
		return ""
	}
	return "after " + strings.Trim(fmt.Sprint(task.BlockedBy), "[]")
}

func (p *progress) tellOfMessages(messages []wire.Message) {
	for _, m := range messages {
		p.shown[m.ID.String()] = true
		switch {
		case m.IsNotice(): // an alert says the same
		case m.Type == wire.TypePermission:
			p.screen.event(yellow, m.From+" needs a permission ("+m.ID.String()+")", m.Body)
			p.screen.print(p.howToAnswer(m))
		case m.AwaitsAnswer():
			p.screen.event(yellow, m.From+" asks ("+m.ID.String()+")", m.Body)
			p.screen.print(p.howToAnswer(m))
		default:
			p.screen.event(cyan, m.From+" says", m.Body)
		}
	}
}

func (p *progress) howToAnswer(m wire.Message) string {
	var text strings.Builder
	for i, option := range m.Options {
		fmt.Fprintf(&text, "  %s %s\n", p.screen.paint(bold, fmt.Sprint(i+1)), terminal.Line(option))
	}
	if !p.screen.isLive() {
		command := fmt.Sprintf("teamboard send --team=%s --reply-to %s %s ANSWER",
			terminal.ShellWord(p.saved.Team), m.ID, terminal.ShellWord("@"+m.From))
		text.WriteString("  Answer in the dashboard, or with: " + terminal.Line(command) + "\n")
	}
	return text.String()
}

func (p *progress) tellOfAlerts() {
	for _, alert := range p.status.Alerts {
		if p.shown[alert.ID] {
			continue
		}
		p.shown[alert.ID] = true
		switch alert.Kind {
		case wire.AlertQuestion, wire.AlertPermission, wire.AlertFinished: // these are shown whole
		case wire.AlertFailed:
			p.screen.event(red, alert.Text, "")
		default:
			p.screen.event(yellow, alert.Text, p.advice(alert))
		}
	}
}

// advice says what the user can do about an alert.
func (p *progress) advice(alert wire.Alert) string {
	live := p.screen.isLive()
	switch {
	case alert.Kind == wire.AlertReview && live:
		return fmt.Sprintf("/diff %[1]s shows it. Then: /accept %[1]s, or /reject %[1]s WHY", alert.Task)
	case alert.Kind == wire.AlertReview:
		return "Review it in the dashboard, or with: teamboard review --team=" + terminal.ShellWord(p.saved.Team)
	case alert.Kind == wire.AlertBudget && live:
		return "/budget DOLLARS raises it."
	case alert.Kind == wire.AlertBudget:
		return "Raise it in the dashboard, or end this and run: " + p.goOnCommand() + " --budget DOLLARS"
	}
	return ""
}
