//go:build unix

package runner

import (
	"bytes"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// workingActor is a live member in the middle of a turn, with a task in progress.
func workingActor(s *stage, team *testbed.Team) (ada *actor, task string) {
	s.t.Helper()
	ada = s.addActor(team, "ada", "Begin with strings.")
	created := team.Lead.Call("task_create", args{"subject": "Port the lexer", "description": "Keep its tests."})
	task = created.Str("task.id")
	ada.Call("task_claim", args{"task_id": task})
	ada.use(team, command("make"))
	return ada, task
}

func requireOwner(t *testing.T, team *testbed.Team, task, owner string) {
	t.Helper()
	require.Equal(t, owner, team.User.Call("task_get", args{"task_id": task}).Str("task.owner"))
}

func TestKilledAgentResumesItsConversation(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada, task := workingActor(s, team)
	send(team.User, "ada", "steer", "Use tabs.")
	ada.obeyCancel()
	ada.prompt() // its model never answers this one
	ada.kill()

	again := s.nextActor()
	require.Equal(t, ada.session, again.session)
	prompt := again.prompt()
	requireOnce(t, prompt, "has been started again", "Use tabs.")
	require.NotContains(t, prompt, "Begin with strings.")
	requireOwner(t, team, task, "ada")

	t.Log("between turns, its end costs no prompt")
	again.finish()
	awaitStatus(t, team, "ada", "idle")
	again.kill()
	s.nothingStarts(aBackoff)
	require.Equal(t, "idle", member(team, "ada").Str("status"))
	send(team.Lead, "ada", "followup", "Now the parser.")
	again = s.nextActor()
	require.Equal(t, ada.session, again.session)
	require.NotContains(t, again.prompt(), "has been started again")
}

func TestAgentThatCannotResumeGetsItsOrdersAgain(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada, _ := workingActor(s, team)
	send(team.Lead, "ada", "followup", "Mind the escapes.")
	steer := send(team.User, "ada", "steer", "Use tabs.")
	ada.obeyCancel()
	ada.prompt()
	ada.say("Will do.")
	awaitDelivery(t, team, steer)
	send(team.Lead, "ada", "followup", "Not yet given.")
	ada.kill()

	s.nextSilentActor().greet(false)
	again := s.nextActor()
	require.False(t, again.resumed)
	requireOnce(t, again.prompt(), "Begin with strings.", "Port the lexer", "Mind the escapes.", "Use tabs.", "Not yet given.")
}

func TestConversationThatFailsWhenResumedGivesWayToANewOne(t *testing.T) {
	for name, fail := range map[string]func(*actor){
		"with an error": func(a *actor) { a.fail(-32603, "The transcript is damaged") },
		"with a crash":  (*actor).kill,
	} {
		t.Run(name, func(t *testing.T) {
			s, team := usual(t)
			s.startLive(team.Lead, "", "")
			ada, task := workingActor(s, team)
			ada.kill()
			resumed := s.nextActor()
			require.Equal(t, ada.session, resumed.session)
			resumed.prompt()
			fail(resumed)

			fresh := s.nextActor()
			require.False(t, fresh.resumed)
			requireOnce(t, fresh.prompt(), "Begin with strings.", "Port the lexer")
			requireOwner(t, team, task, "ada")

			t.Log("if the new one fails too, the old one was not at fault, and is kept")
			fresh.fail(-32000, "Authentication required")
			awaitStatus(t, team, "ada", "failed")
			send(team.User, "ada", "followup", "I have logged in.")
			require.Equal(t, ada.session, s.nextActor().session)
		})
	}
}

func TestNewMemberOfAnOldNameStartsAfresh(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada := s.addIdleActor(team, "ada")
	team.Lead.Call("shutdown_request", args{"member_name": "ada"})
	again := s.addActor(team, "ada", "")
	require.False(t, again.resumed)
	ada.awaitEnd()
}

func TestThirdCrashInARowFailsIt(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada, _ := workingActor(s, team)
	for range 2 {
		ada.kill()
		ada = s.nextActor()
		ada.prompt()
	}
	ada.kill()
	require.Contains(t, awaitStatus(t, team, "ada", "failed"), "3 times in a row; crashed: signal: killed")
}

func TestRateLimitBlocksItAndLosesNothing(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada, task := workingActor(s, team)
	ada.finish()
	followup := send(team.Lead, "ada", "followup", "Now the parser.")
	ada.prompt()

	for _, backoff := range []time.Duration{time.Second, 2 * time.Second} {
		refused := time.Now()
		ada.fail(429, "Rate limit reached")
		require.Contains(t, awaitStatus(t, team, "ada", "blocked"), "Rate limit reached")
		requireOnce(t, ada.prompt(), "Now the parser.")
		require.GreaterOrEqual(t, time.Since(refused), backoff)
		require.Equal(t, "queued", stateOf(team, followup))
	}
	ada.say("On it.")
	awaitStatus(t, team, "ada", "busy")
	awaitDelivery(t, team, followup)
	requireOwner(t, team, task, "ada")
}

func TestNextRunnerGoesOnWithALimitedMember(t *testing.T) {
	s, team := usual(t)
	first := s.startLive(team.Lead, "lease = 4", "")
	ada, _ := workingActor(s, team)
	ada.fail(429, "Rate limit reached")
	awaitStatus(t, team, "ada", "blocked")
	first.signal(syscall.SIGKILL)
	ada.awaitEnd()
	s.startLive(team.Lead, "", "")
	require.Contains(t, s.nextActor().prompt(), "Go on with your work")
}

func TestSilenceIsInterruptedThenRestartedThenFailed(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "silent_after = 1")
	ada := s.addActor(team, "ada", "")
	ada.say("Thinking.")
	ada.obeyCancel()
	require.Contains(t, ada.prompt(), "with no output")
	ada.awaitEnd()

	again := s.nextActor()
	require.Equal(t, ada.session, again.session)
	again.prompt()
	require.Contains(t, awaitStatus(t, team, "ada", "failed"), "raise silent_after")
	again.awaitEnd()
}

