package harness

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// atTerminal is the session as today's setup runs it, with a person at the keyboard.
func (s session) atTerminal() session {
	s.flags = []string{"--revision=2"}
	return s.with("TEAMBOARD_HOOK_WAIT=")
}

// another is a session of the same program in the same project.
func (s session) another(id string) session {
	s.id = id
	return s
}

func (s session) send(event string, more args) testbed.JSON { return s.begin(event, more)() }

func (s session) prompt() string { return s.added("UserPromptSubmit", args{"prompt": "Go on."}) }

// listener is a hook in the background.
type listener struct {
	cmd          *exec.Cmd
	said, errors bytes.Buffer
}

func (s session) listen(event string) *listener {
	l := &listener{cmd: s.hook(event, nil)}
	l.cmd.Args = append(l.cmd.Args, "--listen")
	l.cmd.Stdout = &l.said
	l.cmd.Stderr = &l.errors
	require.NoError(s.t, l.cmd.Start())
	return l
}

func (l *listener) exitCode() int {
	_ = l.cmd.Wait() // the code says how
	return l.cmd.ProcessState.ExitCode()
}

func adaIn(team *testbed.Team) testbed.JSON {
	return team.User.Call("team_status", nil).Find("members", "name", "ada")
}

func adaIs(t *testing.T, team *testbed.Team, fields args) {
	t.Helper()
	require.Subset(t, map[string]any(adaIn(team)), fields)
}

func TestOneListenerWakesAnIdleAgent(t *testing.T) {
	ada, team := adaOn(t, "claude")
	ada = ada.atTerminal()
	team.Lead.Call("team_update", args{"prompt": "Ship the parser."})
	greeting := ada.send("SessionStart", args{"source": "startup"})
	require.Equal(t, testbed.JSON{"systemMessage": "teamboard: this session is ada of team " + team.Name + "."}, greeting)
	require.Contains(t, ada.prompt(), "Ship the parser.")
	require.Empty(t, ada.stop(), "it does not hold the turn")

	first := ada.listen("Stop")
	team.Member("ada").AwaitPresence("waiting")
	second := ada.listen("Stop")
	require.Zero(t, first.exitCode())
	steer := send(team.Member("bob"), "ada", "steer", "use the \x1b[2Jnew lexer")
	require.Equal(t, 2, second.exitCode())
	require.NotContains(t, second.errors.String(), "lexer")
	require.Equal(t, "queued", stateOf(team, steer), "the turn may yet fail to start")

	reply := ada.send("UserPromptSubmit", args{"prompt": second.errors.String()})
	require.Contains(t, reply.Str("hookSpecificOutput.additionalContext"), "new lexer")
	require.Regexp(t, `^teamboard: steer from bob: use the \S+new lexer$`, reply.Str("systemMessage"))
	require.NotContains(t, reply.Str("systemMessage"), "\x1b")
	require.Equal(t, "delivered", stateOf(team, steer))
	adaIs(t, team, args{"status": "busy", "listening": true})
}

func TestAListenerOutlastsTheServerAndEndsWithItsSession(t *testing.T) {
	p := newProject(t)
	team := testbed.Start(t, testbed.SQLite).NewTeam(t, "ada")
	ada := p.session("claude").with(envOf(team.Member("ada"))...).atTerminal()
	ada.prompt()
	ada.stop()
	l := ada.listen("Stop")
	team.Member("ada").AwaitPresence("waiting")
	team.Server.Restart(t)
	send(team.Lead, "ada", "followup", "still there?")
	require.Equal(t, 2, l.exitCode())

	ada.prompt()
	ada.stop()
	l = ada.listen("Stop")
	team.Member("ada").AwaitPresence("waiting")
	ada.send("SessionEnd", args{"reason": "prompt_input_exit"})
	require.Zero(t, l.exitCode())
	testbed.Until(t, "ada cannot hear", func() bool { return adaIn(team)["listening"] == false })
	require.Regexp(t, `ada is not listening.*start it again`, p.run(asOperator(team.Server, "status")...))
	require.Regexp(t, `ada is not listening.*start it again`, p.run(asOperator(team.Server, "steer", "ada", "go")...))
}

