package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/safewait"
)

var steerSources = []string{
	safewait.SourceUser, safewait.SourceLead, safewait.SourceAgent, safewait.SourceSettled, safewait.SourceSystem,
}

// guardFlags are the flags that run and proxy share.
type guardFlags struct {
	grace   durationFlag
	sources []string
}

func (f *guardFlags) add(cmd *cobra.Command, sources ...string) {
	f.grace = durationFlag(safewait.DefaultGrace)
	cmd.Flags().Var(&f.grace, "grace", "stop nothing that is younger than this")
	cmd.Flags().StringSliceVar(&f.sources, "sources", sources,
		"whose steers interrupt: any of "+strings.Join(steerSources, ", "))
	cmd.Flags().SetInterspersed(false) // what follows the program's name is the program's
}

// guard returns the policy that the flags describe, with no source of steers yet.
func (f *guardFlags) guard() (*safewait.Guard, error) {
	sources := trimmed(f.sources)
	for _, source := range sources {
		if !slices.Contains(steerSources, source) {
			return nil, fmt.Errorf("--sources has %q: choose from %s", source, strings.Join(steerSources, ", "))
		}
	}
	if len(sources) == 0 {
		return nil, errors.New("--sources is empty: choose from " + strings.Join(steerSources, ", "))
	}
	var once sync.Once
	warn := func(err error) {
		once.Do(func() {
			fmt.Fprintln(os.Stderr, "teamboard: warning: running without steers for now:", terminal.Line(err.Error()))
		})
	}
	// To the guard, zero means its default.
	return &safewait.Guard{Grace: max(time.Duration(f.grace), time.Nanosecond), Sources: sources, OnError: warn}, nil
}

// connectGuard gives a guard the member's steers. Whatever is wrong with the
// connection, the tool must still run, so it only warns and returns nil.
func connectGuard(cmd *cobra.Command, guard *safewait.Guard) *client.Client {
	c, err := agentClient(cmd)
	if err != nil {
		guard.OnError(err)
		return nil
	}
	c.OnRetry = guard.OnError
	guard.Steers = c.Steers()
	return c
}
