package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestDoctorPassesAfterSetupAndDisturbsNobody(t *testing.T) {
	eachHarness(t, func(t *testing.T, p project, name string) {
		team := p.join(name)
		steer := send(team.Lead, "ada", "steer", "not for the doctor")
		said := p.run("doctor", "--operator", "--data", team.Server.DataDir)
		for _, check := range []string{"config", "server", "token", "mcp", "round trip"} {
			require.Contains(t, said, "ok    "+check)
		}
		require.Equal(t, name == "codex", strings.Contains(said, "warn"), said)
		require.Equal(t, "queued", stateOf(team, steer))
	})
}

func TestDoctorClearsItsTeamAway(t *testing.T) {
	p := newProject(t)
	server := testbed.Start(t, testbed.SQLite)
	p.run(asOperator(server, "setup", "claude")...)
	require.NotContains(t, p.run(asOperator(server, "doctor")...), "warn")
	require.Empty(t, server.Operator(t).Call("team_list", nil).Pluck("teams", "state"))

	require.Contains(t, p.run("doctor"), "ok    round trip")
	require.Equal(t, []string{"closed"}, server.Operator(t).Call("team_list", nil).Pluck("teams", "state"))
	require.Equal(t, []string{"harness"}, server.Operator(t).Call("token_list", nil).Pluck("tokens", "kind"))

	server.Stop(t)
	require.Regexp(t, `FAIL  server .*\n.*teamboard serve`, p.fail("doctor"))
}

func TestDoctorSaysHowToFixAToken(t *testing.T) {
	p := newProject(t)
	team := p.join("claude")
	require.Regexp(t, `FAIL  token .*\n.*Unset TEAMBOARD_TOKEN`, p.with("TEAMBOARD_TOKEN=wrong").fail("doctor"))
	require.Regexp(t, `FAIL  token .*"adda": check TEAMBOARD_AS`, p.with("TEAMBOARD_AS=adda").fail("doctor"))
	team.Lead.Call("shutdown_request", args{"member_name": "ada"})
	require.Regexp(t, `FAIL  token .*\n.*teamboard setup claude`, p.fail("doctor"))
}

func TestDoctorSaysHowToFixFiles(t *testing.T) {
	p := newProject(t)
	p.join("claude")
	good := filesIn(t, p.dir)
	const servers, hooks = ".mcp.json", ".claude/settings.json"
	for finding, broken := range map[string]map[string]string{
		"does not list teamboard": {servers: "{}"},
		"line 1":                  {servers: "{,}"},
		"which is not there":      {servers: strings.Replace(good[servers], `"command": "`, `"command": "/gone/`, 1)},
		"does not call teamboard": {hooks: "{}"},
		"no hook for Stop":        {hooks: strings.Replace(good[hooks], `"Stop"`, `"Notification"`, 1)},
		"disableAllHooks":         {hooks: strings.Replace(good[hooks], "{", `{"disableAllHooks": true,`, 1)},
	} {
		p.save(broken)
		require.Regexp(t, `FAIL .*`+finding+`.*\n +Fix: `, p.fail("doctor"))
		p.save(good)
	}
	require.Contains(t, p.fail("doctor", "qwen"), "teamboard setup qwen")
}

// codexHooks are teamboard's hooks as Codex's settings name them, those of the first setup first.
var codexHooks = strings.Fields(`session_start:0:0 pre_tool_use:0:0 post_tool_use:0:0 subagent_stop:0:0 stop:0:0
	user_prompt_submit:0:0 permission_request:0:0 interrupt:0:0 session_end:0:0
	user_prompt_submit:0:1 pre_tool_use:0:1 stop:0:1`)

func (p project) trustCodexHooks(count int) {
	var trust string
	for _, hook := range codexHooks[:count] {
		trust += "[hooks.state.'" + p.dir + "/.codex/hooks.json:" + hook + "']\ntrusted_hash = 'sha256:0'\n"
	}
	require.NoError(p.t, os.MkdirAll(filepath.Join(p.home, ".codex"), 0o755))
	require.NoError(p.t, os.WriteFile(filepath.Join(p.home, ".codex/config.toml"), []byte(trust), 0o644))
}

func TestDoctorSeesThatCodexTrustsTheHooks(t *testing.T) {
	p := newProject(t)
	p.join("codex")
	require.Contains(t, p.run("doctor"), "/hooks")
	p.trustCodexHooks(5)
	require.Contains(t, p.run("doctor"), "to trust 7 of the hooks")
	p.trustCodexHooks(len(codexHooks))
	said := p.run("doctor")
	require.Contains(t, said, "ok    hooks")
	require.NotContains(t, said, "trust")
}

func TestDoctorWithOnlyAMembersToken(t *testing.T) {
	p := newProject(t)
	team := p.join("claude")
	steer := send(team.Lead, "ada", "steer", "not for the doctor")
	require.Contains(t, p.run("doctor"), "ok    round trip")
	require.Equal(t, "queued", stateOf(team, steer))
	require.Equal(t, []string{steer}, team.Member("ada").Call("team_status", nil).Pluck("steers", "id"))
	require.Contains(t, p.run("doctor"), "would disturb ada")
}

func TestDoctorsAdviceKeepsTheMember(t *testing.T) {
	p := newProject(t)
	team := p.join("claude")
	p.save(map[string]string{".mcp.json": "{}"})
	advice := regexp.MustCompile("`teamboard (setup [^`]+)`").FindStringSubmatch(p.fail("doctor"))[1]
	require.Contains(t, p.run(asOperator(team.Server, strings.Fields(advice)...)...), "is ada of team")
}
