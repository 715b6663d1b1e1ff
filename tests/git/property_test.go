//go:build unix

package git

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

var (
	seed   = flag.Uint64("seed", 1, "chooses the tasks and the kills")
	engine = flag.String("engine", string(testbed.SQLite), "the database of the property test")
)

const (
	taskCount   = 60
	memberCount = 8
)

// The check fails on broken work, on conflict markers, and on a task whose blockers are missing.
const propertyCheck = `#!/bin/sh
! grep -r -e BROKEN -e '^[<=>]' work lists || exit 1
for needed in $(cat work/*); do [ -f "work/$needed" ] || exit 2; done
`

// plan is what one task does, and what goes wrong with it.
type plan struct {
	id       string
	blockers []string
	list     string // a file that it shares with other tasks, or ""
	broken   bool   // at first
	doomed   bool   // broken every time
	killed   bool   // its agent, once, half way
	rejected bool   // once
}

func newPlans(random *rand.Rand) []plan {
	var plans []plan
	chance := func(percent int) bool { return random.IntN(100) < percent }
	for i := range taskCount {
		p := plan{id: fmt.Sprint("t", i+1), broken: chance(15), doomed: i%25 == 10, killed: chance(10), rejected: chance(12)}
		for _, earlier := range plans[max(0, i-20):] {
			if chance(7) && !earlier.doomed {
				p.blockers = append(p.blockers, earlier.id)
			}
		}
		if chance(35) {
			p.list = fmt.Sprint("lists/", random.IntN(4))
		}
		plans = append(plans, p)
	}
	return plans
}

// script can be run any number of times, from any state that an earlier run has left.
func (p plan) script() string {
	blockers := strings.Join(p.blockers, " ")
	lines := []string{
		fmt.Sprintf(`for b in %s; do [ -f work/$b ] || echo "$name lacks $b" >>"$STAGE/wrongs"; done`, blockers),
		fmt.Sprintf(`echo %s >work/$name`, blockers),
	}
	if p.killed {
		lines = append(lines, `if [ ! -d "$STAGE/once/$name-kill" ]; then echo >half/$name; once kill; kill -9 $$; fi`)
	}
	if p.list != "" { // each task adds its line at the end, so two that start together conflict
		lines = append(lines, fmt.Sprintf(`kept=$(grep -v -e '^[<=>]' -e "^$name\$" %[1]s); printf '%%s\n' $kept $name >%[1]s`,
			p.list))
	}
	if p.doomed {
		lines = append(lines, `echo BROKEN >work/$name`)
	} else if p.broken {
		lines = append(lines, `if once break; then echo BROKEN >work/$name; fi`)
	}
	return strings.Join(lines, "\n")
}

func TestTheBranchHasOnlyCheckedWorkWhateverGoesWrong(t *testing.T) {
	t.Parallel()
	t.Logf("-seed=%d -engine=%s", *seed, *engine)
	random := rand.New(rand.NewPCG(*seed, 0))
	content := files{"check.sh": propertyCheck, "notes": "old\n", "work/start": "", "half/.keep": ""}
	for i := range 4 {
		content[fmt.Sprint("lists/", i)] = "start\n"
	}
	s := newStage(t, content, "max_agents = 8\nlease = 3\n"+checked)
	s.user.Dirty("notes")
	before := s.user.Fingerprint()
	c := s.newCrew(testbed.Start(t, testbed.Engine(*engine)))
	for i := range memberCount {
		c.Add(args{"name": fmt.Sprint("m", i), "agent": "script"})
	}
	plans := newPlans(random)
	for _, p := range plans {
		more := args{"blocked_by": append([]string{}, p.blockers...)}
		if p.rejected {
			more["review"] = "user"
		}
		c.task(p.script(), more)
	}

	runner := c.runner()
	kills := 0
	settled := 0
	for settled < taskCount {
		settledBefore := settled
		testbed.Until(t, fmt.Sprintf("more than %d tasks are settled", settled), func() bool {
			settled = c.lead(plans)
			return settled > settledBefore
		})
		if settled < 9*(kills+1) || settled == taskCount {
			continue
		}
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond) // so that the kill may fall on any step
		kills++
		if kills%3 != 1 {
			c.server.Kill(t)
		}
		if kills%3 != 2 {
			runner.end(syscall.SIGKILL)
			runner = c.runner()
		}
		if kills%3 != 1 {
			c.server.Restart(t)
		}
	}
	c.User.Call("team_delete", nil)
	require.Zero(t, runner.wait())

	require.GreaterOrEqual(t, kills, 4)
	require.NoFileExists(t, s.path("wrongs"), "a task started without its blockers' work")
	c.requireEveryKindOfSetback(plans)
	c.requireEachTaskOnce(plans)
	c.requireEveryTipPasses()
	require.Len(t, c.user.Lines("worktree", "list"), 1)
	require.Equal(t, before, c.user.Fingerprint())
}

