package api

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// sql runs a script in the engine's own shell. TEAM stands for this crew's name.
func (c crew) sql(script string) string {
	c.lead.t.Helper()
	out, err := c.Server.SQL(c.lead.t, strings.ReplaceAll(script, "TEAM", c.Name))
	require.NoError(c.lead.t, err, out)
	return out
}

func insertKey(team, key string) string {
	return fmt.Sprintf("INSERT INTO board (team, key, value, written_by) VALUES ('%s', '%s', 'v', 'ci');\n", team, key)
}

func TestBoardViewIsAFirstClassWriter(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, step := range []struct {
			statement string
			change    args
		}{
			{"INSERT INTO board (team, key, value, written_by) VALUES ('TEAM', 'ci/status', 'red', 'ci');",
				args{"type": "key.written", "by": "ci", "version": 1, "preview": "red"}},
			{"INSERT INTO board (team, key, value, written_by) VALUES ('TEAM', 'ci/status', 'amber', 'cron');",
				args{"type": "key.written", "by": "cron", "version": 2, "preview": "amber"}},
			{"UPDATE board SET value = 'grün', written_by = 'ada' WHERE team = 'TEAM' AND key = 'ci/status';",
				args{"type": "key.written", "by": "ada", "version": 3, "preview": "grün"}},
			{"DELETE FROM board WHERE team = 'TEAM' AND key = 'ci/status';", args{"type": "key.deleted"}},
		} {
			watch := c.lead.watch("list_blackboard", nil)
			c.sql(step.statement)
			has(t, endsWith(t, "condition", watch).Obj("changes.0"), with(step.change, args{"key": "ci/status"}))
		}
		has(t, c.bob.Call("read_blackboard", args{"key": "ci/status", "version": 2}), args{"value": "amber", "written_by": "cron"})
		require.Greater(t, c.ada.write("ci/status", "blue"), 3)
		require.Equal(t, "ci/status|blue|ada", c.sql("SELECT key, value, written_by FROM board WHERE team = 'TEAM';"))
	})
}

func TestSQLWriteInAMembersNameWakesThatMemberToo(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.write("k", "v")
		watch := c.lead.watch("list_blackboard", nil)
		// This leaves written_by as it was, but is not the lead's own write.
		c.sql("UPDATE board SET value = 'new' WHERE team = 'TEAM' AND key = 'k';")
		has(t, endsWith(t, "condition", watch), args{"changes.0.preview": "new"})
	})
}

func TestRosterViewSettlesAMember(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		task := c.lead.newTask("survey", nil)
		c.ada.claim(task)
		c.ada.Call("reserve_paths", args{"paths": "src"})
		watch := c.bob.watch("team_status", nil)
		sleep := c.lead.Park("safe_wait", nil)
		c.sql("UPDATE roster SET status = 'done', note = 'shipped' WHERE team = 'TEAM' AND member = 'ada';")

		has(t, endsWith(t, "condition", watch).Find("members", "name", "ada"), args{"status": "done", "note": "shipped"})
		has(t, endsWith(t, "steer", sleep), args{"steers.0.source": "subagent-settled"})
		has(t, c.bob.task(task), args{"status": "pending", "owner": nil})
		c.bob.Call("reserve_paths", args{"paths": "src"})
		require.Equal(t, "done|shipped", c.sql("SELECT status, note FROM roster WHERE team = 'TEAM' AND member = 'ada';"))
	})
}

func TestBadSQLWriteAbortsWithAClearMessage(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.write("k", "old")
		before := c.user.cursor()
		const insert = "INSERT INTO board (team, key, value, written_by) VALUES ('TEAM', 'fine', 'v', 'ci'), "
		for statement, names := range map[string]string{
			insert + "('no such', 'k', 'v', 'ci');":                                       `(?i)(unknown|no) (open )?team`,
			insert + "('TEAM', 'k', '" + strings.Repeat("é", mib/2+1) + "', 'ci');":       `1 MiB`,
			insert + "('TEAM', '', 'v', 'ci');":                                           `512 bytes`,
			insert + "('TEAM', 'a/../b', 'v', 'ci');":                                     `\.\.`,
			"UPDATE roster SET status = 'sleepy' WHERE team = 'TEAM' AND member = 'ada';": `idle.*busy`,
		} {
			out, err := c.Server.SQL(t, strings.ReplaceAll(statement, "TEAM", c.Name))
			require.Error(t, err, "%.200s", statement)
			require.Regexp(t, names, out[:min(len(out), 500)])
		}
		require.Equal(t, before, c.user.cursor())
		has(t, c.ada.read("k"), args{"value": "old"})
	})
}

