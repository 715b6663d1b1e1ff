package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/agent/hook"
	"github.com/teamboard/teamboard/internal/terminal"
)

func init() {
	cmd := &cobra.Command{
		Use:   "hook [HARNESS]",
		Short: "Answer an agent program's hook (setup configures this)",
		Long: `Answer one event of an agent program, read as JSON on standard input.

It briefs a new session, hands over steers after any tool, denies tools during a
hold or a pause and edits to reserved paths, and at the end of a turn waits for
a message ($` + harness.WaitVariable + ` seconds at most). HARNESS defaults to claude.

If anything fails it says why on standard error and exits 0, so the agent goes on.`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: harness.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if isTerminal(os.Stdin) {
				return cmd.Help()
			}
			if err := answerHook(cmd, args); err != nil && !errors.Is(err, errNoToken) {
				fmt.Fprintln(os.Stderr, "teamboard hook:", terminal.Line(err.Error()))
			}
			return nil
		},
	}
	addAgentFlags(cmd)
	register(groupAgents, cmd)
}

func answerHook(cmd *cobra.Command, args []string) (err error) {
	defer func() { // a panic exits 2, which a harness reads as "deny"
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	h, err := harness.Find(append(args, "claude")[0])
	if err != nil {
		return err
	}
	var event hook.Event
	if err := json.NewDecoder(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop))).Decode(&event); err != nil {
		return fmt.Errorf("standard input is not a hook's JSON: %w", err)
	}
	if event.Dir == "" {
		if event.Dir, err = os.Getwd(); err != nil {
			return err
		}
	}
	c, err := harnessClient(cmd, h, h.Root(event.Dir))
	if err != nil {
		return err
	}
	return hook.Hook{Harness: h, Client: c, Wait: hookWait(h), Briefed: underRunner(), Out: os.Stdout}.Handle(cmd.Context(), &event)
}

func hookWait(h *harness.Harness) time.Duration {
	if underRunner() { // it starts the agent again when a message comes
		return 0
	}
	typed := strings.TrimSpace(os.Getenv(harness.WaitVariable))
	if wait, err := time.ParseDuration(typed); err == nil {
		return min(wait, h.MaxWait)
	}
	if seconds, err := strconv.ParseFloat(typed, 64); err == nil && seconds < h.MaxWait.Seconds() {
		return time.Duration(seconds * float64(time.Second))
	}
	return h.MaxWait
}
