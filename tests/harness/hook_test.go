package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// session sends the hook the events of one agent.
type session struct {
	project
	harness, id, subagent string
	flags                 []string
}

func (p project) session(harness string) session {
	return session{project: p.with("TEAMBOARD_HOOK_WAIT=0"), harness: harness, id: "s1"}
}

func (s session) with(env ...string) session {
	s.project = s.project.with(env...)
	return s
}

func (s session) sub(id string) session {
	s.subagent = id
	return s
}

// hook prepares the hook for one event.
func (s session) hook(event string, more args) *exec.Cmd {
	input := args{"hook_event_name": event, "session_id": s.id, "agent_id": s.subagent, "cwd": s.dir}
	maps.Copy(input, more)
	text, err := json.Marshal(input)
	require.NoError(s.t, err)
	cmd := s.command(append([]string{"hook", s.harness}, s.flags...)...)
	cmd.Stdin = bytes.NewReader(text)
	return cmd
}

// begin starts the hook, and returns a function that waits for its reply.
func (s session) begin(event string, more args) func() testbed.JSON {
	var out bytes.Buffer
	cmd := s.hook(event, more)
	cmd.Stdout = &out
	cmd.Stderr = s.t.Output()
	require.NoError(s.t, cmd.Start())
	return func() (reply testbed.JSON) {
		require.NoError(s.t, cmd.Wait())
		if out.Len() > 0 {
			require.NoError(s.t, json.Unmarshal(out.Bytes(), &reply))
		}
		return reply
	}
}

// added returns the text that the hook adds for the model.
func (s session) added(event string, more args) string {
	reply := s.begin(event, more)()
	if reply != nil {
		require.Equal(s.t, event, reply.Str("hookSpecificOutput.hookEventName"))
	}
	return reply.Str("hookSpecificOutput.additionalContext")
}

func (s session) reason(reply testbed.JSON) string {
	if reply != nil {
		require.Equal(s.t, "block", reply.Str("decision"))
	}
	return reply.Str("reason")
}

func tool(name string, input any) args { return args{"tool_name": name, "tool_input": input} }

func (s session) afterShell() string {
	return s.added("PostToolUse", tool("Bash", args{"command": "ls"}))
}

func (s session) denial(name string, input any) string {
	return s.reason(s.begin("PreToolUse", tool(name, input))())
}

func (s session) stop() string { return s.reason(s.begin("Stop", nil)()) }

// calls shows the hook a successful call of one of teamboard's tools.
func (s session) calls(name string, input args) {
	require.Empty(s.t, s.denial("mcp__teamboard__"+name, input))
	s.added("PostToolUse", tool("mcp__teamboard__"+name, input))
}

func send(from testbed.Caller, to, mode, body string) (id string) {
	return from.Call("send_message", args{"to": to, "mode": mode, "body": body}).Str("id")
}

func stateOf(team *testbed.Team, id string) string {
	return team.User.Call("message_get", args{"id": id}).Str("recipients.0.state")
}

func statusOf(team *testbed.Team, member string) string {
	return team.User.Call("team_status", nil).Find("members", "name", member).Str("status")
}

func adaOn(t *testing.T, harness string) (session, *testbed.Team) {
	p := newProject(t)
	team := p.join(harness)
	return p.session(harness), team
}

func TestBriefsAtStartAndAfterCompaction(t *testing.T) {
	ada, team := adaOn(t, "claude")
	team.Lead.Call("team_update", args{"prompt": "Ship the parser."})
	require.Contains(t, ada.added("SessionStart", args{"source": "startup"}), "Ship the parser.")
	require.Contains(t, ada.added("SessionStart", args{"source": "compact"}), "Ship the parser.")

	started := ada.with(append(envOf(team.Member("ada")), "TEAMBOARD_RUNNER=1")...)
	require.Empty(t, started.added("SessionStart", args{"source": "startup"}), "the runner's prompt is the briefing")
	require.Contains(t, started.added("SessionStart", args{"source": "compact"}), "Ship the parser.")
}

