//go:build unix

package git

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

const checked = "[git]\ncheck = ['./check.sh']\n"

func usual(t *testing.T, check string, members ...string) *crew {
	t.Parallel()
	s := newStage(t, files{"check.sh": "#!/bin/sh\n" + check + "\n", "a": "old\n"}, checked)
	return s.newCrew(testbed.Shared(t, testbed.SQLite), members...)
}

func TestTwoChangesThatFailTogether(t *testing.T) {
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		s := newStage(t, files{"check.sh": "#!/bin/sh\n. ./lib.sh\n. ./use.sh\n", "lib.sh": "old() { :; }\n", "use.sh": ""},
			checked)
		c := s.newCrew(testbed.Shared(t, engine), "ada", "bob")
		rename := c.task(`echo 'new() { :; }' >lib.sh`, args{"review": "user", "owner": "ada"})
		use := c.task(`if grep -q new lib.sh; then echo new; else echo old; fi >use.sh`, args{"review": "user", "owner": "bob"})
		c.runner()

		for _, task := range []string{rename, use} {
			require.True(t, c.await(task, "review").Bool("evidence.check.ok"), "each passes alone")
		}
		require.Contains(t, c.User.Text("task_get", args{"task_id": use, "diff": true}), "+old")
		require.Empty(t, c.history())
		c.User.Call("task_review", args{"task_id": rename, "verdict": "accept"})
		evidence := c.await(rename, "completed").Obj("evidence")
		require.Equal(t, []string{"lib.sh"}, evidence.Strings("files"))
		require.Equal(t, c.user.Git("rev-parse", c.branch()), evidence.Str("commit"))

		c.User.Call("task_review", args{"task_id": use, "verdict": "accept"})
		testbed.Until(t, "it is handed in again", func() bool { return c.get(use).Int("round") == 2 })
		require.Regexp(t, `old: (command )?not found`, c.prompts(use))
		require.Equal(t, []string{"Do t1"}, c.history())

		c.await(use, "review")
		c.User.Call("task_review", args{"task_id": use, "verdict": "accept"})
		c.await(use, "completed")
		require.Equal(t, "new", c.merged("use.sh"))
	})
}

func TestTheThirdFailureFailsTheTaskAndClosingKeepsItsBranch(t *testing.T) {
	c := usual(t, `[ ! -f broken ] || { echo "token: [$TEAMBOARD_TOKEN]"; exit 3; }`, "ada")
	doomed := c.task("echo 1 >broken", nil)
	blocked := c.task("", args{"blocked_by": []string{doomed}})
	other := c.task("echo 1 >fine", args{"subject": "--amend"})
	runner := c.runner()

	failed := c.await(doomed, "failed")
	require.Equal(t, 3, failed.Int("round"))
	require.Equal(t, "token: []\n(exit status 3)", failed.Str("evidence.check.output"))
	require.Equal(t, []string{"fine"}, c.await(other, "completed").Strings("evidence.files"))
	require.Equal(t, "pending", c.get(blocked).Str("status"))
	require.Equal(t, []string{"--amend"}, c.history())

	c.User.Call("team_delete", nil)
	require.Zero(t, runner.wait())
	require.Len(t, c.user.Lines("worktree", "list"), 1)
	require.Equal(t, "1", c.user.Git("show", failed.Str("evidence.branch")+":broken"))
}

func TestASteerAPauseOrATurnStopsTheCheck(t *testing.T) {
	c := usual(t, `[ ! -f slow ] || { echo $$ >"$STAGE/check"; exec sleep 600; }`, "ada")
	// A member that calls itself done is not started for the end of a pause, so the check must not wait for that.
	task := c.task("echo 1 >slow; teamboard call task_update task_id=t1 status=completed; "+
		"teamboard call set_status status=done; exit", nil)
	c.script("ada", `case $prompt in *"make it quick"*) mv slow quick;; esac`)
	c.runner()
	stops := func(cause func()) {
		t.Helper()
		check, err := strconv.Atoi(c.awaitFile("check"))
		require.NoError(t, err)
		require.NoError(t, os.Remove(c.path("check")))
		cause()
		testbed.Until(t, "the check has ended", func() bool { return syscall.Kill(check, 0) != nil })
	}

	stops(func() { c.User.Call("team_update", args{"paused": true}) })
	require.Equal(t, "check", c.get(task).Str("stage"))
	c.User.Call("team_update", args{"paused": false})
	stops(func() { c.User.Call("send_message", args{"to": "ada", "body": "how is it going?"}) })
	stops(func() { c.User.Call("send_message", args{"to": "ada", "mode": "steer", "body": "make it quick"}) })
	require.Equal(t, []string{"quick"}, c.await(task, "completed").Strings("evidence.files"))
}

