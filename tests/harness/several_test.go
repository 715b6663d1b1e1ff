package harness

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestSetupOfAMixedTeam(t *testing.T) {
	p := newProject(t)
	team := testbed.Start(t, testbed.SQLite).NewTeam(t, "ada", "bob", "eve")
	setup := func(words string) []string {
		return asOperator(team.Server, strings.Fields("setup --team "+team.Name+" "+words)...)
	}
	tokens := func() int { return len(team.User.Call("token_list", nil).List("tokens")) }
	before := tokens()
	require.Contains(t, p.fail(setup("claude=lead codex=adda")...), "not_found")
	require.Contains(t, p.fail(setup("claude=ada codex=@Ada")...), "named twice")
	require.Contains(t, p.fail(setup("claude=lead codex")...), "codex=NAME")
	require.Contains(t, p.fail(setup("claude codex --member ada")...), "which harness is which member")
	require.Empty(t, filesIn(t, p.dir))
	require.Empty(t, filesIn(t, p.home))
	require.Equal(t, before, tokens())

	said := p.run(setup("claude=lead codex=ada,bob gemini=eve")...)
	require.Contains(t, said, "Codex is ada of team")
	require.Contains(t, said, "Its next terminal is bob")
	for harness, member := range map[string]string{"claude": "lead", "codex": "ada", "gemini": "eve"} {
		require.Contains(t, p.session(harness).send("SessionStart", nil).Str("systemMessage"), "is "+member+" of")
	}
	require.NotContains(t, p.run(setup("claude gemini --member lead --member eve")...), "Wrote")
	require.Equal(t, before+4, tokens())

	p.run(asOperator(team.Server, "setup", "claude", "codex", "gemini", "--remove")...)
	require.Empty(t, filesIn(t, p.dir))
	require.Equal(t, before, tokens())
}

func TestRemoveGivesBackTheSameBytes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ harness, file, content string }{
		"an empty list":    {"claude", ".claude/settings.json", `{"permissions": {"allow": [], "deny": [ ]}, "hooks": {}}`},
		"its own approval": {"claude", ".claude/settings.json", `{"permissions": {"allow": ["mcp__teamboard"]}}`},
		"no servers":       {"claude", ".mcp.json", "{\n  \"mcpServers\": {}\n}\n"},
		"no settings":      {"gemini", ".gemini/settings.json", "{}"},
		"an empty file":    {"qwen", ".qwen/settings.json", ""},
		"no final newline": {"codex", ".codex/config.toml", `model = "m"`},
		"its own switch":   {"codex", ".codex/config.toml", "[features]\ndaemon_auto_start = false\n\n[mcp_servers]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			files := map[string]string{c.file: c.content}
			p.save(files)
			p.run("setup", c.harness, "--no-token")
			p.run("setup", c.harness, "--no-token")
			p.run("setup", c.harness, "--remove")
			require.Equal(t, files, filesIn(t, p.dir))
		})
	}
}

func TestRemoveKeepsWhatTheUserHasChangedSince(t *testing.T) {
	p := newProject(t)
	p.save(map[string]string{".mcp.json": `{"mcpServers": {}}`})
	p.run("setup", "claude", "--no-token")
	p.save(map[string]string{".mcp.json": strings.Replace(filesIn(t, p.dir)[".mcp.json"], "{", `{"mine": 1,`, 1)})
	p.run("setup", "claude", "--remove")
	require.Equal(t, map[string]string{".mcp.json": `{"mine": 1}`}, filesIn(t, p.dir))
}

func TestWhatTheFirstSetupWroteIsBroughtUpToDate(t *testing.T) {
	p := newProject(t)
	team := p.join("claude")
	current := filesIn(t, p.dir)
	token, _ := p.savedToken()
	var events []string
	for _, event := range strings.Fields("SessionStart PreToolUse PostToolUse PostToolUseFailure SubagentStop Stop") {
		events = append(events, `"`+event+`": [{"hooks": [{"type": "command", "command": "teamboard hook claude"}]}]`)
	}
	p.save(map[string]string{".claude/settings.json": `{"hooks": {` + strings.Join(events, ",") + `}}`})

	require.Regexp(t, `warn  hooks .*earlier setup.*\n.*teamboard setup claude`, p.run("doctor"))
	require.Contains(t, p.run("setup", "claude"), "is ada of team "+team.Name)
	kept, _ := p.savedToken()
	require.Equal(t, token, kept)
	updated := p.settings(".claude/settings.json")
	p.save(current)
	require.Equal(t, p.settings(".claude/settings.json"), updated)
}

func TestCodexPassesOnTheNetworksSettings(t *testing.T) {
	p := newProject(t)
	p.run("setup", "codex", "--no-token")
	passed := p.settings(".codex/config.toml").Strings("mcp_servers.teamboard.env_vars")
	require.Subset(t, passed, []string{"HTTPS_PROXY", "NO_PROXY"})
}