func TestNoListenerWithoutAPerson(t *testing.T) {
	ada, team := adaOn(t, "claude")
	ada = ada.atTerminal()
	require.Zero(t, ada.with("CLAUDE_CODE_ENTRYPOINT=sdk-cli").listen("SessionStart").exitCode())
	require.Zero(t, ada.with("TEAMBOARD_HOOK_WAIT=0").listen("SessionStart").exitCode())

	hold := team.User.Call("send_message", args{"to": "ada", "hold": true, "body": "wait"}).Str("id")
	live := ada.with(append(envOf(team.Member("ada")), "TEAMBOARD_RUNNER=1", "TEAMBOARD_SESSION=live")...)
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"} {
		require.Empty(t, live.send(event, tool("Bash", nil)), "the runner does it all for a live session")
	}
	require.Equal(t, "queued", stateOf(team, hold))
	require.Equal(t, "starting", statusOf(team, "ada"))
}

func TestWhatEscapeTakesBackComesAgain(t *testing.T) {
	ada, team := adaOn(t, "claude")
	ada = ada.atTerminal()
	send(team.Lead, "ada", "followup", "see to the docs")
	require.Contains(t, ada.prompt(), "see to the docs")
	require.Contains(t, ada.prompt(), "see to the docs", "the model has not answered")
	require.Equal(t, 1, strings.Count(ada.prompt(), "once more"))
	ada.denial("Bash", nil)
	require.Empty(t, ada.prompt())
}

func TestTheStatusFollowsEveryEvent(t *testing.T) {
	ada, team := adaOn(t, "claude")
	ada = ada.atTerminal()
	ada.prompt()
	ada.send("PermissionRequest", tool("Bash", args{"command": "private"}))
	adaIs(t, team, args{"status": "blocked", "note": "waits in its terminal for permission: Bash"})
	require.Equal(t, []string{"permission"}, team.User.Call("team_status", nil).Pluck("alerts", "kind"))
	ada.afterShell()
	adaIs(t, team, args{"status": "busy", "note": ""})

	ada.send("StopFailure", args{"error": "rate_limit", "background_tasks": "of a new type"})
	adaIs(t, team, args{"status": "blocked", "note": "its model has failed: rate_limit"})

	// These must also hold under the files of the first setup, where the hook waits at the end of a turn.
	ada.flags = nil
	running := []args{{"id": "b1", "type": "shell", "status": "running"}}
	require.Empty(t, ada.send("Stop", args{"background_tasks": running}))
	adaIs(t, team, args{"status": "busy"})

	for i, source := range []string{"clear", "resume"} {
		require.Empty(t, ada.with("TEAMBOARD_HOOK_WAIT=0.01").stop())
		adaIs(t, team, args{"status": "idle"})
		ada = ada.another(fmt.Sprint("next-", i))
		ada.added("SessionStart", args{"source": source})
		ada.denial("Bash", nil)
		adaIs(t, team, args{"status": "busy"})
	}
}

func TestGeminiSaysThatItCannotHear(t *testing.T) {
	ada, team := adaOn(t, "gemini")
	ada = ada.atTerminal()
	require.Contains(t, ada.send("SessionStart", args{"source": "startup"}).Str("systemMessage"), "hears no message")
	ada.added("BeforeAgent", nil)
	ada.send("Notification", args{"notification_type": "ToolPermission"})
	adaIs(t, team, args{"status": "blocked"})
	require.Empty(t, ada.send("AfterAgent", nil))
	adaIs(t, team, args{"status": "idle", "listening": false})
	send(team.Lead, "ada", "steer", "use a <b> tag")
	require.Regexp(t, `(?s)use a <b> tag.*entities`, ada.added("BeforeAgent", nil))
}

// Gemini CLI does not end a hook when its person interrupts.
func TestAnAbandonedWaitTakesNoMessage(t *testing.T) {
	ada, team := adaOn(t, "gemini")
	waiting := ada.with("TEAMBOARD_HOOK_WAIT=").begin("AfterAgent", nil)
	team.Member("ada").AwaitPresence("waiting")
	ada.send("BeforeModel", nil)
	steer := send(team.Lead, "ada", "steer", "stop")
	require.Empty(t, waiting())
	require.Equal(t, "queued", stateOf(team, steer))
}