// lead does what a lead and a reviewer would, and returns how many tasks need no more.
func (c *crew) lead(plans []plan) (settled int) {
	for _, member := range c.User.Call("team_status", nil).List("members") {
		if member.Str("status") == "failed" && member.Int("unread") < 2 {
			c.User.Call("send_message", args{"to": member.Str("name"), "body": "Go on."})
		}
	}
	for i, task := range c.User.Call("task_list", nil).List("tasks") {
		p := plans[i]
		switch {
		case task.Str("status") == "completed", task.Str("status") == "failed" && p.doomed:
			settled++
		case task.Str("status") == "failed": // it met three conflicts in a row
			c.User.Call("task_update", args{"task_id": p.id, "status": "pending", "owner": "nobody"})
		case task.Str("stage") == "review" && os.Mkdir(c.path("once/"+p.id+"-reject"), 0o700) == nil:
			c.User.Call("task_review", args{"task_id": p.id, "verdict": "reject", "note": "Once more."})
		case task.Str("stage") == "review":
			c.User.Call("task_review", args{"task_id": p.id, "verdict": "accept"})
		}
	}
	return settled
}

func (c *crew) requireEveryKindOfSetback(plans []plan) {
	seen := map[string]int{}
	for _, p := range plans {
		for _, round := range c.get(p.id).List("rounds") {
			seen[round.Str("outcome")]++
		}
	}
	c.t.Logf("rounds: %v", seen)
	for _, outcome := range []string{"conflict", "failed", "rejected"} {
		require.Positive(c.t, seen[outcome], outcome)
	}
}

// requireEachTaskOnce wants one commit for each completed task, with all of its work and nothing else.
func (c *crew) requireEachTaskOnce(plans []plan) {
	commits := map[string]string{}
	for _, line := range c.user.Lines("log", "--format=%H %s", "HEAD.."+c.branch()) {
		commit, task, _ := strings.Cut(line, " Do ")
		require.NotContains(c.t, commits, task)
		commits[task] = commit
	}
	for _, p := range plans {
		commit := commits[p.id]
		if p.doomed {
			require.Empty(c.t, commit, p.id)
			continue
		}
		require.Equal(c.t, commit, c.get(p.id).Str("evidence.commit"), p.id)
		want := []string{"work/" + p.id}
		if p.killed {
			want = append(want, "half/"+p.id)
		}
		if p.list != "" {
			want = append(want, p.list)
			earlier := c.user.Lines("show", commit+"^:"+p.list)
			require.ElementsMatch(c.t, append(earlier, p.id), c.user.Lines("show", commit+":"+p.list))
		}
		require.ElementsMatch(c.t, want, c.user.Lines("show", "--name-only", "--format=", commit))
	}
}

func (c *crew) requireEveryTipPasses() {
	tips := c.user.Lines("reflog", "show", "--format=%H", c.branch())
	require.Subset(c.t, tips, c.user.Lines("rev-list", c.branch()))
	clone := gitbed.Repo{T: c.t, Dir: c.t.TempDir()}
	clone.Git("clone", "--shared", c.user.Dir, ".")
	for _, tip := range slices.Compact(tips) {
		clone.Git("checkout", "--detach", tip)
		check := exec.Command("./check.sh")
		check.Dir = clone.Dir
		output, err := check.CombinedOutput()
		require.NoError(c.t, err, "%s: %s", tip, output)
	}
}
