package cli

import (
	"errors"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/safewait"
)

// How a wait ended, for a script. A condition is 0 and an error is 1.
const (
	exitWaitGone    exitCode = 69  // EX_UNAVAILABLE: the team, the member or the server
	exitWaitSteer   exitCode = 75  // as `teamboard run`
	exitWaitTimeout exitCode = 124 // as timeout(1)
)

func exitForReason(reason safewait.Reason) error {
	switch reason {
	case safewait.ReasonSteer:
		return exitWaitSteer
	case safewait.ReasonTimeout:
		return exitWaitTimeout
	case safewait.ReasonClosed, safewait.ReasonShutdown:
		return exitWaitGone
	}
	return nil
}

// endWait gives a wait's exit status, and says why where nothing printed shows it.
func (p *person) endWait(reason safewait.Reason) error {
	switch {
	case p.json:
	case reason == safewait.ReasonTimeout:
		p.note("Timed out.")
	case reason == safewait.ReasonClosed:
		p.note("The team is closed, or this member was removed.")
	}
	return exitForReason(reason)
}

// checkServer comes before a wait, which would take a wrong URL for a restart and retry for ever.
func (p *person) checkServer() error {
	_, err := p.Whoami(p.ctx)
	return err
}

// checkWaitFlags is for a command that waits only with --wait.
func (p *person) checkWaitFlags() error {
	if p.cmd.Flags().Changed("timeout") && !p.flagIsOn("wait") {
		return errors.New("--timeout limits --wait: give both")
	}
	return nil
}

// waiting asks for a watch that lasts for --timeout. The client takes the default, 0, for no limit.
func (p *person) waiting() wire.Waiting {
	timeout := time.Duration(*p.cmd.Flag("timeout").Value.(*durationFlag))
	return wire.Waiting{Watch: true, Timeout: new(timeout.Seconds())}
}
