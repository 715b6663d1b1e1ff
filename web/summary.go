package web

import (
	"fmt"
	"net/url"
	"slices"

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
	Path    string
	Prompt  string
	Stall   string
	Members []*member // but the removed
	Tasks   map[string]int
	Total   int // of the tasks that were not cancelled

	Troubled []*member // failed, or offline with work to do
	Working  int
	Waiting  int

	Followups []team.MessageID // that wait for the user
	userID    int64
	inbox     []team.MessageID // those, after its questions and steers
}

func (v *visit) summarize(tx *db.Tx, t *team.Team) *summary {
	s := &summary{Team: t, Path: "/teams/" + url.PathEscape(t.Handle()), Prompt: team.Prompt(tx, t.ID), Stall: task.Stall(tx, t), Tasks: task.Counts(tx, t.ID)}
	for status, count := range s.Tasks {
		if status != task.Cancelled {
			s.Total += count
		}
	}
	s.userID = tx.Int(`SELECT id FROM members WHERE team_id = $1 AND role = 'user'`, t.ID)
	present := v.presence.Attendance(tx, t)
	for _, stored := range team.Current(tx, t.ID) {
		m := &member{visit: v, Member: stored, At: present.Of(stored)}
		s.Members = append(s.Members, m)
		switch state := m.State(); {
		case t.ClosedAt != 0:
		case state == team.Failed || state == team.Offline:
			s.Troubled = append(s.Troubled, m)
		case m.At.Working && state != team.Starting:
			s.Working++
		case m.At.Wait != nil:
			s.Waiting++
		}
	}
	if t.ClosedAt == 0 {
		// A followup needs no ack, so one that the user has read elsewhere is dealt with.
		s.Followups = db.Column[team.MessageID](tx, `SELECT message FROM receipts /* INDEXED BY receipts_queued */
			WHERE member_id = $1 AND state = 'queued' AND urgency = 0 ORDER BY message DESC LIMIT $2`, s.userID, mostInbox)
		s.inbox = slices.Concat(db.Column[team.MessageID](tx, `SELECT message FROM receipts /* INDEXED BY receipts_of_steers */
			WHERE member_id = $1 AND urgency > 0 AND state IN ('queued', 'delivered') ORDER BY message LIMIT $2`, s.userID, mostInbox), s.Followups)
	}
	return s
}

// Finished reports whether a team has stalled only because nothing is left to do.
func (s *summary) Finished() bool {
	unfinished := slices.ContainsFunc(s.Members, func(m *member) bool { return m.Role != team.RoleLead && m.Status != team.Done })
	return s.Stall != "" && s.Tasks[task.Completed] == s.Total && !unfinished
}

// Needs counts what waits for the user.
func (s *summary) Needs() int {
	needs := len(s.inbox) + len(s.Troubled)
	if s.Stall != "" && !s.Finished() {
		needs++
	}
	return needs
}

// Health is the team's state in a word.
func (s *summary) Health() string {
	switch {
	case s.State() != "open":
		return s.State()
	case s.Finished():
		return "finished"
	case s.Stall != "":
		return "stalled"
	case s.Working > 0:
		return "working"
	case s.Waiting > 0:
		return team.Waiting
	case !slices.ContainsFunc(s.Members, func(m *member) bool { return m.State() != team.Starting }):
		return team.Starting
	case len(s.Troubled) > 0 && !slices.ContainsFunc(s.Members, func(m *member) bool { return m.Settled() == "" }):
		return s.Troubled[0].State()
	}
	return team.Idle
}

// Headcount says who is working.
func (s *summary) Headcount() string {
	all := prose.Count(len(s.Members), "member")
	if s.State() != "open" {
		return all
	}
	return fmt.Sprintf("%d of %s working", s.Working, all)
}
