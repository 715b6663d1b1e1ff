package api

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func newHarness(t *testing.T, s *testbed.Server) agent {
	t.Helper()
	user := operator(t, s)
	return user.withToken(user.Call("token_create", args{"kind": "harness"}).Str("token"))
}

func (a agent) as(member string) agent {
	a.As, a.Name = member, member
	return a
}

// newTeam has a harness create a team of a lead, ada and bob.
func (a agent) newTeam() obj {
	a.t.Helper()
	return a.Call("team_create", args{"name": testbed.UniqueName(), "members": []args{{"name": "ada"}, {"name": "bob"}}})
}

func TestServerStampsFromTheToken(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, who := range []struct {
			agent
			name, source string
		}{{c.user, "user", "user"}, {c.lead, "lead", "lead"}, {c.ada, "ada", "agent-message"}} {
			who.Call("write_blackboard", args{"key": "k", "value": "v", "written_by": "bob"})
			has(t, c.bob.read("k"), args{"written_by": who.name})
			who.Call("send_message", args{"to": "bob", "body": "hello", "from": "system"})
			has(t, c.bob.Call("read_messages", nil), args{"messages.0.from": who.name, "messages.0.source": who.source})
		}
	})
}

func TestOnlyAHarnessActsAsSomeoneElse(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		write := args{"key": "k", "value": "v"}
		for _, who := range []agent{c.user, c.lead, c.bob} {
			response := who.as("ada").Go("write_blackboard", write).Response()
			require.Contains(t, []string{"forbidden", "invalid_argument"}, response.Code(), response.Body)
		}
		require.Empty(t, c.user.keys())
		c.ada.as("@Ada").Call("write_blackboard", write)
	})
}

func TestHarnessMustSayWhoActs(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		harness := newHarness(t, s)
		harness.newTeam()
		says(t, harness.Fail("invalid_argument", "write_blackboard", args{"key": "k", "value": "v"}), "as")
		says(t, harness.as("adda").Fail("not_found", "team_status", nil), "ada")
		harness.as("user").Fail("forbidden", "write_blackboard", args{"key": "k", "value": "v"})

		harness.as("ada").write("k", "v")
		has(t, harness.as("lead").read("k"), args{"written_by": "ada"})
		harness.as("ada").Fail("forbidden", "delete_blackboard", args{"key": "k"})
		harness.as("lead").Call("delete_blackboard", args{"key": "k"})
	})
}

func TestTeamMayBeLeftOutWhenThereIsNoChoice(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		user, harness := operator(t, s), newHarness(t, s)
		everything := user.withToken(user.Call("token_create", args{"kind": "viewer", "team": "*"}).Str("token"))
		first := harness.newTeam()
		seeOne := func(name string) {
			for _, who := range []agent{user, everything, harness.as("ada")} {
				has(t, who.Call("team_status", nil), args{"team": name})
			}
		}
		seeOne(first.Str("team"))

		second := harness.newTeam().Str("team")
		for _, who := range []agent{user, everything, harness.as("ada")} {
			says(t, who.Fail("invalid_argument", "team_status", nil), "team")
			require.ElementsMatch(t, []string{first.Str("team"), second}, who.as("").Call("team_list", nil).Pluck("teams", "name"))
		}
		lead := user.withToken(first.Str("members.0.token"))
		lead.Call("team_delete", nil)
		seeOne(second)
		has(t, lead.Call("team_status", nil), args{"team": first.Str("team"), "state": "closed"})
	})
}

func TestViewerDeliversNothing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		viewer := c.viewer()
		toUser, toAda := c.ada.followup("user", "hello"), c.lead.steer("ada", "mind the gap")
		viewer.Go("read_messages", nil).Response()
		for _, id := range []string{toUser, toAda} {
			viewer.Text("message_get", args{"id": id})
			viewer.Go("team_status", args{"ack": id}).Response()
			require.Equal(t, "queued", viewer.stateOf(id))
		}
	})
}

