package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestATeamsLife(t *testing.T) {
	t.Parallel()
	user := as(t, testbed.Start(t, testbed.SQLite).Operator(t))
	require.Contains(t, user.fails("get", "k"), "teamboard team create")
	require.Regexp(t, `^MEMBER +ROLE +TOKEN\ngrace +lead +\S+\nada +member +\S+\n$`,
		user.ok("team", "create", "apollo", "ada", "--lead", "grace", "--prompt", "Ship it", "--stall-after", "1h"))
	bob := user.with("TEAMBOARD_TOKEN=" + user.json("team", "add", "bob", "--skills", "go,sql", "--prompt", "Welcome").Str("token"))
	require.Contains(t, bob.ok("inbox"), "Welcome")
	bob.ok("put", "k", "v")
	require.Equal(t, "v", user.ok("get", "k"))

	user.ok("team", "update", "--write-policy", "lead_only", "--offline-after", "20m")
	require.Contains(t, bob.fails("put", "k", "w"), "forbidden")
	settings := user.json("status").Obj("settings")
	require.Equal(t, []int{3600, 1200}, []int{settings.Int("stall_after"), settings.Int("offline_after")})

	user.ok("team", "remove", "bob")
	require.Contains(t, bob.fails("ls"), "unauthenticated")
	require.Regexp(t, `(?s)^Team apollo is open.\nPrompt: Ship it\n.*grace \(lead\).*bob +removed`, user.ok("status"))

	user.with("TEAMBOARD_TEAM=apollo").ok("team", "create", "gemini")
	require.Contains(t, user.fails("get", "k"), "TEAMBOARD_TEAM")
	require.Contains(t, user.fails("status"), "--team")
	user.ok("team", "close", "apollo")
	require.Regexp(t, `apollo\S* +closed\n`, user.ok("team", "list"))
	require.Equal(t, "gemini", user.json("status").Str("team"))
}

func TestTokens(t *testing.T) {
	team := newTeam(t, "ada")
	user := as(t, team.User)
	ada := user.with("TEAMBOARD_TOKEN=" + user.ok("token", "create", "--member", "ada", "--label", "laptop"))
	require.Equal(t, "ada", ada.json("token", "whoami").Str("member"))
	require.Regexp(t, `member +`+team.Name+` +ada .* laptop\n`, user.ok("token", "list"))
	user.ok("token", "revoke", user.json("token", "list").Find("tokens", "label", "laptop").Str("id"))
	require.Contains(t, ada.fails("ls"), "unauthenticated")

	viewer := user.with("TEAMBOARD_TOKEN=" + user.ok("token", "create", "viewer"))
	viewer.ok("status")
	require.Contains(t, viewer.fails("put", "k", "v"), "forbidden")

	harness := user.with("TEAMBOARD_TOKEN="+user.ok("token", "create", "harness"), "TEAMBOARD_TEAM=")
	harness.ok("team", "create", testbed.UniqueName(), "bob")
	require.Contains(t, harness.fails("put", "k", "v"), "--as")
	harness.ok("put", "k", "v", "--as", "bob")
	require.Equal(t, "v", harness.ok("get", "k", "--as", "lead"))
}

func TestPauseAndResume(t *testing.T) {
	team := newTeam(t, "ada")
	user, ada := as(t, team.User), as(t, team.Member("ada"))
	user.ok("pause")
	require.Contains(t, user.ok("status"), "is paused")
	require.Contains(t, ada.fails("put", "k", "v"), "team_paused")
	user.ok("resume")
	ada.ok("put", "k", "v")
}

func TestStatusShowsWhoWaitsForWhatAndTheStall(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, testbed.Args{"stall_after": 0.05}, "ada")
	team.Lead.Call("set_status", testbed.Args{"status": "idle", "note": "out of ideas"})
	team.Member("ada").Park("safe_wait", testbed.Args{"keys": "schema"})
	testbed.Until(t, "the team stalls", func() bool { return team.User.Call("team_status", nil).Get("stall") != nil })

	status := as(t, team.User).ok("status")
	require.Regexp(t, `\nlead +idle .*out of ideas\nada +starting +waiting \w+ +.*schema`, status)
	require.Regexp(t, `\nStalled: .*ada waits for key schema`, status)
}

