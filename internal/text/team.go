package text

import (
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
)

const (
	// noteBytes is how much of a member's note a list shows.
	noteBytes = 400
	// stallBytes is how much of a stall's cause is shown.
	stallBytes = 1000
)

// MemberRow shows a member in a list.
var MemberRow = paging.Row[wire.Member]{
	JSONSize: func(m wire.Member) int { return 300 + len(m.Note) + len(m.WaitingFor) + len(m.NotListening) },
	Text: func(m wire.Member) string {
		return memberHeading(m) + prose.Excerpt(m.Note, noteBytes, wholeNote(m.Name))
	},
}

// QuestionRow shows a question that waits for the user.
var QuestionRow = paging.Row[wire.Message]{
	JSONSize: MessageRow.JSONSize,
	Text: func(m wire.Message) string {
		return fmt.Sprintf("- %s from %s\n%s", m.ID, prose.Name(m.From), prose.Glimpse(m.Body, glimpse))
	},
}

// TeamRow shows a team in a list.
var TeamRow = paging.Row[wire.TeamEntry]{
	JSONSize: func(t wire.TeamEntry) int { return 50 + len(t.Name) },
	Text:     func(t wire.TeamEntry) string { return fmt.Sprintf("- %s: %s\n", prose.Name(t.Name), t.State) },
}

func memberHeading(m wire.Member) string {
	line := "- " + prose.Name(m.Name)
	if m.Role == wire.RoleLead {
		line += " (lead)"
	}
	status := doing(m)
	line += ": " + status
	switch {
	case m.Presence == wire.PresenceWaiting && status == string(wire.PresenceWaiting):
		line += " for " + prose.Shorten(m.WaitingFor, 200)
	case m.Presence == wire.PresenceWaiting:
		line += ", waiting for " + prose.Shorten(m.WaitingFor, 200)
	case strings.HasPrefix(status, string(wire.PresenceOffline)):
	case m.Presence == wire.PresenceOffline && m.Status != wire.MemberRemoved:
		line += ", offline"
	}
	if m.NotListening != "" {
		line += ", not listening (" + m.NotListening + ")"
	}
	return line + "\n"
}

// wholeNote is the call that shows all of a member's note.
func wholeNote(member string) string { return fmt.Sprintf("team_status(member: %q)", member) }

// StallLines writes a stall, or "" for none.
func StallLines(stall *wire.Stall) string {
	if stall == nil {
		return ""
	}
	if stall.AllDone {
		return "Nothing is left to do. The lead can call team_finish.\n"
	}
	return "The team has stalled:\n" + prose.Excerpt(stall.Why, stallBytes, "the lead's notice has it all")
}

// FinishedLines writes a team's finish, or "" for none.
func FinishedLines(finished *wire.Finished) string {
	if finished == nil {
		return ""
	}
	return "Its work is finished:\n" + prose.Glimpse(finished.Summary, 3*glimpse)
}

// taskCounts writes "2 pending, 1 completed", or "" for no tasks.
func taskCounts(counts map[wire.TaskStatus]int) string {
	var parts []string
	for _, status := range wire.TaskStatus("").Choices() {
		if count := counts[wire.TaskStatus(status)]; count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", status))
		}
	}
	return strings.Join(parts, ", ")
}

func (p *Page) teamState(t wire.Team) { p.line("The team %s is %s.", prose.Name(t.Name), t.State) }

// TeamStatus writes the result of team_status.
func TeamStatus(p *Page, args wire.TeamStatusArgs, r *wire.TeamStatus) {
	p.teamState(r.Team)
	p.add(StallLines(r.Stall) + FinishedLines(r.Finished))
	p.changes(r.Followed)
	if counts := taskCounts(r.Tasks); counts != "" {
		p.line("Tasks: %s.", counts)
	}
	questions := rows(r.NeedsUser, QuestionRow)
	if questions != "" {
		p.line("Waiting for the user's answer:")
		p.add(questions)
	}
	alertsAndUsage := AlertLines(r.Alerts) + UsageLine(r.Usage, r.Settings)
	p.add(alertsAndUsage)
	p.line("Members:")
	if args.Member == "" {
		p.add(rows(r.Members, MemberRow))
		p.next(r.NextPage)
		return
	}
	p.room.Take(len(StallLines(r.Stall)) + len(questions) + len(alertsAndUsage))
	p.longText(memberHeading(r.Members[0])+prose.Wrap(r.Members[0].Note), args.Page)
}

// TeamCreated writes the result of team_create.
func TeamCreated(p *Page, _ wire.TeamCreateArgs, r *wire.TeamCreated) {
	p.rest = "token_create makes a token for any member"
	p.line("Created the team %s. Each member calls briefing first, "+
		"with its own token or, under a harness token, with as: its name.", prose.Name(r.Team))
	for _, m := range r.Members {
		p.line("- %s (%s): token %s", prose.Name(m.Name), m.Role, m.Token)
	}
}

// TeamUpdated writes the result of team_update and team_delete.
func TeamUpdated[A any](p *Page, _ A, r *wire.TeamUpdated) { p.teamState(r.Team) }

// TeamList writes the result of team_list.
func TeamList(p *Page, _ wire.TeamListArgs, r *wire.TeamList) {
	list(p, r.Teams, TeamRow, "No teams.", r.NextPage)
}

// TeamPurged writes the result of team_purge.
func TeamPurged(p *Page, _ wire.TeamPurgeArgs, r *wire.TeamPurged) {
	p.line("Purged the team %s.", prose.Name(r.Team))
}

// MemberAdded writes the result of team_add_member.
func MemberAdded(p *Page, args wire.TeamAddMemberArgs, r *wire.MemberAdded) {
	p.rest = "token_create makes a token for any member"
	profiles := append([]wire.Profile{args.Profile}, args.More...)
	for i, m := range append([]wire.NewMember{r.NewMember}, r.More...) {
		if profiles[i].Agent != "" {
			p.line("Added %s, whom a runner starts. Its token is %s.", prose.Name(m.Name), m.Token)
			continue
		}
		p.line("Added %s. It calls briefing first, with the token %s or, under a harness token, with as: %q.",
			prose.Name(m.Name), m.Token, m.Name)
	}
}

// StatusSet writes the result of set_status and shutdown_request.
func StatusSet[A any](p *Page, _ A, r *wire.StatusSet) {
	p.line("%s is now %s.", prose.Name(r.Member), r.Status)
}