func TestGeminiIsBriefedOncePerSummary(t *testing.T) {
	ada, team := adaOn(t, "gemini")
	team.Lead.Call("team_update", args{"prompt": "Ship the parser."})
	afterRequest := func(first string) string {
		require.Empty(t, ada.added("BeforeModel", args{"llm_request": args{"messages": []args{{"role": "user", "content": first}}}}))
		return ada.added("AfterTool", tool("read_file", nil))
	}
	require.Empty(t, afterRequest("Do your work."))
	require.Contains(t, afterRequest("<state_snapshot>1</state_snapshot>"), "Ship the parser.")
	require.Empty(t, afterRequest("<state_snapshot>1</state_snapshot>"))
	require.Contains(t, afterRequest("<state_snapshot>2</state_snapshot>"), "Ship the parser.")
}

func TestHandsOverSteersOnceAfterATool(t *testing.T) {
	ada, team := adaOn(t, "claude")
	require.Empty(t, ada.afterShell())
	followup := send(team.Lead, "ada", "followup", "later")
	send(team.Lead, "bob", "steer", "for another")
	steer := send(team.Member("bob"), "ada", "steer", "use the new lexer")

	said := ada.afterShell()
	require.Regexp(t, `(?s)bob.*use the new lexer`, said)
	require.Contains(t, said, steer)
	require.NotContains(t, said, "for another")
	require.Equal(t, "delivered", stateOf(team, steer))
	require.Equal(t, "queued", stateOf(team, followup))
	require.Empty(t, ada.afterShell())
}

func TestSteersThatDoNotFitComeWithTheNextTool(t *testing.T) {
	ada, team := adaOn(t, "claude")
	var last string
	for range 4 {
		last = send(team.Lead, "ada", "steer", strings.Repeat("x", 3000))
	}
	require.Less(t, len(ada.afterShell()), 10000)
	require.Equal(t, "queued", stateOf(team, last))
	ada.afterShell()
	require.Equal(t, "delivered", stateOf(team, last))
}

func TestKeepsASteerWhereGeminiWouldDropIt(t *testing.T) {
	ada, team := adaOn(t, "gemini")
	steer := send(team.Lead, "ada", "steer", "stop")
	require.Empty(t, ada.added("AfterTool", args{"tool_name": "mcp_jobs_wait", "tool_response": args{"error": args{"message": "failed"}}}))
	require.Equal(t, "queued", stateOf(team, steer))
}

func TestHoldDeniesOtherToolsUntilAcked(t *testing.T) {
	ada, team := adaOn(t, "claude")
	hold := team.User.Call("send_message", args{"to": "ada", "hold": true, "body": "touch nothing"}).Str("id")

	require.NotContains(t, ada.sub("helper").denial("Bash", nil), "touch nothing")
	require.NotEmpty(t, ada.sub("helper").denial("Bash", nil))
	require.Equal(t, "queued", stateOf(team, hold), "a subagent is stopped, but the hold is for its parent")

	require.Contains(t, ada.denial("Bash", nil), "touch nothing")
	require.Contains(t, ada.denial("mcp__teamboardx__read", "not an object"), hold)
	require.Contains(t, ada.denial("Write", args{"file_path": strings.Repeat("long/", 1000)}), hold)
	require.Empty(t, ada.denial("mcp__teamboard__ack_messages", nil))
	team.Member("ada").Call("ack_messages", args{"ids": []string{hold}})
	require.Empty(t, ada.denial("Bash", nil))
}

func TestPauseDeniesToolsAndLetsTheTurnEnd(t *testing.T) {
	ada, team := adaOn(t, "claude")
	followup := send(team.Lead, "ada", "followup", "later")
	team.User.Call("team_update", args{"paused": true})
	require.Contains(t, ada.denial("Bash", nil), "paused")
	require.Empty(t, ada.denial("mcp__teamboard__team_status", nil))
	require.Empty(t, ada.stop())
	require.Equal(t, "queued", stateOf(team, followup))

	waiting := ada.with("TEAMBOARD_HOOK_WAIT=").begin("Stop", nil)
	team.Member("ada").AwaitPresence("waiting")
	team.User.Call("team_update", args{"paused": false})
	require.NotEmpty(t, ada.reason(waiting()))
	require.Empty(t, ada.denial("Bash", nil))
}

