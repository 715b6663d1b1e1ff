//go:build unix

package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestAgentGetsItsTokenBriefingAndLog(t *testing.T) {
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		server := testbed.Shared(t, engine)
		s, team := newStage(t, server), server.NewTeam(t, "by-hand")
		s.start(team.Lead, "", "MODEL_KEY=kept", "HEADER=Bearer "+team.Lead.Token, "TEAMBOARD_OPERATOR_TOKEN=secret", "TEAMBOARD_DB=secret")
		team.Add(args{"name": "ada", "agent": "Puppet", "instructions": "Port the lexer.", "prompt": "Begin with strings."})

		ada := s.next()
		require.Contains(t, ada.Prompt, "Port the lexer.")
		require.Contains(t, ada.Prompt, "Begin with strings.")
		require.Equal(t, s.dir, ada.Dir)
		require.Equal(t, "kept", ada.getenv("MODEL_KEY"))
		var own []string
		for _, entry := range ada.birth.Env {
			require.NotContains(t, entry, team.Lead.Token)
			if strings.HasPrefix(entry, "TEAMBOARD_") {
				own = append(own, entry)
			}
		}
		require.ElementsMatch(t, []string{
			"TEAMBOARD_URL=" + server.URL, "TEAMBOARD_TOKEN=" + ada.Token, "TEAMBOARD_TEAM=" + team.Name, "TEAMBOARD_MEMBER=ada", "TEAMBOARD_RUNNER=1",
		}, own)
		require.Equal(t, "busy", member(team, "ada").Str("status"))
		ada.Call("write_blackboard", args{"key": "k", "value": "v"})
		require.Equal(t, "ada", team.User.Call("read_blackboard", args{"key": "k"}).Str("written_by"))

		ada.do("print to stdout")
		ada.do("complain to stderr")
		ada.exit(0)
		require.Contains(t, awaitStatus(t, team, "ada", "idle"), "exited")
		ada.awaitRevocation()
		log, err := os.ReadFile(filepath.Join(s.dir, "logs", team.Name, "ada.log"))
		require.NoError(t, err)
		require.Contains(t, string(log), "to stdout\nto stderr\n")
		s.nothingStarts(aBackoff)
		require.Equal(t, "starting", member(team, "by-hand").Str("status"))
	})
}

func TestNoTextReachesTheCommandLine(t *testing.T) {
	s, team := usual(t)
	s.start(team.User, "")
	const name, text = "--help $(touch a); `touch b`", "--version\n'; touch c; '"
	team.Add(args{"name": name, "agent": "puppet", "instructions": text, "prompt": text})
	p := s.next()
	require.Equal(t, name, p.Name)
	require.Equal(t, []string{"from the file"}, p.Args)
	require.Contains(t, p.Prompt, "'; touch c; '")

	team.Add(args{"name": "bob", "agent": "touch d"})
	require.Contains(t, awaitStatus(t, team, "bob", "failed"), `no agent "touch d", only claude, codex, gemini, opencode, puppet, qwen`)
	made, err := filepath.Glob(filepath.Join(s.dir, "?"))
	require.NoError(t, err)
	require.Empty(t, made)
}

func TestBuiltInAgentSaysWhatItLacks(t *testing.T) {
	s, team := usual(t)
	self, err := os.Executable()
	require.NoError(t, err)
	bin := t.TempDir()
	require.NoError(t, os.Symlink(self, filepath.Join(bin, "codex")))
	s.start(team.Lead, "[agents.codex]\nargs = []", "PATH="+bin, puppetVariable+"="+s.address)
	team.Add(args{"name": "ada", "agent": "codex", "prompt": "The first message."})
	team.Add(args{"name": "bob", "agent": "gemini"})
	require.Contains(t, awaitStatus(t, team, "ada", "failed"), "`teamboard setup codex --no-token` in "+s.dir)
	require.Contains(t, awaitStatus(t, team, "bob", "failed"), `no program "gemini"`)

	setup := testbed.Command(t, "setup", "codex", "--no-token")
	setup.Dir, setup.Env = s.dir, append(setup.Env, "HOME="+t.TempDir())
	out, err := setup.CombinedOutput()
	require.NoError(t, err, "%s", out)
	team.Lead.Call("send_message", args{"to": "ada", "body": "Try again."})
	require.Contains(t, s.next().Prompt, "The first message.")
}