func TestACommitInsideASubmoduleIsSentBackWithNoCheck(t *testing.T) {
	t.Parallel()
	s := newStage(t, nil, "[git]\n")
	s.user.Git("submodule", "add", gitbed.New(t, files{"code": "code"}).Dir, "lib")
	s.user.Commit(nil)
	c := s.newCrew(testbed.Shared(t, testbed.SQLite), "ada")
	task := c.task("if once edit; then echo 1 >lib/code; git -C lib commit -qam edited; fi", nil)
	c.runner()
	require.Contains(t, c.await(task, "failed").String(), "Put the submodule back")
	require.Empty(t, c.history())
}

func TestACheckThatTakesTooLongFails(t *testing.T) {
	t.Parallel()
	s := newStage(t, files{"check.sh": "#!/bin/sh\n[ ! -f slow ] || sleep 600\n"}, checked+"check_timeout = 2\n")
	c := s.newCrew(testbed.Shared(t, testbed.SQLite), "ada")
	task := c.task("if once slow; then echo 1 >slow; else rm slow; fi", nil)
	c.runner()
	c.await(task, "completed")
	require.Contains(t, c.prompts(task), "check_timeout, 2s")
}

func TestMergingWaitsWhileTheUserHasTheBranchCheckedOut(t *testing.T) {
	c := usual(t, "true", "ada")
	runner := c.runner()
	c.await(c.task("echo 1 >one", nil), "completed")
	c.user.Git("switch", c.branch())
	before := c.user.Fingerprint()

	task := c.task("echo 2 >two", nil)
	runner.await("git switch --detach")
	require.Equal(t, before, c.user.Fingerprint())
	require.Empty(t, c.user.Git("status", "--porcelain"))
	c.user.Git("switch", "main")
	c.await(task, "completed")
}

func TestTheRunnerSaysWhatIsWrongBeforeItStarts(t *testing.T) {
	c := usual(t, "echo red; exit 1")
	c.user.Write(files{"a": "edited"})
	runner := c.runner()
	runner.await("already fails")
	runner.await("will not see your uncommitted edits: a")

	c.home.Write(files{"runner.toml": "[git]\ncheck = ['no-such-check']\n"})
	missing := c.runner()
	require.Equal(t, 1, missing.wait())
	require.Contains(t, missing.output.String(), `there is no program "no-such-check"`)

	c.home.Write(files{"runner.toml": "[git]\n"})
	cmd := c.command("runner", "--config", c.path("runner.toml"), "--data", c.path("data"))
	cmd.Env = append(cmd.Env, "TEAMBOARD_URL="+c.server.URL, "TEAMBOARD_TOKEN="+c.Lead.Token)
	asLead := c.start(cmd)
	require.Equal(t, 1, asLead.wait())
	require.Contains(t, asLead.output.String(), "needs the operator's token")
}

func TestARunnerWithoutGitLeavesTheTeamToOneWithIt(t *testing.T) {
	c := usual(t, "true")
	c.User.Call("team_update", args{"merge_queue": true})
	c.script("ada", `echo "$PWD" >>"$STAGE/started"`)
	c.Add(args{"name": "ada", "agent": "script"})
	withGit := c.home.Read("runner.toml")
	c.home.Write(files{"runner.toml": strings.TrimPrefix(withGit, checked)})
	c.runner().await("msg=serving")

	c.home.Write(files{"runner.toml": withGit})
	c.runner()
	require.Contains(t, c.awaitFile("started"), "/worktrees/")
}

func TestTheNextRunnerRemovesTheWorktreesOfAClosedTeam(t *testing.T) {
	c := usual(t, "true", "ada")
	runner := c.runner()
	c.await(c.task("echo 1 >one", nil), "completed")
	runner.end(syscall.SIGTERM)
	require.Greater(t, len(c.user.Lines("worktree", "list")), 1)
	c.User.Call("team_delete", nil)

	c.newCrew(c.server).runner()
	testbed.Until(t, "only the checkout is left", func() bool { return len(c.user.Lines("worktree", "list")) == 1 })
	require.Equal(t, "1", c.merged("one"))
}
