package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
)

func init() {
	register(groupPeople, personCommand(&cobra.Command{
		Use:               "status [TEAM]",
		Short:             "Show who does what, who waits for what, any stall, and what needs you",
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(teamNames),
	}, showStatus))
}

type memberStatus struct {
	Name, Role, Status, Note, Presence, Task string
	WaitingFor                               string    `json:"waiting_for"`
	WaitingSince                             time.Time `json:"waiting_since"`
	LastSeen                                 time.Time `json:"last_seen"`
	Unread                                   int
}

func showStatus(p *person, words []string) error {
	p.useTeam(words)
	var status struct {
		Team, State, Prompt string
		Members             []memberStatus
		Tasks               map[string]int
		Stall               *struct{ Why string }
		NeedsUser           []client.Message `json:"needs_user"`
	}
	if err := p.list("team_status", "members", toolArgs{}, &status); err != nil {
		return err
	}
	p.say("Team %s is %s.", status.Team, status.State)
	if status.Prompt != "" {
		p.say("Prompt: %s", terminal.Clip(terminal.Line(status.Prompt), 2*cellWidth))
	}
	p.show("\n")
	rows := [][]string{{"MEMBER", "STATUS", "PRESENCE", "WAITING FOR", "TASK", "UNREAD", "NOTE"}}
	for _, member := range status.Members {
		rows = append(rows, member.row())
	}
	p.table(rows, "No members.")

	if counts := describeTaskCounts(status.Tasks); counts != "" {
		p.show("\n")
		p.say("Tasks: %s", counts)
	}
	if status.Stall != nil {
		p.show("\n")
		p.say("Stalled: %s", status.Stall.Why)
	}
	if len(status.NeedsUser) > 0 {
		p.show("\nNeeds you:\n")
		showMessages(p, status.NeedsUser)
	}
	if !p.json && slices.ContainsFunc(status.Members, memberStatus.noteIsCut) {
		p.note("`teamboard call team_status member=NAME --text` shows a whole note.")
	}
	return nil
}

func (m memberStatus) noteIsCut() bool { return cell(m.Note) != terminal.Line(m.Note) }

func (m memberStatus) row() []string {
	name, presence, unread := m.Name, m.Presence, ""
	if m.Role == "lead" && m.Name != "lead" {
		name += " (lead)"
	}
	switch {
	case m.Status == "removed":
		presence = ""
	case presence == "waiting" && !m.WaitingSince.IsZero():
		presence += " " + roughly(time.Since(m.WaitingSince))
	case !m.LastSeen.IsZero():
		presence += ", seen " + ago(m.LastSeen)
	}
	if m.Unread > 0 {
		unread = strconv.Itoa(m.Unread)
	}
	return []string{name, m.Status, presence, cell(m.WaitingFor), m.Task, unread, cell(m.Note)}
}

func describeTaskCounts(counts map[string]int) string {
	var parts []string
	for _, status := range taskStatuses {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], strings.ReplaceAll(status, "_", " ")))
		}
	}
	return strings.Join(parts, ", ")
}