// Each bad program fails only its own member, with the cause, and the message that it was started for stays queued.
func TestBadProgramNamesTheCauseAndLosesNothing(t *testing.T) {
	for name, bad := range map[string]struct {
		act  func(*actor)
		note string
	}{
		"logged out": {note: "log in", act: func(a *actor) {
			a.greet(true)
			a.send(args{"id": a.expect("session/new").Get("id"), "error": args{"code": -32000, "message": "Authentication required"}})
		}},
		"logged out at its first prompt": {note: "log in", act: func(a *actor) {
			a.open(true)
			a.prompt()
			a.fail(-32000, "Authentication required")
		}},
		"too old": {note: "update", act: func(a *actor) {
			a.answer(a.expect("initialize").Get("id"), args{"protocolVersion": 0})
		}},
		"garbage": {note: "protocol", act: func(a *actor) {
			fmt.Fprint(a.conn, strings.Repeat("Usage: agent [options]\n\xff\x00\n", 1000))
			a.conn.Close()
		}},
		"100 MB line": {note: "line", act: func(a *actor) {
			megabyte := bytes.Repeat([]byte("x"), 1<<20)
			for range 100 {
				_, _ = a.conn.Write(megabyte) // the runner need not read it all
			}
			a.conn.Close()
		}},
		"never answers": {note: "answer", act: func(*actor) {}},
	} {
		t.Run(name, func(t *testing.T) {
			s, team := usual(t)
			s.startLive(team.Lead, "", "silent_after = 3")
			bob := s.addIdleActor(team, "bob")
			team.Add(args{"name": "ada", "agent": "actor", "prompt": "The first message."})
			ada := s.nextSilentActor()
			bad.act(ada)
			note := awaitStatus(t, team, "ada", "failed")
			t.Log(note)
			require.Contains(t, strings.ToLower(note), bad.note)
			require.Contains(t, strings.ToLower(strings.Join(activity(team, "ada", "error"), "\n")), bad.note)
			ada.awaitEnd()

			send(team.Lead, "bob", "followup", "Still there?")
			requireOnce(t, bob.prompt(), "Still there?")
			bob.finish()
			s.nothingStarts(aBackoff)
			send(team.Lead, "ada", "followup", "Try again.")
			requireOnce(t, s.nextActor().prompt(), "The first message.", "Try again.")
		})
	}
}

func TestMissingProgramIsNamed(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	team.Add(args{"name": "ada", "agent": "claude", "prompt": "The first message."})
	require.Contains(t, awaitStatus(t, team, "ada", "failed"), `no program "claude" that it may run: install it`)
	require.Equal(t, 1, member(team, "ada").Int("unread"))
}

func TestUnknownMessagesAndANegativeCostStopNothing(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada := s.addActor(team, "ada", "")
	fmt.Fprintln(ada.conn, "a line of its own")
	ada.update(args{"sessionUpdate": "from_the_future"})
	ada.send(args{"method": "future/news"})
	ada.finishUsing(100, 20, -5)
	awaitStatus(t, team, "ada", "idle")
	require.Equal(t, 100, member(team, "ada").Int("usage.input_tokens"))
	require.Nil(t, member(team, "ada").Get("usage.cost_usd"))
	require.Contains(t, strings.Join(activity(team, "ada", "error"), "\n"), "negative")
}

func TestLiveAgentRidesOutAServerRestart(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	s, team := newStage(t, server), server.NewTeam(t)
	s.startLive(team.User, "", "")
	ada := s.addActor(team, "ada", "")
	ada.request(command("make"))
	question := awaitQuestion(t, team)

	server.Kill(t)
	ada.say("Said while the server is away.")
	server.Restart(t)
	reply(team.User, question, "allow")
	require.True(t, ada.permitted())
	ada.use(team, command("sleep 60"))
	require.Contains(t, activity(team, "ada", "said"), "Said while the server is away.")
	send(team.User, "ada", "steer", "Stop.")
	ada.obeyCancel()
	requireOnce(t, ada.prompt(), "Stop.")
}

func TestProgramThatIgnoresASteerIsRestartedWithIt(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada, _ := workingActor(s, team)
	send(team.User, "ada", "steer", "Stop.")
	ada.expect("session/cancel")
	ada.awaitEnd()
	again := s.nextActor()
	require.Equal(t, ada.session, again.session)
	requireOnce(t, again.prompt(), "Stop.")
}