func TestDeniesEditsToAnothersPaths(t *testing.T) {
	ada, team := adaOn(t, "claude")
	team.Member("bob").Call("reserve_paths", args{"paths": []string{"src", filepath.Join(ada.dir, "go.mod")}, "note": "moving it"})
	team.Member("ada").Call("reserve_paths", args{"paths": []string{"docs"}})
	require.NoError(t, os.Mkdir(filepath.Join(ada.dir, "src"), 0o755))
	require.NoError(t, os.Symlink("src", filepath.Join(ada.dir, "link")))

	for name, input := range map[string]args{
		"Write":        {"file_path": filepath.Join(ada.dir, "src/a.go")},
		"Edit":         {"file_path": "docs/../go.mod"},
		"replace":      {"file_path": "link/new/a.go"},
		"edit":         {"filePath": "src/a.go"},
		"NotebookEdit": {"notebook_path": "src/a.ipynb"},
		"apply_patch":  {"command": "*** Begin Patch\r\n*** Update File: a.go\r\n*** Move to: src/a.go\r\n*** End Patch"},
		"Bash":         {"command": "apply_patch <<'E'\n*** Begin Patch\n*** Delete File: go.mod\n*** End Patch\nE"},
	} {
		require.Regexp(t, `bob.*moving it`, ada.denial(name, input), name)
	}
	inSrc := args{"cwd": filepath.Join(ada.dir, "src"), "tool_name": "Write", "tool_input": args{"file_path": "a.go"}}
	require.Contains(t, ada.reason(ada.begin("PreToolUse", inSrc)()), "bob")

	require.Empty(t, ada.denial("Read", args{"file_path": "src/a.go"}))
	require.Empty(t, ada.denial("Write", args{"file_path": "src2/a.go"}))
	require.Empty(t, ada.denial("Write", args{"file_path": "docs/a.md"}))
	require.Empty(t, ada.denial("Write", args{"file_path": "../src/a.go"}))
}

func TestEndOfTurn(t *testing.T) {
	ada, team := adaOn(t, "claude")
	task := team.Lead.Call("task_create", args{"subject": "Port the lexer"}).Str("task.id")
	team.Member("ada").Call("task_claim", args{"task_id": task})
	followup := send(team.Lead, "ada", "followup", "see to the docs")

	require.Contains(t, ada.stop(), "see to the docs")
	require.Equal(t, "delivered", stateOf(team, followup))
	require.Contains(t, ada.stop(), "Port the lexer")
	require.Equal(t, "busy", statusOf(team, "ada"))

	waiting := ada.with("TEAMBOARD_HOOK_WAIT=").begin("Stop", nil)
	team.Member("ada").AwaitPresence("waiting")
	require.Equal(t, "idle", statusOf(team, "ada"))
	send(team.Lead, "ada", "followup", "one more thing")
	require.Contains(t, ada.reason(waiting()), "one more thing")
	require.Equal(t, "busy", statusOf(team, "ada"))

	require.Empty(t, ada.with("TEAMBOARD_HOOK_WAIT=0.05").stop())
	require.Equal(t, "idle", statusOf(team, "ada"))
	require.Empty(t, ada.denial("Bash", nil))
	require.Equal(t, "busy", statusOf(team, "ada"), "its user has given it more to do")

	team.Member("ada").Call("set_status", args{"status": "done"})
	ada.stop()
	require.Equal(t, "done", statusOf(team, "ada"))
}

func TestKeepsMessagesPastTheHarnessesLimitOnTurns(t *testing.T) {
	ada, team := adaOn(t, "claude")
	stopAgain := func() string { return ada.reason(ada.begin("Stop", args{"stop_hook_active": true})()) }
	for range 8 {
		send(team.Lead, "ada", "followup", "go on")
		require.NotEmpty(t, stopAgain())
	}
	late := send(team.Lead, "ada", "followup", "one too many")
	require.Empty(t, stopAgain())
	require.Equal(t, "queued", stateOf(team, late))
	ada.afterShell()
	require.Contains(t, stopAgain(), "one too many")
}