func TestCapQueuesMembersAndKeepsThemPresent(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "max_agents = 2")
	ada, bob := s.add(team, "ada"), s.add(team, "bob")
	for _, name := range []string{"cy", "di"} {
		team.Add(args{"name": name, "agent": "puppet"}).AwaitPresence("waiting")
	}
	team.Lead.Call("send_message", args{"to": "di", "mode": "steer", "body": "Sent to the queue."})
	team.Lead.Call("shutdown_request", args{"member_name": "cy"})
	s.nothingStarts(aBackoff / 3)

	ada.exit(0)
	di := s.next()
	require.Equal(t, "di", di.Name)
	require.Contains(t, di.Prompt, "Sent to the queue.")
	bob.exit(0)
	s.nothingStarts(aBackoff / 3)
}

func TestOneRunnerServesEveryTeamOfItsToken(t *testing.T) {
	for _, kind := range []string{"operator", "harness"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			server := testbed.Start(t, testbed.SQLite)
			s, owner := newStage(t, server), server.Operator(t)
			if kind == "harness" {
				server.NewTeam(t).Add(args{"name": "unseen", "agent": "puppet"})
				owner = server.Caller(t, owner.Call("token_create", args{"kind": "harness"}).Str("token"))
			}
			create := func(name string) {
				owner.Call("team_create", args{"name": name, "members": []args{{"name": "ada", "agent": "puppet"}}})
			}
			create("before")
			s.start(owner, "")
			first := s.next()
			require.Equal(t, "before", first.Team)
			create("später 2")
			second := s.next()
			require.Equal(t, "später 2", second.Team)

			server.Operator(t).Call("team_delete", args{"team": "before"})
			create("before")
			first.awaitDeath()
			require.Equal(t, "before", s.next().Team)
			second.do("print still here")
		})
	}
}

func TestRunnerUsesUpNothingOfTheLeads(t *testing.T) {
	s, team := usual(t)
	r := s.start(team.Lead, "")
	steer := team.User.Call("send_message", args{"to": "lead", "mode": "steer", "body": "For the lead alone."}).Str("id")
	team.User.Call("team_add_member", args{"name": "ada", "agent": "puppet"})
	ada := s.next()
	hold := team.User.Call("send_message", args{"to": "lead", "hold": true, "body": "Wait."}).Str("id")
	ada.exit(1)
	ada.awaitRevocation()
	team.User.Call("team_add_member", args{"name": "bob", "agent": "puppet"})
	r.awaitLine("the lead, who is held") // a held lead's token makes no tokens

	require.Equal(t, "queued", team.User.Call("message_get", args{"id": steer}).Str("recipients.0.state"))
	seen := team.Lead.Call("team_status", args{"watch": true})
	require.Contains(t, seen.Pluck("steers", "source"), "subagent-settled")
	require.Contains(t, seen.Pluck("changes", "member"), "ada")
	team.Lead.Call("ack_messages", args{"ids": hold})
	require.Equal(t, "bob", s.next().Name)
}

func TestRunnerIsNoSignOfTheLeadsLife(t *testing.T) {
	s, team := usual(t)
	before := member(team, "lead").Get("last_seen")
	s.start(team.Lead, "")
	team.User.Call("team_add_member", args{"name": "ada", "agent": "puppet"})
	s.next()
	require.Equal(t, before, member(team, "lead").Get("last_seen"))
}

func TestWrongTokenOrTeamEndsTheRunnerWithTheCause(t *testing.T) {
	s, team := usual(t)
	elsewhere := team.User
	elsewhere.Team = "no-such-team"
	for want, caller := range map[string]testbed.Caller{
		"a member's token": team.Add(args{"name": "ada"}),
		"a viewer's token": team.Viewer(),
		"unauthenticated":  s.server.Caller(t, "tb_wrong"),
		"not_found":        elsewhere,
	} {
		r := s.start(caller, "")
		require.Equal(t, 1, r.awaitExit())
		require.Contains(t, r.output.String(), want)
	}
}
