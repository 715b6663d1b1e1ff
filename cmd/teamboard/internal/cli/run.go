package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/command"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/safewait"
)

const (
	exitInterrupted = exitCode(75)  // EX_TEMPFAIL
	exitRunMisused  = exitCode(125) // as timeout(1) and env(1)
)

// checkInLimit is how long a quick command may be held up by a slow server.
const checkInLimit = 250 * time.Millisecond

func init() {
	var (
		flags     guardFlags
		killAfter durationFlag
	)
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command that a steer can stop",
		Long: `Run a command that a steer can stop.

A steer for this member sends SIGTERM to the command's process group. If the
command then fails, run prints TOOL_INTERRUPTED_BY_STEERING and the steer on
stderr, and exits 75. Otherwise input, output, signals and exit status pass
through. With no server to reach, the command runs anyway, with one warning.

Exit status: 75 interrupted, 125 wrong use of run, 126 cannot be run,
127 not found, else the command's own.`,
		Example: "  teamboard run -- make test\n  teamboard run --kill-after 10s -- sh -c 'npm ci && npm test'",
		RunE: func(cmd *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return failWith(exitRunMisused, errors.New("name a command: teamboard run -- make test"))
			}
			guard, err := flags.guard()
			if err != nil {
				return failWith(exitRunMisused, err)
			}
			return runGuarded(cmd, guard, argv, time.Duration(killAfter))
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return failWith(exitRunMisused, err) })
	flags.add(cmd, safewait.SourceUser, safewait.SourceLead, safewait.SourceAgent)
	cmd.Flags().Var(&killAfter, "kill-after", "send SIGKILL this long after SIGTERM (default: wait for the command)")
	addAgentFlags(cmd)
	register(groupAgents, cmd)
}

func runGuarded(cmd *cobra.Command, guard *safewait.Guard, argv []string, killAfter time.Duration) error {
	awaitCheckIn := checkIn(cmd.Context(), connectGuard(cmd, guard), guard.OnError)
	_, err := safewait.RunAndReport(cmd.Context(), guard, strings.Join(argv, " "),
		func(ctx context.Context) (any, error) { return nil, command.Run(ctx, argv, killAfter) },
		func(interrupted *safewait.InterruptedError) error {
			// The command may have stopped in the middle of a line.
			_, err := fmt.Fprintf(os.Stderr, "\n%s\n", terminal.Text(interrupted.Error()))
			return err
		})
	if errors.Is(err, safewait.ErrInterrupted) {
		return exitInterrupted
	}
	awaitCheckIn()
	return exitLike(err)
}

// checkIn makes sure that even a command too quick for the guard to reach the
// server is a sign of life, or gets its warning.
func checkIn(ctx context.Context, c *client.Client, warn func(error)) (await func()) {
	if c == nil {
		return func() {}
	}
	done, late := make(chan struct{}), time.After(checkInLimit)
	go func() {
		defer close(done)
		if _, err := c.Peek(ctx, client.PeekRequest{Running: true}); err != nil {
			warn(err)
		}
	}()
	return func() {
		select {
		case <-done:
		case <-late:
		}
	}
}

// exitLike ends this process as a wrapped program ended.
func exitLike(err error) error {
	if exit, ok := errors.AsType[*command.Exit](err); ok {
		exit.Reraise()
		return exitCode(exit.Status)
	}
	if failed, ok := errors.AsType[*command.StartError](err); ok {
		return failWith(exitCode(failed.Status), err)
	}
	return err
}

func failWith(code exitCode, err error) error {
	fmt.Fprintln(os.Stderr, "teamboard:", terminal.Line(err.Error()))
	return code
}