func TestWhoMakesAndRevokesTokens(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		made := c.lead.Call("token_create", args{"kind": "member", "member": "ada", "label": "laptop"})
		c.ada.withToken(made.Str("token")).write("k", "v")
		has(t, c.lead.read("k"), args{"written_by": "ada"})

		listed := c.lead.Call("token_list", nil)
		has(t, listed.Find("tokens", "id", made.Str("id")), args{"kind": "member", "team": c.Name, "member": "ada", "label": "laptop"})
		require.NotContains(t, listed.String(), made.Str("token"))

		for _, kind := range []string{"harness", "viewer"} {
			c.lead.Fail("forbidden", "token_create", args{"kind": kind})
		}
		c.user.Fail("invalid_argument", "token_create", args{"kind": "operator"})
		c.lead.Fail("not_found", "token_create", args{"kind": "member", "member": "cy"})

		other := newCrew(t, c.Server, nil)
		other.lead.Fail("not_found", "token_revoke", args{"id": made.Str("id")})
		require.Nil(t, other.lead.Call("token_list", nil).Find("tokens", "id", made.Str("id")))
	})
}

func TestRevokingEndsWaitsAndStreams(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		made := c.lead.Call("token_create", args{"kind": "member", "member": "ada"})
		spare := c.ada.withToken(made.Str("token"))
		revoked, events := spare.Park("safe_wait", nil), spare.events("")
		kept := c.ada.Go("safe_wait", args{"keys": "k"})

		c.lead.Call("token_revoke", args{"id": made.Str("id")})
		require.Equal(t, http.StatusUnauthorized, revoked.Response().Status)
		events.ends()
		spare.Fail("unauthenticated", "team_status", nil)
		c.lead.write("k", "v")
		endsWith(t, "condition", kept)

		// A harness token belongs to no team, so no team's log tells its waits.
		made = c.user.onTeam("").Call("token_create", args{"kind": "harness"})
		harness := operator(t, c.Server).withToken(made.Str("token"))
		revoked = harness.onTeam(harness.newTeam().Str("team")).as("ada").Park("safe_wait", nil)
		c.user.onTeam("").Call("token_revoke", args{"id": made.Str("id")})
		require.Equal(t, http.StatusUnauthorized, revoked.Response().Status)
	})
}

func TestTokensAreNeverStored(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"idempotency_key": "create"})
		cy := c.add(args{"name": "cy", "idempotency_key": "add"})
		viewer := c.user.Call("token_create", args{"kind": "viewer", "idempotency_key": "view"}).Str("token")
		c.ada.write("k", "a value that is stored")

		stored := s.Log()
		if s.Engine == testbed.Postgres {
			dump := s.SQLShell(t)
			dump.Path, dump.Args = testbed.Need(t, "pg_dump"), []string{"pg_dump", s.DB}
			out, err := dump.Output()
			require.NoError(t, err)
			stored += string(out)
		} else {
			files, err := filepath.Glob(filepath.Join(s.DataDir, "teamboard.db*"))
			require.NoError(t, err)
			for _, file := range files {
				content, err := os.ReadFile(file)
				require.NoError(t, err)
				stored += string(content)
			}
		}
		require.True(t, strings.Contains(stored, "a value that is stored"))
		tokens := []string{s.OperatorToken, c.lead.Token, c.ada.Token, cy.Token, viewer}
		require.Equal(t, -1, slices.IndexFunc(tokens, func(token string) bool { return strings.Contains(stored, token) }))
	})
}

func TestNamesMatchAsPeopleTypeThem(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		name := "Équipe 火星 " + testbed.UniqueName()
		team := s.NewTeamWith(t, args{"name": name, "lead": "Grace"}, "Zoë", "Дмитрий", "小明")
		user := agent{team.User, t}
		for typed, want := range map[string]string{
			"zoë": "Zoë", "  @ZOË  ": "Zoë", "Zoe\u0308": "Zoë", "дмитрий": "Дмитрий", "小明": "小明", "lead": "Grace", "@Lead": "Grace",
		} {
			has(t, user.Call("send_message", args{"to": typed, "body": "hello"}), args{"recipients.0.member": want})
		}
		for _, typed := range []string{strings.ToUpper(name), " @" + name + " ", strings.Replace(name, "É", "E\u0301", 1)} {
			has(t, user.onTeam(typed).Call("team_status", nil), args{"team": name})
			user.onTeam("").Fail("already_exists", "team_create", args{"name": typed})
		}
		succeeds(t, user.raw("PUT", "k", "v"))
		user.Fail("already_exists", "team_add_member", args{"name": "ZOE\u0308"})
		for _, reserved := range []string{"user", "System", "@nobody", "*"} {
			user.Fail("invalid_argument", "team_add_member", args{"name": reserved})
		}
		require.NotEmpty(t, user.Go("team_add_member", args{"name": "lead"}).Response().Code(), "lead always finds the lead")
	})
}
