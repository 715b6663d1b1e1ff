package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/agent/hook"
	"github.com/teamboard/teamboard/internal/agent/seat"
	"github.com/teamboard/teamboard/internal/terminal"
)

type hookCommand struct {
	revision int
	listen   bool
}

func init() {
	var c hookCommand
	cmd := &cobra.Command{
		Use:   "hook [HARNESS]",
		Short: "Answer an agent program's hook (setup configures this)",
		Long: `Answer one event of an agent program, read as JSON on standard input.

It briefs a new session, hands over messages with a prompt and after any tool,
denies tools during a hold or a pause and edits to reserved paths, and tells the
team what the session is doing. With no person at the keyboard it also holds the
end of a turn for a message ($` + harness.WaitVariable + ` seconds at most).
HARNESS defaults to claude.

If anything fails it says why on standard error and exits 0, so the agent goes on.`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: harness.Names(),
		RunE:      c.run,
	}
	addAgentFlags(cmd)
	cmd.Flags().IntVar(&c.revision, "revision", 1, "which events setup has told the program to send")
	cmd.Flags().BoolVar(&c.listen, "listen", false, "wait in the background, and wake the idle agent when a message comes")
	register(groupAgents, cmd)
}

func (c *hookCommand) run(cmd *cobra.Command, args []string) error {
	if isTerminal(os.Stdin) {
		return cmd.Help()
	}
	err := c.answer(cmd, args)
	if errors.Is(err, hook.ErrWake) {
		return exitCode(2)
	}
	if err != nil && !errors.Is(err, errNoToken) {
		fmt.Fprintln(os.Stderr, "teamboard hook:", terminal.Line(err.Error()))
	}
	return nil
}

func (c *hookCommand) answer(cmd *cobra.Command, args []string) (err error) {
	defer func() { // a panic exits 2, which a harness reads as "deny"
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	h, err := harness.Find(append(args, "claude")[0])
	if err != nil {
		return err
	}
	event, err := hook.ReadEvent(os.Stdin)
	if err != nil || !event.IsKnown() || isLive() {
		return err
	}
	from := seat.Origin{Harness: h.Name, Dir: event.Dir, Session: event.Session, Begins: event.Begins()}
	joined, err := joinSession(cmd, h, from, event.GoesOn())
	if err != nil {
		return err
	}

	attended := c.revision >= harness.Revision && !underRunner() && !h.IsOneShot(joined.program.Arguments)
	wait, chosen := chosenWait(h)
	if !chosen && !attended {
		wait = h.MaxWait
	}
	answerer := hook.Hook{
		Harness:     h,
		Client:      joined.client,
		Seat:        joined.seat,
		Program:     joined.program,
		Attended:    attended,
		Listens:     attended && !chosen && h.CanBeWoken(),
		Wait:        wait,
		UnderRunner: underRunner(),
		Out:         os.Stdout,
		Err:         os.Stderr,
	}
	if c.listen {
		// A terminal that closes hangs up on the listener too, which has yet to report that the program has gone.
		signal.Ignore(syscall.SIGHUP)
		return answerer.Listen(cmd.Context(), event)
	}
	return answerer.Handle(cmd.Context(), event)
}

// chosenWait returns how long the environment says to hold the end of a turn, if it says.
func chosenWait(h *harness.Harness) (wait time.Duration, chosen bool) {
	if underRunner() { // it starts the agent again when a message comes
		return 0, true
	}
	typed := strings.TrimSpace(os.Getenv(harness.WaitVariable))
	if wait, err := time.ParseDuration(typed); err == nil {
		return min(wait, h.MaxWait), true
	}
	seconds, err := strconv.ParseFloat(typed, 64)
	if err != nil {
		return 0, false
	}
	return time.Duration(min(seconds, h.MaxWait.Seconds()) * float64(time.Second)), true
}
