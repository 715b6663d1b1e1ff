package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/agent/seat"
)

// logins are the tokens with which an agent may connect.
type logins struct {
	given *client.Client // what the flags and the environment say
	// choices are for a new session, the best first. There is at least one.
	choices harness.Logins
	// saved are all that setup has saved. A running session may use one that a new one would not.
	saved harness.Logins
}

// harnessClient connects as a new session of h that works in dir would, if it were the only one.
func harnessClient(cmd *cobra.Command, h *harness.Harness, dir string) (*client.Client, error) {
	found, err := findLogins(cmd, h, dir)
	if err != nil {
		return nil, err
	}
	return found.connect(found.choices[0]), nil
}

// findLogins takes a token in a flag or the environment first, and failing that those that setup has saved.
func findLogins(cmd *cobra.Command, h *harness.Harness, dir string) (*logins, error) {
	c, err := clientFromFlags(cmd)
	if err != nil {
		return nil, err
	}
	// The runner's agents are other members than the one that the project was set up for.
	if h == nil || underRunner() {
		if c.Token == "" {
			const advice = "set TEAMBOARD_TOKEN to the member's token (`teamboard token create --member NAME` makes one)"
			return nil, fmt.Errorf("%w: %s", errNoToken, advice)
		}
		return &logins{given: c, choices: harness.Logins{{URL: c.URL, Token: c.Token}}}, nil
	}

	saved, err := h.NearestLogins(dir)
	best, found := saved.For(c.As)
	if found && !cmd.Flags().Changed("url") {
		c.URL = best.URL
	}
	if c.Token != "" {
		given := harness.Login{URL: c.URL, Token: c.Token}
		if i := slices.IndexFunc(saved, func(l harness.Login) bool { return l.Token == c.Token }); i >= 0 {
			given.Team = saved[i].Team
			given.Member = saved[i].Member
		}
		return &logins{given: c, choices: harness.Logins{given}}, nil
	}
	setup := "`teamboard setup " + h.Name
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, fmt.Errorf("%w: run %s` in this project, or set TEAMBOARD_TOKEN", errNoToken, setup)
	case c.URL != best.URL: // a token goes only to the server that made it
		return nil, fmt.Errorf("%w for %s: the saved one is for %s. Unset TEAMBOARD_URL, or run %s` again",
			errNoToken, c.URL, best.URL, setup)
	case !best.MayActAs(c.As):
		return nil, fmt.Errorf("%w for %q: check TEAMBOARD_AS, or run %s --team TEAM --member NAME` for that member",
			errNoToken, c.As, setup)
	case c.As != "":
		return &logins{given: c, choices: harness.Logins{best}, saved: saved}, nil
	}
	teammates := slices.DeleteFunc(slices.Clone(saved), func(l harness.Login) bool { return !l.SameTeam(best) })
	return &logins{given: c, choices: teammates, saved: saved}, nil
}

func (l *logins) connect(login harness.Login) *client.Client {
	c := *l.given
	c.URL = login.URL
	c.Token = login.Token
	return &c
}

// identity names a login in the file of seats. A member keeps its name there when setup gives it a new token.
func (l *logins) identity(login harness.Login) seat.Identity {
	switch {
	case login.Member != "":
		member := seat.Digest(login.URL, harness.PlainName(login.Team), harness.PlainName(login.Member))
		return seat.Identity{Login: member, Member: member}
	case l.given.Token != "" || l.given.As != "":
		member := seat.Digest(login.Token, harness.PlainName(l.given.Team), harness.PlainName(l.given.As))
		return seat.Identity{Login: member, Member: member}
	}
	return seat.Identity{Login: seat.Digest(login.URL)}
}

// at connects as the session that has this seat.
func (l *logins) at(taken seat.Seat) (*client.Client, error) {
	for _, login := range slices.Concat(l.choices, l.saved) {
		if l.identity(login) == taken.Identity {
			return l.connect(login), nil
		}
	}
	return nil, fmt.Errorf("%w: the one that this session began with is no longer saved. Start the agent again", errNoToken)
}

// asked is a digest of what the flags and the environment say about who the agent is.
func (l *logins) asked() string {
	return seat.Digest(l.given.Token, harness.PlainName(l.given.Team), harness.PlainName(l.given.As))
}

func underRunner() bool { return os.Getenv("TEAMBOARD_RUNNER") == "1" }

// isLive reports whether the runner gives this agent its messages and checks its tools.
func isLive() bool { return os.Getenv(harness.LiveVariable) == "live" }
