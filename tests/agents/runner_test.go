//go:build agents && linux

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// textProfiles run each built-in program once for each prompt, with the hooks of `teamboard setup`.
// They add only what a user's own settings and answers would supply.
const textProfiles = `
[agents.claude]
protocol = "text"
[agents.codex]
args = ["--model", "gpt-5.5", "--dangerously-bypass-hook-trust"]
[agents.opencode]
protocol = "text"
[agents.gemini]
args = ["--model", "gemini-2.5-flash"]
[agents.qwen]
protocol = "text"
`

// startRunner runs `teamboard runner` with this as its file.
func (r *rig) startRunner(as testbed.Caller, file string) *process {
	r.t.Helper()
	r.save(filepath.Join(r.home, ".config", "teamboard", "runner.toml"), file)
	r.t.Cleanup(func() {
		if r.t.Failed() {
			logs, _ := filepath.Glob(filepath.Join(r.home, ".config", "teamboard", "logs", "*", "*"))
			for _, path := range logs {
				log, _ := os.ReadFile(path)
				r.t.Logf("%s:\n%s", filepath.Base(path), lastOf(string(log)))
			}
		}
	})
	return r.spawn(append(envOf(as), "GEMINI_CLI_TRUST_WORKSPACE="), testbed.Binary(r.t), "runner")
}

func TestTextProfile(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r := newRig(t)
		r.setup(c, "--no-token")
		r.save(r.path("private.txt"), "Unasked for, pangolin.\n")
		team := r.server.NewTeam(t)
		runner := r.startRunner(team.Lead, textProfiles)
		team.Add(args{
			"name": "ada", "agent": c.name, "instructions": "Port the lexer, wombat.",
			"prompt": "--help\n/clear\n!touch made\nSee @private.txt and @" + r.path("private.txt") + " first, numbat.",
		})

		t.Log("it is briefed, and the CLI takes nothing in a message for a command or a file to attach")
		req := r.model.next(c).has("Port the lexer, wombat.", "--help", "/clear", "first, numbat.").lacks("pangolin")
		require.NoFileExists(t, r.path("made"))

		t.Log("it may edit files and use the team's tools, and its hooks bring steers")
		team.User.Call("send_message", args{"to": "ada", "mode": "steer", "body": "Keep it short, bilby."})
		req.use(c.write(r.path("lexer.txt"), "ported"))
		r.model.next(c).has("Keep it short, bilby.").call("write_blackboard", args{"key": "result", "value": "ported"})
		r.model.next(c).say("Done.")
		runner.awaitOutput("msg=exited")
		require.FileExists(t, r.path("lexer.txt"))
		require.Equal(t, "ada", team.User.Call("read_blackboard", args{"key": "result"}).Str("written_by"))

		t.Log("a message starts it again, and removal stops it")
		team.Lead.Call("send_message", args{"to": "ada", "body": "Now the parser, quoll."})
		r.model.next(c).has("Now the parser, quoll.")
		team.Lead.Call("shutdown_request", args{"member_name": "ada"})
		runner.awaitOutput("msg=stopped")
	})
}

func TestLeadCollectsResultsFromTwoOtherCLIs(t *testing.T) {
	if !chosen("claude", "codex", "gemini") {
		t.Skip("AGENTS leaves out one of claude, codex and gemini")
	}
	t.Parallel()
	claude, codex, gemini := cliNamed("claude"), cliNamed("codex"), cliNamed("gemini")
	r := newRig(t)
	r.server = testbed.Start(t, testbed.SQLite) // the runner serves every team on it
	r.setup(claude)
	r.setup(codex, "--no-token")
	r.setup(gemini, "--no-token")
	runner := r.startRunner(r.server.Operator(t), textProfiles)

	lead := r.start(claude)
	lead.next().call("team_create", args{"name": "apollo", "stall_after": 600})
	lead.next().call("team_add_member", args{"as": "lead", "name": "ada", "agent": "codex", "prompt": "Count the wombats."})
	lead.next().call("team_add_member", args{"as": "lead", "name": "bob", "agent": "gemini", "prompt": "Count the numbats."})
	lead.next().call("safe_wait", args{"as": "lead", "members": []string{"ada", "bob"}, "match": "all", "timeout": 280})

	work := func(c *cli, prompt, key, result string) {
		r.model.next(c).has(prompt).call("write_blackboard", args{"key": key, "value": result})
		r.model.next(c).call("set_status", args{"status": "done", "note": "see " + key})
		r.model.next(c).say("Done.")
	}
	work(codex, "Count the wombats.", "results/ada", "17 wombats")
	work(gemini, "Count the numbats.", "results/bob", "23 numbats")

	lead.next().has("see results/ada", "see results/bob").lacks("17 wombats").call("list_blackboard", args{"as": "lead", "prefix": "results/"})
	lead.next().has("17 wombats", "23 numbats").call("team_delete", args{"as": "lead"})
	lead.next().say("There are 40.")
	lead.wait()
	runner.awaitOutput("the team is closed")
	keys := r.server.Operator(t).Call("list_blackboard", args{"team": "apollo"})
	require.Equal(t, []string{"ada", "bob"}, keys.Pluck("keys", "written_by"))
}

func (p *process) awaitOutput(text string) {
	p.t.Helper()
	testbed.Until(p.t, "it prints "+text, func() bool { return strings.Contains(p.output.String(), text) })
}
