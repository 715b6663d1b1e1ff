package web

import (
	"fmt"
	"net/url"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// mostInbox bounds how many of the user's messages are counted.
const mostInbox = 999

// summary is how a team is doing.
type summary struct {
	*team.Team
	*task.Outlook
	Path   string
	Prompt string

	Followups []wire.MessageID // that wait for the user
	userID    int64
	inbox     []wire.MessageID // those, after its questions and steers
}

// summarize reads the actor's team, as far as the actor may see it.
func (v *visit) summarize(tx *db.Tx, a *team.Actor) *summary {
	t := a.Team
	s := &summary{
		Team:    t,
		Outlook: task.ReadOutlook(tx, t, v.presence.Attendance(tx, t)),
		Path:    "/teams/" + url.PathEscape(t.Handle()),
		Prompt:  team.Prompt(tx, t.ID),
		userID:  team.UserID(tx, t.ID),
	}
	if t.ClosedAt != 0 {
		return s
	}
	for question := range team.OpenQuestions(tx, a, mostInbox) {
		s.inbox = append(s.inbox, question.ID)
	}
	if a.SeesAllMessages() {
		s.Followups = team.FollowupsToUser(tx, s.userID, mostInbox)
		s.inbox = append(s.inbox, team.SteersToUser(tx, s.userID, mostInbox)...)
		s.inbox = append(s.inbox, s.Followups...)
	}
	return s
}

// Finished reports whether nothing is left to do.
func (s *summary) Finished() bool { return s.Health == task.HealthFinished }

// Needs counts what waits for the user.
func (s *summary) Needs() int {
	needs := len(s.inbox) + len(s.Troubled)
	if s.Health == task.HealthStalled {
		needs++
	}
	return needs
}

// Headcount says who is working.
func (s *summary) Headcount() string {
	all := prose.Count(len(s.Members), "member")
	if s.State() != wire.TeamOpen {
		return all
	}
	return fmt.Sprintf("%d of %s working", s.Working, all)
}
