package api

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

type createTeamArguments struct {
	Name    string         `json:"name" required:"true"`
	Members []team.Profile `json:"members" doc:"The members beside the lead."`
	Prompt  string         `json:"prompt" doc:"The team's goal, shown in every briefing."`
	Lead    string         `json:"lead" doc:"The lead's name (default lead)."`
	team.SettingsChange
}

type teamCreated struct {
	Team    string      `json:"team"`
	Members []newMember `json:"members"`
}

func (r *teamCreated) credentials() (all []*team.Credential) {
	for i := range r.Members {
		all = append(all, &r.Members[i].Credential)
	}
	return all
}

func (r teamCreated) write(p *page) {
	p.rest = "token_create makes a token for any member"
	p.line("Created the team %s. Each member calls briefing first, with its own token or, under a harness token, with as: its name.", prose.Name(r.Team))
	for _, m := range r.Members {
		p.line("- %s (%s): token %s", prose.Name(m.Name), m.Role, m.Secret)
	}
}

var _ = define(about{
	name: "team_create", who: creators, effect: writes, teamless: []string{team.KindOperator, team.KindHarness},
	description: "Create a team with a lead and members. Returns each one's token.",
}, func(c *call, tx *db.Tx, a createTeamArguments) (r teamCreated, err error) {
	creator, err := team.Create(tx, c.Caller.Token, a.Name, a.Prompt, a.SettingsChange)
	if err != nil {
		return r, err
	}
	// The lead may be listed among the members, to give it instructions.
	lead := team.Profile{Name: cmp.Or(a.Lead, team.Lead)}
	others := slices.Clone(a.Members)
	if at := slices.IndexFunc(others, func(p team.Profile) bool { return team.Fold(p.Name) == team.Fold(lead.Name) }); at >= 0 {
		lead = others[at]
		others = slices.Delete(others, at, at+1)
	}
	if err := team.CheckRoom(tx, creator.Team, 1+len(others)); err != nil {
		return r, err
	}
	r.Team = creator.Team.Name
	role := team.RoleLead
	for _, profile := range append([]team.Profile{lead}, others...) {
		added, _, err := addMember(tx, creator, profile, role)
		if err != nil {
			return r, err
		}
		r.Members, role = append(r.Members, added), team.RoleMember
	}
	team.StartTogether(tx, creator.Team.ID)
	return r, nil
})

type teamEntry struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

type teamList struct {
	Teams    []teamEntry `json:"teams"`
	NextPage string      `json:"next_page,omitempty"`

	text string
}

func (r teamList) write(p *page) {
	p.add(cmp.Or(r.text, "No teams.\n"))
	p.next(r.NextPage)
}

var _ = define(about{
	name: "team_list", who: anyone, teamless: []string{team.KindOperator, team.KindHarness, team.KindViewer},
	description: "List the teams that this token sees.",
}, func(c *call, tx *db.Tx, a pageArguments) (teamList, error) {
	after, err := c.pageNumber(a.Page)
	limit := c.limit(a.Limit)
	teams := fill(c, slices.Values(team.List(tx, c.Caller.Token, false, after, limit+1)), limit, shape[*team.Team]{
		size: func(t *team.Team) int { return 50 + len(t.Name) },
		text: func(t *team.Team, _ int) string { return fmt.Sprintf("- %s: %s\n", prose.Name(t.Handle()), t.State()) },
	})
	r := teamList{[]teamEntry{}, teams.nextPage(c, func(t *team.Team) any { return t.ID }), teams.text}
	for _, t := range teams.items {
		r.Teams = append(r.Teams, teamEntry{t.Handle(), t.State()})
	}
	return r, err
})

type settings struct {
	WritePolicy  string   `json:"write_policy"`
	MaxMembers   int      `json:"max_members"`
	OfflineAfter float64  `json:"offline_after"`
	StallAfter   float64  `json:"stall_after"`
	SteerSources []string `json:"steer_sources"`
}

// teamState is the part of a result that describes the team itself.
type teamState struct {
	Team     string   `json:"team"`
	State    string   `json:"state"`
	Paused   bool     `json:"paused"`
	Settings settings `json:"settings"`
}

func stateOf(t *team.Team) teamState {
	return teamState{t.Name, t.State(), t.PausedAt != 0,
		settings{t.WritePolicy, t.MaxMembers, t.OfflineAfter.Seconds(), t.StallAfter.Seconds(), t.SteerSources()}}
}

func (r teamState) write(p *page) { p.line("The team %s is %s.", prose.Name(r.Team), r.State) }

type updateTeamArguments struct {
	Prompt string `json:"prompt" doc:"The team's goal, shown in every briefing."`
	team.SettingsChange
	Paused *bool `json:"paused" doc:"For the operator only: stop every member, or let them go on."`
}

var _ = define(about{
	name: "team_update", who: leads, effect: writes,
	description: "Change the team's prompt or settings.",
}, func(c *call, tx *db.Tx, a updateTeamArguments) (r teamState, err error) {
	if a.Paused != nil && c.actor.IsMember() {
		return r, fault.New(fault.Forbidden, `Only the user pauses or resumes a team. To stop the members, send_message to "*" with hold: true.`)
	}
	c.actor.ReloadTeam(tx)
	if err := team.Update(tx, c.actor, a.Prompt, a.SettingsChange); err != nil {
		return r, err
	}
	if a.Paused != nil {
		task.ExtendReservations(tx, c.team, team.SetPaused(tx, c.actor, *a.Paused))
	}
	tx.ListChanged(c.team) // so that every server's clock reads the settings again
	return stateOf(c.actor.Team), nil
})

var _ = define(about{
	name: "team_delete", who: leads, effect: writes, destructive: true,
	description: "Close the team for good once its work is done. Every wait ends; its data stays readable.",
}, func(c *call, tx *db.Tx, _ struct{}) (teamState, error) {
	c.actor.ReloadTeam(tx)
	team.Close(tx, c.actor)
	return stateOf(c.actor.Team), nil
})
