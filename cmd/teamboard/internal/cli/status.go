package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/terminal"
)

func init() {
	register(groupPeople, personCommand(&cobra.Command{
		Use:               "status [TEAM]",
		Short:             "Show who does what, who waits for what, the cost, and what needs you",
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(teamNames),
	}, showStatus))
}

func showStatus(p *person, words []string) error {
	p.useTeam(words)
	status, err := allpages.Status(p.ctx, p.TeamStatus)
	if err != nil {
		return err
	}
	p.report(status)
	p.say("Team %s is %s.", status.Name, status.State)
	if status.Prompt != "" {
		p.say("Prompt: %s", terminal.Clip(terminal.Line(status.Prompt), 2*cellWidth))
	}
	p.show("\n")
	rows := [][]string{{"MEMBER", "STATUS", "PRESENCE", "WAITING FOR", "TASK", "UNREAD", "TOKENS", "COST", "NOTE"}}
	for _, member := range status.Members {
		rows = append(rows, memberRow(member))
	}
	p.table(rows, "No members.")
	for _, member := range status.Members {
		if member.NotListening != "" {
			p.say("%s is not listening; %s.", member.Name, member.NotListening)
		}
	}

	if counts := describeTaskCounts(status.Tasks); counts != "" {
		p.show("\n")
		p.say("Tasks: %s", counts)
	}
	showUsage(p, status.Usage, status.Settings)
	if status.Stall != nil {
		heading := "Stalled"
		if status.Stall.AllDone {
			heading = "Done"
		}
		p.show("\n")
		p.say("%s: %s", heading, status.Stall.Why)
	}
	showNeeds(p, status)
	if !p.json && slices.ContainsFunc(status.Members, noteIsCut) {
		p.note("`teamboard call team_status member=NAME --text` shows a whole note.")
	}
	return nil
}

func showUsage(p *person, used wire.Usage, settings wire.Settings) {
	if used == (wire.Usage{}) && settings.BudgetUSD == 0 && settings.BudgetTokens == 0 {
		return
	}
	cost := prose.Cost(used.CostUSD, used.CostPartial)
	if settings.BudgetUSD > 0 {
		cost += " (budget " + prose.USD(settings.BudgetUSD) + ")"
	}
	tokens := fmt.Sprintf("%d in, %d out", used.InputTokens, used.OutputTokens)
	if settings.BudgetTokens > 0 {
		tokens += fmt.Sprintf(" (budget %d)", settings.BudgetTokens)
	}
	p.show("\n")
	p.say("Cost: %s. Tokens: %s.", cost, tokens)
}

// showNeeds shows the questions in full, and then the alerts that say more than the rest of the status does.
func showNeeds(p *person, status *wire.TeamStatus) {
	alerts := slices.DeleteFunc(slices.Clone(status.Alerts), func(alert wire.Alert) bool {
		isAsked := func(question wire.Message) bool { return question.ID == alert.Message }
		return alert.Kind == wire.AlertStall || alert.Kind != wire.AlertLoop && slices.ContainsFunc(status.NeedsUser, isAsked)
	})
	if len(status.NeedsUser)+len(alerts) == 0 {
		return
	}
	p.show("\nNeeds you:\n")
	showMessages(p, status.NeedsUser)
	for _, alert := range alerts {
		p.show(describeAlert(status.Name, alert))
	}
}

func noteIsCut(m wire.Member) bool { return cell(m.Note) != terminal.Line(m.Note) }

func memberRow(m wire.Member) []string {
	name := m.Name
	if m.Role == wire.RoleLead && m.Name != wire.NameLead {
		name += " (lead)"
	}
	var unread string
	if m.Unread > 0 {
		unread = strconv.Itoa(m.Unread)
	}
	tokens, cost := usageCells(m.Usage)
	return []string{
		name, string(m.Status), describePresence(m), cell(m.WaitingFor), taskCell(m.Task), unread, tokens, cost, cell(m.Note),
	}
}

func describePresence(m wire.Member) string {
	switch {
	case m.Status == wire.MemberRemoved:
		return ""
	case m.Presence == wire.PresenceWaiting && m.WaitingSince != 0:
		return "waiting " + roughly(time.Since(m.WaitingSince.Std()))
	case m.LastSeen != 0:
		return string(m.Presence) + ", seen " + ago(m.LastSeen)
	}
	return string(m.Presence)
}

func describeTaskCounts(counts map[wire.TaskStatus]int) string {
	var parts []string
	for _, status := range taskStatuses {
		if count := counts[wire.TaskStatus(status)]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, strings.ReplaceAll(status, "_", " ")))
		}
	}
	return strings.Join(parts, ", ")
}
