package api

import (
	"cmp"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

type newMember struct {
	Name string `json:"name"`
	Role string `json:"role"`
	team.Credential
}

func (r *newMember) credentials() []*team.Credential { return []*team.Credential{&r.Credential} }

func (r newMember) write(p *page) {
	p.line("Added %s. It calls briefing first, with the token %s or, under a harness token, with as: %q.", prose.Name(r.Name), r.Secret, r.Name)
}

func addMember(tx *db.Tx, by *team.Actor, p team.Profile, role string) (newMember, *team.Member, error) {
	m, err := team.AddMember(tx, by, p, role)
	if err != nil {
		return newMember{}, nil, err
	}
	return newMember{m.Name, role, team.Issue(tx, team.Token{Kind: team.KindMember, Team: by.Team.ID, Member: m.ID}, "")}, m, nil
}

type addMemberArguments struct {
	team.Profile
	Prompt string `json:"prompt" doc:"Its first message."`
	Notify string `json:"notify" doc:"Text for a followup to the others."`
}

var _ = define(about{
	name: "team_add_member", who: leads, effect: writes,
	description: "Add a member to the running team. Returns its token.",
}, func(c *call, tx *db.Tx, a addMemberArguments) (r newMember, err error) {
	c.actor.ReloadTeam(tx)
	if err := cmp.Or(team.CheckText("prompt", a.Prompt), team.CheckText("notify", a.Notify), team.CheckRoom(tx, c.actor.Team, 1)); err != nil {
		return r, err
	}
	r, m, err := addMember(tx, c.actor, a.Profile, team.RoleMember)
	if err != nil {
		return r, err
	}
	task.Settle(tx, c.actor.Team)
	if a.Notify != "" {
		team.Announce(tx, c.actor, a.Notify, m.ID)
	}
	if a.Prompt != "" {
		_, _, err = team.Send(tx, c.actor, &team.Message{To: m.Name, Mode: team.ModeFollowup, Body: a.Prompt})
	}
	return r, err
})

type memberStatus struct {
	Member string `json:"member"`
	Status string `json:"status"`
	Note   string `json:"note"`
}

func (r memberStatus) write(p *page) { p.line("%s is now %s.", prose.Name(r.Member), r.Status) }

type removeMemberArguments struct {
	Name string `json:"member_name" required:"true"`
}

var _ = define(about{
	name: "shutdown_request", who: leads, effect: writes, destructive: true,
	description: "Remove a member. Its waits end, its tokens stop working, and its tasks and paths are freed.",
}, func(c *call, tx *db.Tx, a removeMemberArguments) (r memberStatus, err error) {
	m, err := team.FindMember(tx, c.team, a.Name)
	if err != nil {
		return r, err
	}
	if m.Role != team.RoleMember {
		return r, fault.Invalid("The %s cannot be removed. To end the team's work, call team_delete.", m.Role)
	}
	return c.setStatus(tx, m, team.Removed, m.Note), nil
})

func (c *call) setStatus(tx *db.Tx, m *team.Member, status, note string) memberStatus {
	team.SetStatus(tx, c.actor, m, status, note)
	task.Settle(tx, c.actor.Team)
	return memberStatus{m.Name, m.Status, m.Note}
}

type setStatusArguments struct {
	Status string `json:"status" enum:"idle,busy,blocked,done,failed"`
	Note   string `json:"note" doc:"What you are doing or need, or your result."`
}

var _ = define(about{
	name: "set_status", who: members, effect: speaks,
	description: "Tell the team how you are doing. done or failed tells the lead and frees your open tasks and paths.",
}, func(c *call, tx *db.Tx, a setStatusArguments) (r memberStatus, err error) {
	if a.Status == "" && a.Note == "" {
		return r, fault.Invalid("status is required: idle, busy, blocked, done or failed.")
	}
	m, err := team.FindMember(tx, c.team, c.actor.Name)
	if err := cmp.Or(err, team.CheckText("note", a.Note)); err != nil {
		return r, err
	}
	// A note is about a status, so it goes when that does.
	status, note := cmp.Or(a.Status, m.Status), a.Note
	if status == m.Status {
		note = cmp.Or(note, m.Note)
	}
	return c.setStatus(tx, m, status, note), nil
})
