//go:build agents && linux

package agents

import (
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

const upCheck = `#!/bin/sh
if [ -f writer.txt ] && [ ! -f writer_test.txt ]; then echo "untested writer, $0" | tr w W; exit 1; fi
echo all green | tr g G
`

func TestUp(t *testing.T) {
	if !chosen("claude", "codex", "opencode") {
		t.Skip("it needs claude, codex and opencode")
	}
	t.Parallel()
	for _, name := range []string{"claude", "codex", "opencode"} {
		need(t, name)
	}
	t.Run("straight through", func(t *testing.T) { testUp(t, false) })
	t.Run("with Ctrl-C", func(t *testing.T) { testUp(t, true) })
}

func testUp(t *testing.T, interrupt bool) {
	t.Parallel()
	lead := cliNamed("claude")
	ada := cliNamed("codex")
	bob := cliNamed("opencode")
	r := newRig(t)
	user := gitbed.Repo{T: t, Dir: r.project}
	user.Commit(gitbed.Files{"check.sh": upCheck})
	before := user.Fingerprint()
	data := filepath.Join(r.home, ".config", "teamboard")
	inWorktree := func(member, file string) string {
		found, _ := filepath.Glob(filepath.Join(data, "worktrees", "*", "add-csv-export", member))
		require.Len(t, found, 1)
		return filepath.Join(found[0], file)
	}
	up := r.spawn(nil, testbed.Binary(t), "up", "Add CSV export", "--agents", "claude,codex,opencode",
		"--check", "./check.sh", "--url", "127.0.0.1:0")

	t.Log("the lead has the goal and the agents, and plans")
	r.model.next(lead).has("Add CSV export", "codex, opencode").call("task_create_batch", args{"tasks": []args{
		{"subject": "Write the writer, wombat"},
		{"subject": "Write the page, numbat", "blocked_by": []string{"#0"}},
	}})
	r.model.next(lead).call("team_add_member", args{"name": "ada", "agent": "codex"})
	first := r.model.next(ada).has("Write the writer, wombat")
	r.model.next(lead).call("team_add_member", args{"name": "bob", "agent": "opencode"})
	r.model.next(lead).call("task_update", args{"task_id": "t2", "owner": "bob"})
	r.model.next(lead).say("Planned.")
	r.model.next(bob).say("Nothing is ready.")

	t.Log("a failed check comes back to its owner, which may edit and run the check unasked")
	first.use(ada.write(inWorktree("ada", "writer.txt"), "writes"))
	r.model.next(ada).call("task_update", args{"task_id": "t1", "status": "completed"})
	r.model.next(ada).say("Done.")
	r.model.next(ada).has("untested Writer").use(ada.write(inWorktree("ada", "writer_test.txt"), "tests"))
	r.model.next(ada).shell("./check.sh")
	r.model.next(ada).has("all Green").call("task_update", args{"task_id": "t1", "status": "completed"})
	r.model.next(ada).say("Mended.")

	t.Log("the dependent task starts on that work, and a steer reaches it")
	r.model.next(bob).has("Write the page, numbat").shell("./check.sh")
	r.model.next(bob).has("all Green")
	require.FileExists(t, inWorktree("bob", "writer_test.txt"))
	url := regexp.MustCompile(`http://[\d.:]+`).FindString(up.output.String())
	r.run(testbed.Binary(t), "steer", "bob", "Keep it short, bilby.", "--operator", "--url", url)
	r.model.nextWith(bob, "Keep it short, bilby.").use(bob.write(inWorktree("bob", "page.txt"), "short"))
	next := r.model.next(bob)

	if interrupt {
		t.Log("after Ctrl-C, the same conversation goes on")
		require.NoError(t, syscall.Kill(-up.pid, syscall.SIGINT))
		select {
		case <-up.exited:
		case <-time.After(patience):
			t.Fatal("Ctrl-C did not end it")
		}
		require.Contains(t, up.output.String(), "Paused. To go on: teamboard up")
		up = r.spawn(nil, testbed.Binary(t), "up")
		next = r.model.next(bob).has("Keep it short, bilby.")
	}
	next.call("task_update", args{"task_id": "t2", "status": "completed"})
	r.model.next(bob).say("Done.")

	r.restUntil(lead, "no task is open").call("team_finish", args{"summary": "CSV export works, quoll."})
	r.restAlways(lead, ada, bob)
	up.wait()
	require.Regexp(t, `(?s)CSV export works, quoll.*check.sh passed.*git merge teamboard/add-csv-export`, up.output.String())
	require.Equal(t, []string{"bob: Write the page, numbat", "ada: Write the writer, wombat"},
		user.Lines("log", "--format=%an: %s", "HEAD..teamboard/add-csv-export"))
	require.Equal(t, []string{"page.txt", "writer.txt", "writer_test.txt"},
		user.Lines("diff", "--name-only", "HEAD", "teamboard/add-csv-export"))
	require.Equal(t, before, user.Fingerprint())
	left, _ := os.ReadDir(filepath.Join(data, "worktrees"))
	require.Empty(t, left)
}

// restUntil ends each turn of a CLI at once, until a request has a text.
func (r *rig) restUntil(c *cli, text string) *request {
	r.t.Helper()
	for {
		req := r.model.next(c)
		if req.contains(text) {
			return req
		}
		req.say("Nothing to do.")
	}
}

// restAlways ends each turn of these CLIs at once, until the test ends.
func (r *rig) restAlways(all ...*cli) {
	for _, c := range all {
		go func() {
			for {
				select {
				case req := <-r.model.requests[c.name]:
					req.say("Nothing to do.")
				case <-r.t.Context().Done():
					return
				}
			}
		}()
	}
}