func TestWaitOutlastsARestartAndEndsWithTheTeam(t *testing.T) {
	p := newProject(t)
	team := testbed.Start(t, testbed.SQLite).NewTeam(t, "ada")
	ada := p.session("claude").with(append(envOf(team.Member("ada")), "TEAMBOARD_HOOK_WAIT=")...)
	waiting := ada.begin("Stop", nil)
	team.Member("ada").AwaitPresence("waiting")
	team.Server.Restart(t)
	send(team.Lead, "ada", "steer", "still there?")
	require.Contains(t, ada.reason(waiting()), "still there?")

	waiting = ada.begin("Stop", nil)
	team.Member("ada").AwaitPresence("waiting")
	team.Lead.Call("team_delete", nil)
	require.Empty(t, waiting())
	require.Empty(t, ada.added("SessionStart", nil))
}

func TestWhichTokenTheHookUses(t *testing.T) {
	ada, team := adaOn(t, "claude")
	ada.run(asOperator(team.Server, "setup", "claude", "--team", team.Name, "--member", "bob")...)
	for _, member := range []string{"ada", "bob", "lead"} {
		send(team.User, member, "steer", "for "+member)
	}
	require.Empty(t, ada.with("TEAMBOARD_RUNNER=1").afterShell(), "the runner's agents never borrow a saved token")
	require.Empty(t, ada.with("TEAMBOARD_URL="+strings.Replace(team.Server.URL, "127.0.0.1", "localhost", 1)).afterShell(), "a token goes only to its own address")
	require.Contains(t, ada.afterShell(), "for bob")
	require.Contains(t, ada.with("TEAMBOARD_AS=@Ada").afterShell(), "for ada")

	underRunner := ada.with(append(envOf(team.Lead), "TEAMBOARD_RUNNER=1", "TEAMBOARD_HOOK_WAIT=")...)
	require.Contains(t, underRunner.afterShell(), "for lead")
	require.Empty(t, underRunner.stop(), "it does not wait")
	require.Equal(t, "idle", statusOf(team, "lead"))
}

// leading is a project with a harness token, whose agent has made a team with ada and bob.
func leading(t *testing.T, harness string) (s session, user testbed.Caller) {
	p := newProject(t)
	server := testbed.Shared(t, testbed.SQLite)
	p.run(asOperator(server, "setup", harness)...)
	token, _ := p.savedToken()
	user = server.Operator(t)
	user.Team = testbed.UniqueName()
	server.Caller(t, token).Call("team_create", args{"name": user.Team, "lead": "boss", "members": []args{{"name": "ada"}, {"name": "bob"}}})
	return p.session(harness), user
}

func TestTellsSubagentsFromTheirLead(t *testing.T) {
	lead, user := leading(t, "claude")
	ada, stranger := lead.sub("a1"), lead.sub("a2")
	steerAll := func() {
		for _, member := range []string{"boss", "ada", "bob"} {
			send(user, member, "steer", "for "+member)
		}
	}
	steerAll()
	require.Empty(t, lead.added("SessionStart", nil), "it has yet to say who it is")
	require.Empty(t, lead.afterShell())
	require.Empty(t, lead.with("TEAMBOARD_HOOK_WAIT=").stop())

	lead.calls("team_create", args{"name": user.Team})
	require.Empty(t, ada.with("TEAMBOARD_AS=lead").afterShell())
	ada.calls("briefing", args{"as": "adda"})
	ada.calls("briefing", args{"as": "ada"})
	lead.calls("read_blackboard", args{"as": "bob"})
	stranger.calls("briefing", args{"as": "boss"})
	steerAll()

	require.Empty(t, stranger.afterShell())
	require.Equal(t, 1, strings.Count(ada.afterShell(), "for ada"))
	said := lead.afterShell()
	require.Contains(t, said, "for boss")
	require.NotContains(t, said, "for bob")
	require.Contains(t, lead.added("SessionStart", args{"source": "compact"}), user.Team)
	require.Empty(t, lead.added("SessionStart", args{"session_id": "another"}))

	user.Call("send_message", args{"to": "ada", "hold": true, "body": "wait"})
	require.NotEmpty(t, ada.denial("Bash", nil))
	require.Empty(t, lead.denial("Bash", nil))

	send(user, "ada", "followup", "before you go")
	ada = ada.with("TEAMBOARD_HOOK_WAIT=")
	require.Contains(t, ada.reason(ada.begin("SubagentStop", nil)()), "before you go")
	require.Empty(t, ada.begin("SubagentStop", nil)(), "its lead is not kept waiting")
}