func TestStatusSaysHowToReadANoteThatItCut(t *testing.T) {
	team := newTeam(t, "ada")
	user := as(t, team.User)
	note := strings.Repeat("A test failed. ", 40) + "Rerun it."
	team.Member("ada").Call("set_status", testbed.Args{"status": "failed", "note": note})

	status := user.start("status")
	require.NotContains(t, status.exits(0), note)
	require.Contains(t, status.stderr.String(), "teamboard call team_status member=NAME --text")
	require.Contains(t, user.ok("call", "team_status", "member=ada", "--text"), note)
}

func TestAMemberWithAnAgentIsLeftToTheRunner(t *testing.T) {
	added := as(t, newTeam(t).User).start("team", "add", "ada", "--agent", "codex")
	added.exits(0)
	require.Contains(t, added.stderr.String(), "`teamboard runner` starts")
}

func TestCallAndTasks(t *testing.T) {
	team := newTeam(t, "ada")
	lead, ada := as(t, team.Lead), as(t, team.Member("ada"))
	plan := filepath.Join(t.TempDir(), "my plan.json")
	require.NoError(t, os.WriteFile(plan, []byte("\uFEFF[{\"subject\": \"Schema\"},\r\n{\"subject\": \"API\"}]\r\n"), 0o600))
	for _, broken := range []string{`[{"subject": "a"},]`, "```json\n[\n  {\n  \"subject\": \"a\"}]\n```"} {
		require.Contains(t, lead.piping(broken).fails("call", "task_create_batch", "tasks@-"), "tasks is not valid JSON")
	}
	lead.ok("call", "task_create_batch", "tasks@"+plan)
	lead.piping("Tag it.\nPublish it.").ok("call", "task_create", "subject=a=b @ada", "blocked_by=t1", "blocked_by=t2", "description@-", `{"progress_total": 4}`)
	require.Equal(t, "t1", parse(t, ada.ok("call", "task_claim")).Str("task.id"))

	require.Regexp(t, `\nt1 +in_progress +ada +Schema\nt2 +pending +API\nt3 +pending +0/4 +t1,t2 +a=b @ada\n$`, lead.ok("tasks"))
	require.Contains(t, lead.ok("tasks", "t3"), "Description:\n  | Tag it.\n  | Publish it.\n")
	require.Equal(t, []string{"t1"}, ada.json("tasks", "--mine").Pluck("tasks", "id"))
	require.Equal(t, []string{"t2", "t3"}, ada.json("tasks", "--status", "pending").Pluck("tasks", "id"))
	require.Contains(t, lead.ok("status"), "Tasks: 2 pending, 1 in progress")

	require.Contains(t, ada.ok("call", "briefing", "--text"), "Schema")
	require.Regexp(t, `^teamboard: not_found: [^:]`, ada.fails("call", "task_get", "task_id=t9", "--text"))
	require.Contains(t, ada.ok("call"), "\ntask_claim ")
	require.Regexp(t, `\nkey +string, required`, ada.ok("call", "write_blackboard", "--describe"))
}

func TestCompletion(t *testing.T) {
	team := newTeam(t, "ada", "a$(x)")
	user := as(t, team.User)
	user.ok("put", "plan", "v")
	offers := func(sh shell, words ...string) []string {
		lines := strings.Split(strings.TrimSpace(sh.ok(append([]string{"__complete"}, words...)...)), "\n")
		return lines[:len(lines)-1] // the last is a directive to the shell
	}
	require.Equal(t, []string{"ada"}, offers(user, "steer", "a"))
	require.Contains(t, offers(user, "status", "--team", ""), team.Name)
	require.Equal(t, []string{"plan"}, offers(user, "get", ""))
	require.Equal(t, []string{"write_blackboard"}, offers(user, "call", "write_"))
	require.Equal(t, []string{"expected_version="}, offers(user, "call", "write_blackboard", "exp"))

	id := user.json("steer", "ada", "stop").Str("id")
	require.Equal(t, []string{"lead"}, offers(as(t, team.Member("ada")), "send", "l"))
	require.Equal(t, "queued", team.User.Call("message_get", testbed.Args{"id": id}).Str("recipients.0.state"), "Tab delivers nothing")
}

func TestVersion(t *testing.T) {
	user := as(t, newTeam(t).User)
	version := user.json("token", "whoami").Str("version")
	require.NotEmpty(t, version)
	require.Equal(t, version, user.json("version").Str("version"))
	require.Equal(t, "teamboard "+version+"\n", user.ok("--version"))
}
