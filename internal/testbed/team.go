package testbed

import (
	"fmt"
	"maps"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Team is a team on a server, with a caller for each of its members.
type Team struct {
	Name   string
	Server *Server
	Lead   Caller
	User   Caller // The operator, on this team.

	t       testing.TB
	members map[string]Caller
}

var teams atomic.Int64

// UniqueName returns a team name that no other test of this run has.
func UniqueName() string { return fmt.Sprintf("team-%d", teams.Add(1)) }

// NewTeam makes a team of a lead, named "lead", and these members.
func (s *Server) NewTeam(t testing.TB, members ...string) *Team {
	t.Helper()
	return s.NewTeamWith(t, nil, members...)
}

// NewTeamWith is NewTeam with more arguments for team_create, such as settings or a name.
// Unless they say otherwise, the team is too patient to report a stall during a test.
func (s *Server) NewTeamWith(t testing.TB, more Args, members ...string) *Team {
	t.Helper()
	list := []Args{}
	for _, name := range members {
		list = append(list, Args{"name": name})
	}
	args := Args{"name": UniqueName(), "members": list, "stall_after": 3600}
	maps.Copy(args, more)
	created := s.Operator(t).Call("team_create", args)
	team := &Team{Name: created.Str("team"), Server: s, User: s.Operator(t), t: t, members: map[string]Caller{}}
	team.User.Team = team.Name
	for _, member := range created.List("members") {
		team.enrol(member)
	}
	team.Lead = team.Member(created.Str("members.0.name"))
	return team
}

func (team *Team) enrol(member JSON) Caller {
	caller := team.Server.Caller(team.t, member.Str("token"))
	caller.Team, caller.Name = team.Name, member.Str("name")
	team.members[caller.Name] = caller
	return caller
}

// Member returns the caller with that member's token.
func (team *Team) Member(name string) Caller {
	team.t.Helper()
	caller, ok := team.members[name]
	require.True(team.t, ok, "the test made no member %q", name)
	return caller
}

// Add has the lead call team_add_member, and returns the new member's caller.
func (team *Team) Add(args Args) Caller {
	team.t.Helper()
	return team.enrol(team.Lead.Call("team_add_member", args))
}

// Viewer returns a caller with a new viewer token for this team.
func (team *Team) Viewer() Caller {
	team.t.Helper()
	viewer := team.User
	viewer.Token = team.User.Call("token_create", Args{"kind": "viewer"}).Str("token")
	return viewer
}