func TestSQLHasTheOperatorsPower(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.Call("team_update", args{"write_policy": "lead_only"})
		c.lead.hold("ada", "stop")
		c.sql("INSERT INTO board (team, key, value, written_by) VALUES ('TEAM', 'k', 'v', 'ada');")
		has(t, c.bob.read("k"), args{"written_by": "ada"})
	})
}

// shell is a second process that stays connected to the database.
type shell struct {
	t      *testing.T
	input  io.WriteCloser
	output *testbed.Output
}

func openShell(t *testing.T, s *testbed.Server) shell {
	t.Helper()
	cmd, output := s.SQLShell(t), &testbed.Output{}
	cmd.Stdout, cmd.Stderr = output, output
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test kills it.
		if t.Failed() {
			t.Log("the shell printed:", output)
		}
	})
	return shell{t, input, output}
}

func (sh shell) send(statements string) {
	sh.t.Helper()
	_, err := io.WriteString(sh.input, statements+"\n")
	require.NoError(sh.t, err)
}

// run returns once the statements have run.
func (sh shell) run(statements string) {
	sh.t.Helper()
	before := strings.Count(sh.output.String(), "ran")
	sh.send(statements + "SELECT 'ran';")
	testbed.Until(sh.t, "the shell has run "+statements, func() bool { return strings.Count(sh.output.String(), "ran") > before })
}

// The commits come in short bursts, and none follows until the watcher has seen them all, so no later
// commit can cover for a lost wake-up. The server is the test's own for the same reason.
func TestNoneOf5000ForeignCommitsIsMissed(t *testing.T) {
	const commits, burst = 5000, 8
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		sh, since, keys := openShell(t, s), c.user.cursor(), numbered("k%d", burst)
		var script strings.Builder
		for _, key := range keys {
			script.WriteString(insertKey(c.Name, key))
		}
		for version := 1; version <= commits/burst; version++ {
			var seen []string
			for sent := false; len(seen) < burst; sent = true {
				watch := c.user.Go("list_blackboard", args{"watch": true, "since": since})
				if !sent {
					sh.send(script.String())
				}
				result := endsWith(t, "condition", watch)
				for _, change := range result.List("changes") {
					require.Equal(t, version, change.Int("version"))
					seen = append(seen, change.Str("key"))
				}
				since = result.Str("cursor")
			}
			require.Equal(t, keys, seen)
		}
	})
}

func TestHeldTransactionWakesAtItsCommit(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		sh, watch := openShell(t, s), c.lead.watch("list_blackboard", nil)

		sh.run("BEGIN;" + insertKey(c.Name, "rolled back") + "ROLLBACK;")
		staysParked(t, watch)

		// A large value spills from SQLite's cache to the WAL, so the file changes long before the commit.
		spill := "INSERT INTO board (team, key, value, written_by) VALUES ('" + c.Name + "', 'held', '" + strings.Repeat("x", mib) + "', 'ci');"
		sh.run("BEGIN;" + spill + spill + spill)
		time.Sleep(time.Second)
		require.False(t, watch.Done())
		require.Empty(t, c.user.keys(), "reads go on meanwhile")
		sh.run("COMMIT;")
		require.Equal(t, []string{"held"}, endsWith(t, "condition", watch).Pluck("changes", "key"))
	})
}

func TestCommitWhileTheServerIsDownIsSeen(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		s.Stop(t)
		c.sql(insertKey(c.Name, "k") + "UPDATE roster SET status = 'failed' WHERE team = 'TEAM' AND member = 'ada';")
		s.Restart(t)
		has(t, hasReason(t, "steer", c.lead.Call("safe_wait", nil)), args{"steers.0.source": "subagent-settled"})
		has(t, hasReason(t, "condition", c.lead.glance("list_blackboard", nil)), args{"changes.0.key": "k"})
	})
}