func TestSaysNothingWhereSubagentsLookLikeTheLead(t *testing.T) {
	agent, user := leading(t, "gemini")
	send(user, "lead", "steer", "for the lead")
	call := tool("mcp_teamboard_team_status", args{"as": "lead"})
	require.Empty(t, agent.begin("BeforeTool", call)())
	require.Empty(t, agent.added("AfterTool", call))
}

func TestSendsTheServerNothingOfATool(t *testing.T) {
	ada, team := adaOn(t, "claude")
	server, err := url.Parse(team.Server.URL)
	require.NoError(t, err)
	var sent testbed.Output
	tap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(io.TeeReader(r.Body, &sent))
		testbed.Relay(httputil.NewSingleHostReverseProxy(server)).ServeHTTP(w, r)
	}))
	defer tap.Close()
	ada = ada.with("TEAMBOARD_URL="+tap.URL, "TEAMBOARD_TOKEN="+team.Member("ada").Token)

	event := args{"tool_name": "Write", "tool_input": args{"file_path": "a.go", "content": "private"}, "tool_response": "private"}
	ada.begin("PreToolUse", event)()
	ada.begin("PostToolUse", event)()
	require.Contains(t, sent.String(), "a.go")
	require.NotContains(t, sent.String(), "private")
}

func TestItsOwnFailureNeverBlocks(t *testing.T) {
	p := newProject(t)
	agent := p.session("claude")
	server := testbed.Start(t, testbed.SQLite)
	quiet := func(s session) {
		for _, event := range []string{"SessionStart", "PreToolUse", "PostToolUse", "Stop", "Unheard"} {
			require.Empty(t, s.with("TEAMBOARD_HOOK_WAIT=").begin(event, tool("Bash", nil))(), event)
		}
	}
	quiet(agent)
	agent = agent.with("TEAMBOARD_URL=" + server.URL)
	quiet(agent.with("TEAMBOARD_TOKEN=wrong"))
	quiet(agent.with("TEAMBOARD_TOKEN=" + server.Operator(t).Token))
	agent = agent.with(envOf(server.NewTeam(t).Lead)...)
	server.Stop(t)
	quiet(agent)

	mute := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer mute.Close()
	require.Empty(t, agent.with("TEAMBOARD_URL="+mute.URL).denial("Bash", nil))

	for _, input := range []string{"", "not JSON", "[]", `{"hook_event_name": 1}`} {
		cmd := p.command("hook", "claude")
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		require.NoError(t, err)
		require.Empty(t, out)
	}
	p.fail("hook", "--no-such-flag") // with 1: it is 2 that denies a tool
}

func TestASubagentIsNotBusyWithItsParentsWork(t *testing.T) {
	lead, user := leading(t, "claude")
	ada := lead.sub("a1")
	ada.calls("briefing", args{"as": "ada", "team": user.Team})
	ada.send("SubagentStop", args{"background_tasks": []args{{"id": "a2", "type": "subagent", "status": "running"}}})
	require.Equal(t, "idle", user.Call("team_status", nil).Find("members", "name", "ada").Str("status"))
}

func TestTheLoopBrakeHoldsAtTheEndOfATurn(t *testing.T) {
	ada, team := adaOn(t, "codex")
	team.User.Call("team_update", args{"loop_brake": true})
	for range 20 {
		send(team.Member("bob"), "ada", "followup", "Thanks!")
	}
	require.Empty(t, ada.stop())
}
