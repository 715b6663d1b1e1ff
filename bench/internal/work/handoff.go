package work

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/bench/internal/proc"
	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/stats"
	"github.com/teamboard/teamboard/bench/internal/system"
)

const (
	handoffFiles = 10_000
	handoffs     = 100
)

// handoffAgent notes when it has its prompt and when it is about to complete its task. It requires its
// blocker's work. The first task takes a while, as any real one does, so that every worktree is made by its end.
const handoffAgent = `#!/bin/sh
set -e
cat >/dev/null
[ -n "$TEAMBOARD_TASK" ] || exit 0
date +%s%N >"$TIMES/$TEAMBOARD_TASK.prompted"
number=${TEAMBOARD_TASK#t}
if [ "$number" = 1 ]; then sleep 8; else test -f "t$((number - 1))"; fi
echo done >"$TEAMBOARD_TASK"
echo "$TEAMBOARD_TASK" >>"folder$((number % 100))/file0"
date +%s%N >"$TIMES/$TEAMBOARD_TASK.completed"
exec "$PROGRAM" call task_update "task_id=$TEAMBOARD_TASK" status=completed
`

func handoff() Benchmark {
	usual := report.Median("completion to the dependent task's prompt, p50", report.Millis)
	worst := report.Metric{Label: "completion to the dependent task's prompt, worst", Unit: report.Millis, Quantile: 1}
	growth := report.Median("the last five of 100 such, against the first five", report.Multiple)
	return Benchmark{
		Name:    "handoff",
		About:   "from completing a task, through its merge, to the next one's prompt, in a repository of 10,000 files",
		once:    true,
		systems: sqliteOnly,
		metrics: []report.Metric{usual, worst, growth},
		targets: []report.Target{limit(system.Teamboard, worst, 1000, 0), limit(system.Teamboard, growth, 2, 0)},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			return func(time.Duration) error {
				millis, err := measureHandoffs(ctx, t)
				if err != nil {
					return err
				}
				t.add(usual, millis...)
				t.add(worst, millis...)
				t.add(growth, stats.Median(millis[handoffs-5:])/stats.Median(millis[:5]))
				return nil
			}, nil
		},
	}
}

// measureHandoffs has two members take turns at a chain of tasks. The check is `true`, and its time is included.
func measureHandoffs(ctx context.Context, t *trial) ([]float64, error) {
	dir, err := os.MkdirTemp(t.options.Dir, "handoff-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := makeRepository(ctx, filepath.Join(dir, "repo")); err != nil {
		return nil, err
	}
	operator := *t.board().Operator()
	operator.Team = "handoff"
	if err := planChain(ctx, &operator); err != nil {
		return nil, err
	}

	config := filepath.Join(dir, "runner.toml")
	settings := "dir = 'repo'\n[git]\ncheck = ['true']\n[agents.script]\ncommand = ['./agent.sh']\n"
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "agent.sh"), []byte(handoffAgent), 0o700); err != nil {
		return nil, err
	}
	runner := t.board().Command(ctx, &operator, "runner", "--team", operator.Team, "--config", config, "--data", dir)
	runner.Env = append(runner.Env, "TIMES="+dir, "PROGRAM="+runner.Path)
	if err := runner.Start(); err != nil {
		return nil, err
	}
	defer func() {
		_ = runner.Process.Signal(syscall.SIGTERM)
		_ = runner.Wait() // a runner that failed shows as a chain that never ends
	}()

	if err := awaitChain(ctx, &operator); err != nil {
		return nil, err
	}
	return readHandoffs(dir)
}

func makeRepository(ctx context.Context, dir string) error {
	for i := range handoffFiles {
		folder := filepath.Join(dir, fmt.Sprint("folder", i%100))
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		content := strings.Repeat(fmt.Sprintln("a line of file", i), 100)
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint("file", i/100)), []byte(content), 0o600); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"init"}, {"add", "--all"}, {"commit", "--message=Start"}, {"repack", "-ad"}} {
		asUser := []string{"-C", dir, "-c", "user.name=User", "-c", "user.email=user@example.com", "-c", "gc.auto=0"}
		git := proc.Command(ctx, "git", append(asUser, args...)...)
		git.Env = append(git.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
		if err := proc.Run(git); err != nil {
			return err
		}
	}
	return nil
}

func planChain(ctx context.Context, operator *client.Client) error {
	members := []wire.Profile{{Name: "ada", Agent: "script"}, {Name: "bob", Agent: "script"}}
	if _, err := operator.TeamCreate(ctx, wire.TeamCreateArgs{Name: operator.Team, Members: members}); err != nil {
		return err
	}
	tasks := make([]wire.BatchEntry, handoffs+1)
	for i := range tasks {
		tasks[i].Subject = fmt.Sprint("Step ", i+1)
		tasks[i].Owner = members[i%2].Name
		if i > 0 {
			tasks[i].BlockedBy = []string{fmt.Sprint("#", i-1)}
		}
	}
	_, err := operator.TaskCreateBatch(ctx, wire.TaskCreateBatchArgs{Tasks: tasks})
	return err
}

func awaitChain(ctx context.Context, operator *client.Client) error {
	endOrFailure := wire.SafeWaitArgs{Tasks: []wire.TaskID{handoffs + 1}, Members: []string{"ada", "bob"}}
	outcome, err := operator.SafeWait(ctx, endOrFailure)
	if err != nil {
		return err
	}
	status, err := operator.TeamStatus(ctx, wire.TeamStatusArgs{})
	if err == nil && status.Tasks[wire.TaskCompleted] != handoffs+1 {
		return fmt.Errorf("the chain broke: %v, with %+v", status.Tasks, outcome.Met)
	}
	return err
}

func readHandoffs(dir string) ([]float64, error) {
	read := func(task int, event string) (int64, error) {
		text, err := os.ReadFile(filepath.Join(dir, fmt.Sprintf("t%d.%s", task, event)))
		if err != nil {
			return 0, err
		}
		return strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	}
	var millis []float64
	for task := 1; task <= handoffs; task++ {
		completed, err := read(task, "completed")
		if err != nil {
			return nil, err
		}
		prompted, err := read(task+1, "prompted")
		if err != nil {
			return nil, err
		}
		millis = append(millis, stats.Millis(time.Duration(prompted-completed)))
	}
	return millis, nil
}