func TestASessionStaysTheMemberThatItWas(t *testing.T) {
	ada, team := adaOn(t, "codex")
	require.Contains(t, ada.added("SessionStart", args{"source": "startup"}), "ada")
	ada.run(asOperator(team.Server, "setup", "codex", "--team", team.Name, "--member", "bob")...)
	other := team.Server.NewTeam(t, "ada")
	ada.run(asOperator(team.Server, "setup", "codex", "--team", other.Name, "--member", "ada")...)
	send(team.Lead, "bob", "steer", "for bob")
	send(other.Lead, "ada", "steer", "for the other team")
	require.Empty(t, ada.afterShell())
	send(team.Lead, "ada", "steer", "for ada")
	require.Contains(t, ada.afterShell(), "for ada")
}

func TestEachSessionIsAnotherMemberOrNone(t *testing.T) {
	p := newProject(t)
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada", "bob")
	p.run(asOperator(team.Server, "setup", "claude=ada,bob", "--team", team.Name)...)
	start := func(s session) string { return s.send("SessionStart", args{"source": "startup"}).Str("systemMessage") }
	ada := p.session("claude")
	require.Contains(t, start(ada), "is ada of")
	oneShot := ada.another("s2").with("CLAUDE_CODE_ENTRYPOINT=sdk-cli")
	require.Contains(t, start(oneShot), "no member", "a run without a person takes no free member")
	require.Contains(t, start(ada.another("s3")), "is bob of")
	guest := ada.another("s4")
	require.Contains(t, start(guest), "no member")

	ada.denial("Bash", nil)
	steer := send(team.Lead, "ada", "steer", "for ada")
	require.Empty(t, guest.prompt())
	require.Empty(t, guest.afterShell())
	require.Empty(t, guest.with("TEAMBOARD_HOOK_WAIT=").stop())
	guest.send("SessionEnd", nil)
	require.Equal(t, "queued", stateOf(team, steer))
	require.Equal(t, "busy", statusOf(team, "ada"))
	team.User.Call("send_message", args{"to": "ada", "hold": true, "body": "wait"})
	require.Contains(t, oneShot.denial("Bash", nil), "told to stop", "it is no way round a hold")

	ada.send("SessionEnd", args{"reason": "prompt_input_exit"})
	require.Contains(t, start(ada.another("s5")), "is ada of")
}

func TestSessionsShareAHarnessTokenInTheEnvironment(t *testing.T) {
	saved, user := leading(t, "claude")
	token, _ := saved.savedToken()
	first := saved.with("TEAMBOARD_TOKEN=" + token)
	first.calls("briefing", args{"as": "ada"})
	second := first.another("s2")
	second.calls("briefing", args{"as": "bob"})
	send(user, "bob", "steer", "for bob")
	require.Contains(t, second.afterShell(), "for bob")
}

func TestTheRunnersAgentIsNeverSaidToBeDeaf(t *testing.T) {
	ada, team := adaOn(t, "claude")
	ada = ada.with(append(envOf(team.Member("ada")), "TEAMBOARD_RUNNER=1")...).atTerminal()
	ada.prompt()
	require.Empty(t, ada.stop())
	ada.send("SessionEnd", nil)
	adaIs(t, team, args{"status": "idle", "note": ""})
	require.NotContains(t, adaIn(team), "listening")
}

func TestAKilledProgramShowsAtOnceAndFreesItsMember(t *testing.T) {
	ada, team := adaOn(t, "claude")
	// xargs stands for the program, since the hook passes over shells.
	const event = `{"hook_event_name": "SessionStart", "session_id": "first", "source": "startup"}`
	script := `echo "$0" | teamboard hook claude --revision=2; echo "$0" | teamboard hook claude --revision=2 --listen`
	program := exec.Command(testbed.Need(t, "xargs"), "sh", "-c", script, event)
	program.Dir = ada.dir
	program.Env = ada.atTerminal().env
	program.Stdin = strings.NewReader("once")
	require.NoError(t, program.Start())
	team.Member("ada").AwaitPresence("waiting")
	require.NoError(t, program.Process.Kill())
	require.Error(t, program.Wait())
	testbed.Until(t, "the exit shows", func() bool { return adaIn(team).Str("note") == "its session has ended" })
	require.Contains(t, ada.send("SessionStart", args{"source": "startup"}).Str("systemMessage"), "is ada of")
}

