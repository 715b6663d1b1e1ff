package work

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/bench/internal/child"
	"github.com/teamboard/teamboard/bench/internal/proc"
	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/stats"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// worker is a member that runs teamboard's commands, with a lead to steer it.
type worker struct {
	board        *system.Board
	lead, member *client.Client
}

// command is a benchmark of a command, with the most milliseconds that it may take.
func command(name, about, label string, most float64, prepare func(context.Context, worker) (func() (float64, error), error)) Benchmark {
	m := report.Median(label, report.Millis)
	return Benchmark{
		Name:    name,
		About:   about,
		systems: sqliteOnly,
		metrics: []report.Metric{m},
		targets: []report.Target{limit(system.Teamboard, m, most, 0)},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			team, err := t.board().Team(ctx, "commands", 2)
			if err != nil {
				return nil, err
			}
			sample, err := prepare(ctx, worker{t.board(), team.Agents[0], team.Agents[1]})
			return func(length time.Duration) error {
				return repeat(length, func() error {
					millis, err := sample()
					t.add(m, millis)
					return err
				})
			}, err
		},
	}
}

func (w worker) command(ctx context.Context, args ...string) *exec.Cmd {
	return w.board.Command(ctx, w.member, args...)
}

// steered sends a steer, and requires its text in what hear returns. These
// commands carry on when they cannot reach the server, so only this shows that
// they did the work that was timed.
func (w worker) steered(ctx context.Context, hear func() (string, error)) error {
	body := system.NewValue()
	var sent struct{ ID string }
	args := system.Args{"to": system.AgentName(1), "mode": "steer", "body": body}
	if err := w.lead.Call(ctx, "send_message", args, &sent); err != nil {
		return err
	}
	heard, err := hear()
	if err != nil {
		return err
	}
	if !strings.Contains(heard, body) {
		return fmt.Errorf("the steer is not in the command's output: %q", heard)
	}
	return w.member.Call(ctx, "ack_messages", system.Args{"ids": []string{sent.ID}}, nil)
}

// silently runs a command that has nothing to say, not even a warning.
func silently(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		return fmt.Errorf("%s ended with %v and printed %q", cmd, cmd.ProcessState, out)
	}
	return nil
}

// added times the same step without and with teamboard, and returns the difference.
func added(without, with func() error) (float64, error) {
	bare, err := timed(without)
	if err != nil {
		return 0, err
	}
	wrapped, err := timed(with)
	return wrapped - bare, err
}

func runOverhead() Benchmark {
	return command("run", "what `teamboard run` adds to `true`", "`run` adds to a command", 30,
		func(ctx context.Context, w worker) (func() (float64, error), error) {
			return func() (float64, error) {
				return added(
					func() error { return silently(proc.Command(ctx, "true")) },
					func() error { return silently(w.command(ctx, "run", "--", "true")) })
			}, nil
		})
}

func steerToSignal() Benchmark {
	return command("signal", "from sending a steer until a command under `teamboard run` has SIGTERM", "steer to signal, p50", 5,
		func(ctx context.Context, w worker) (func() (float64, error), error) {
			return func() (float64, error) { return w.interruptSleeper(ctx) }, nil
		})
}

func (w worker) interruptSleeper(ctx context.Context) (millis float64, err error) {
	const grace = 10 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, lostAfter)
	defer cancel()
	cmd := w.command(ctx, append([]string{"run", "--grace", grace.String(), "--"}, child.Argv(child.Sleeper)...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // run passes it on to the sleeper
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	context.AfterFunc(ctx, func() { _ = stdout.Close() })
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	time.Sleep(3 * grace)

	start := time.Now()
	err = w.steered(ctx, func() (string, error) {
		signalled := lines.Scan()
		millis = stats.Millis(time.Since(start))
		if err := cmd.Wait(); !signalled || cmd.ProcessState.ExitCode() != 75 {
			return "", fmt.Errorf("run was not interrupted: %w: %s", err, &stderr)
		}
		return stderr.String(), nil
	})
	return millis, err
}

func proxyOverhead() Benchmark {
	return command("proxy", "what `teamboard proxy` adds to a call of a stdio MCP server", "`proxy` adds to a call", 1,
		func(ctx context.Context, w worker) (func() (float64, error), error) {
			argv := child.Argv(child.Echo)
			direct, err := echoer(ctx, proc.Command(ctx, argv[0], argv[1:]...))
			if err != nil {
				return nil, err
			}
			proxied, err := echoer(ctx, w.command(ctx, append([]string{"proxy", "--"}, argv...)...))
			return func() (float64, error) {
				time.Sleep(breath) // what the proxy does after a call must not slow the direct one
				return added(direct, proxied)
			}, err
		})
}

// echoer starts an MCP server and returns a call of its tool.
func echoer(ctx context.Context, cmd *exec.Cmd) (func() error, error) {
	cmd.Stderr = os.Stderr
	session, err := system.ConnectMCP(ctx, &mcp.CommandTransport{Command: cmd})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = session.Close() })
	return func() error {
		value := system.NewValue()
		text, err := system.CallMCP(ctx, session, child.Echo, system.Args{"text": value})
		if err == nil && !strings.Contains(text, value) {
			return fmt.Errorf("the echo of %q was %q", value, text)
		}
		return err
	}, nil
}

func hookOverhead() Benchmark {
	b := command("hook", "`teamboard hook` before and after a tool, both together", "`hook` adds to a tool", 30,
		func(ctx context.Context, w worker) (func() (float64, error), error) {
			hook := func(event string) *exec.Cmd {
				cmd := w.command(ctx, "hook", "claude")
				cmd.Stdin = strings.NewReader(fmt.Sprintf(
					`{"hook_event_name":%q,"session_id":"bench","cwd":%q,"tool_name":"Edit","tool_input":{"file_path":"main.go"}}`,
					event, cmd.Dir))
				return cmd
			}
			err := w.steered(ctx, func() (string, error) {
				out, err := hook("PostToolUse").CombinedOutput()
				return string(out), err
			})
			return func() (float64, error) {
				return timed(func() error { return errors.Join(silently(hook("PreToolUse")), silently(hook("PostToolUse"))) })
			}, err
		})
	b.systems = []string{system.Teamboard, system.Released}
	halved := ratio(system.Teamboard, system.Released, b.metrics[0], 0.5, 0.25)
	b.targets = append(b.targets, halved.Leading("the hooks of one tool call"))
	return b
}
