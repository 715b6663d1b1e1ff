package api

import (
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	// noteRoom is the bytes of a member's note, and stallRoom those of a diagnosis, that a team's text shows.
	noteRoom  = 400
	stallRoom = 1000
)

type memberState struct {
	Name         string  `json:"name"`
	Role         string  `json:"role"`
	Status       string  `json:"status"`
	Note         string  `json:"note"`
	Presence     string  `json:"presence"`
	WaitingFor   string  `json:"waiting_for,omitempty"`
	WaitingSince db.Time `json:"waiting_since,omitempty"`
	LastSeen     db.Time `json:"last_seen,omitempty"`
	Task         task.ID `json:"task,omitempty"`
	Unread       int     `json:"unread"`
	Agent        string  `json:"agent,omitempty"`
	Lifecycle    string  `json:"lifecycle"`

	id int64
}

func (m memberState) heading() string {
	line := "- " + prose.Name(m.Name)
	if m.Role == team.RoleLead {
		line += " (lead)"
	}
	if line += ": " + m.Status; m.Task != 0 {
		line += " on " + m.Task.String()
	}
	if m.Presence == team.Waiting {
		line += ", waiting for " + prose.Shorten(m.WaitingFor, 200)
	} else if m.Presence == team.Offline && m.Status != team.Removed {
		line += ", offline"
	}
	return line + "\n"
}

var memberShape = shape[memberState]{
	size: func(m memberState) int { return 250 + len(m.Note) + len(m.WaitingFor) },
	text: func(m memberState, _ int) string {
		return m.heading() + prose.Excerpt(m.Note, noteRoom, wholeNote(m.Name))
	},
}

// wholeNote is the call that shows all of a member's note.
func wholeNote(member string) string { return fmt.Sprintf("team_status(member: %q)", member) }

// roster lists members with their presence.
func (c *call) roster(tx *db.Tx, members []*team.Member, limit int) listing[memberState] {
	present, working := c.presence.Attendance(tx, c.actor.Team).Without(c.parked), task.Current(tx, c.team)
	var states []memberState
	for _, m := range members {
		at := present.Of(m)
		state := memberState{Name: m.Name, Role: m.Role, Status: m.Status, Note: m.Note, Presence: at.Presence, LastSeen: at.LastSeen,
			Task: working[m.ID], Unread: m.Queued, Agent: m.Agent, Lifecycle: m.Lifecycle, id: m.ID}
		if at.Wait != nil {
			state.WaitingFor, state.WaitingSince = at.Wait.Awaited, at.Wait.Since
		}
		states = append(states, state)
	}
	return fill(c, slices.Values(states), limit, memberShape)
}

type stall struct {
	Why string `json:"why"`
}

func stallOf(tx *db.Tx, t *team.Team) *stall {
	if why := task.Stall(tx, t); why != "" {
		return &stall{why}
	}
	return nil
}

func (s *stall) text() string {
	if s == nil {
		return ""
	}
	return "The team has stalled:\n" + prose.Excerpt(s.Why, stallRoom, `the lead's notice has it all`)
}

type teamStatus struct {
	teamState
	followed
	Members   []memberState   `json:"members"`
	NextPage  string          `json:"next_page,omitempty"`
	Tasks     map[string]int  `json:"tasks"`
	Stall     *stall          `json:"stall,omitempty"`
	NeedsUser []*team.Message `json:"needs_user"`
	Prompt    string          `json:"prompt"`

	members, questions string
}

func (r teamStatus) write(p *page) {
	r.teamState.write(p)
	p.add(r.Stall.text())
	r.followed.write(p)
	writeCounts(p, r.Tasks)
	if r.questions != "" {
		p.line("Waiting for the user's answer:")
		p.add(r.questions)
	}
	p.line("Members:")
	p.add(r.members)
	p.next(r.NextPage)
}

func writeCounts(p *page, counts map[string]int) {
	var parts []string
	for _, status := range task.Statuses {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	if parts != nil {
		p.line("Tasks: %s.", strings.Join(parts, ", "))
	}
}

var questionShape = shape[*team.Message]{messageSize, func(m *team.Message, _ int) string {
	return fmt.Sprintf("- %s from %s\n%s", m.ID, prose.Name(m.From), prose.Glimpse(m.Body, glimpse))
}}

type teamStatusArguments struct {
	followArguments
	Member string `json:"member" doc:"List only this one, with its whole note."`
	pageArguments
}

// listMembers fills in a page of the members: after is a member's id, or for one member a line of its note.
func (c *call) listMembers(tx *db.Tx, r *teamStatus, only string, after int64, limit int) error {
	if only == "" {
		roster := c.roster(tx, team.Members(tx, c.team, after, limit+1), limit)
		r.Members, r.members, r.NextPage = roster.items, roster.text, roster.nextPage(c, func(m memberState) any { return m.id })
		return nil
	}
	m, err := team.FindMember(tx, c.team, only)
	if err != nil {
		return err
	}
	if r.Members = c.roster(tx, []*team.Member{m}, 1).items; c.Text {
		r.members, r.NextPage = c.pageOfLines(r.Members[0].heading()+prose.Wrap(m.Note), int(after))
	}
	return nil
}

var _ = definePlanned(about{
	name: "team_status", who: anyone,
	description: "Show who is doing or waiting for what, task counts and any stall. With watch, first sleep until a member or task changes; a steer ends the wait early.",
}, func(c *call, a teamStatusArguments) (p plan[teamStatus], err error) {
	after, err := c.pageNumber(a.Page)
	if err != nil {
		return p, err
	}
	w, changes, err := c.follow(a.followArguments, watch.Filter{Members: true}, "a change in the team")
	return plan[teamStatus]{w, func(tx *db.Tx) (r teamStatus, err error) {
		c.actor.ReloadTeam(tx)
		t, limit := c.actor.Team, c.limit(a.Limit)
		r = teamStatus{teamState: stateOf(t), Tasks: task.Counts(tx, t.ID), Stall: stallOf(tx, t), Prompt: team.Prompt(tx, t.ID)}
		c.room -= len(r.Stall.text())
		if r.followed, err = changes.collect(tx, limit, a.Page != "" || a.Member != ""); err != nil {
			return r, err
		}
		c.within(4, func() {
			questions := fill(c, team.OpenQuestions(tx, t.ID, mostLimit+1), mostLimit, questionShape)
			if r.NeedsUser, r.questions = questions.items, questions.text; questions.more {
				c.warn("More questions wait for the user than are shown; read_messages with the operator's token has them all.")
			}
		})
		err = c.listMembers(tx, &r, a.Member, after, limit)
		return r, err
	}}, err
})