// The listener must outlast the hang-up to report the exit, for a program that has no event for one.
func TestAListenerOutlastsTheHangUpOfItsTerminal(t *testing.T) {
	ada, team := adaOn(t, "claude")
	ada = ada.atTerminal()
	ada.prompt()
	ada.stop()
	l := ada.listen("Stop")
	team.Member("ada").AwaitPresence("waiting")
	require.NoError(t, l.cmd.Process.Signal(syscall.SIGHUP))
	ada.send("SessionEnd", args{"reason": "prompt_input_exit"})
	require.Zero(t, l.exitCode())
}

// Claude Code has no event for Esc, but its record of the session shows it.
func TestAfterEscapeOnlyANewMessageStartsATurn(t *testing.T) {
	ada, team := adaOn(t, "claude")
	ada = ada.atTerminal()
	ada.prompt()
	send(team.Lead, "ada", "followup", "it waits for the person's prompt")
	l := ada.listen("UserPromptSubmit")
	record := filepath.Join(ada.home, ".claude", "sessions", fmt.Sprintf("%d.json", os.Getpid()))
	require.NoError(t, os.MkdirAll(filepath.Dir(record), 0o755))
	require.NoError(t, os.WriteFile(record, []byte(`{"status": "idle"}`), 0o644))
	team.Member("ada").AwaitPresence("waiting")
	adaIs(t, team, args{"status": "idle", "unread": 1.0})
	send(team.Lead, "ada", "followup", "this is new")
	require.Equal(t, 2, l.exitCode())
}

func TestATurnThatEndsWhileTheServerIsAway(t *testing.T) {
	p := newProject(t)
	team := testbed.Start(t, testbed.SQLite).NewTeam(t, "ada")
	ada := p.session("opencode").with(envOf(team.Member("ada"))...).atTerminal()
	ada.prompt()
	team.Server.Stop(t)
	ada.stop()
	l := ada.listen("Stop")
	team.Server.Restart(t)
	testbed.Until(t, "ada is idle", func() bool { return statusOf(team, "ada") == "idle" })
	send(team.Lead, "ada", "steer", "go")
	require.Zero(t, l.exitCode())
	require.Contains(t, l.said.String(), "a message has come")
}

func TestEscapeInTheTurnThatMadeTheTeam(t *testing.T) {
	lead, user := leading(t, "claude")
	var answers atomic.Int64
	relay := httptest.NewServer(testbed.Relay(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: user.Server.Address()}) },
		ModifyResponse: func(*http.Response) error {
			answers.Add(1)
			return nil
		},
	}))
	t.Cleanup(relay.Close)
	t.Cleanup(relay.CloseClientConnections)
	token, _ := lead.savedToken()
	lead = lead.with("TEAMBOARD_URL="+relay.URL, "TEAMBOARD_TOKEN="+token).atTerminal()
	lead.prompt()
	before := answers.Load()
	l := lead.listen("UserPromptSubmit")
	testbed.Until(t, "the listener has asked who it is", func() bool { return answers.Load() > before })
	lead.calls("team_create", args{"name": user.Team})
	record := filepath.Join(lead.home, ".claude", "sessions", fmt.Sprintf("%d.json", os.Getpid()))
	require.NoError(t, os.MkdirAll(filepath.Dir(record), 0o755))
	require.NoError(t, os.WriteFile(record, []byte(`{"status": "idle"}`), 0o644))
	testbed.Until(t, "Esc shows", func() bool {
		return user.Call("team_status", nil).Find("members", "name", "boss").Str("status") == "idle"
	})
	send(user, "boss", "steer", "go")
	require.Equal(t, 2, l.exitCode())
}
