package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/doctor"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/terminal"
)

func init() {
	cmd := &cobra.Command{
		Use:   "doctor [HARNESS]",
		Short: "Check that agents in this project can reach their team",
		Long: `Check the files, server and token of each agent program that is set up in this
project, then steer a test member through a real watch and through the hook.
That happens in a team named doctor-…, which is closed afterwards, and purged if
the operator's token is at hand.

It says how to fix what fails, and then exits 1.`,
		Args:      takesArgs(0, 1),
		ValidArgs: harness.Names(),
		RunE:      runDoctor,
	}
	addClientFlags(cmd)
	register(groupAgents, cmd)
}

type checkup struct {
	doctor.Doctor
	cmd *cobra.Command
	// servers has the URL of each server that answers, with the token that can test the most there.
	servers map[string]credential
}

type credential struct {
	client *client.Client // nil if no token works
	member string         // set if it can create no team
}

func runDoctor(cmd *cobra.Command, args []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	harnesses, err := harnessesToCheck(dir, args)
	if err != nil {
		return err
	}
	given, err := clientFromFlags(cmd)
	if err != nil {
		return err
	}
	c := checkup{Doctor: doctor.Doctor{Out: cmd.OutOrStdout()}, cmd: cmd, servers: map[string]credential{}}
	for _, h := range harnesses {
		fmt.Fprintf(c.Out, "%s in %s\n", h.Title, terminal.Line(h.Root(dir)))
		c.Files(h, h.Root(dir))
		c.connection(h, dir, given)
		fmt.Fprintln(c.Out)
	}
	if len(harnesses) == 0 {
		fix := "Run `teamboard setup HARNESS`: " + strings.Join(harness.Names(), ", ") + "."
		c.Warn("config", "no agent program is set up in this folder", fix)
		c.connection(nil, dir, given)
	}
	c.roundTrips()
	if c.Failures > 0 {
		return exitCode(1)
	}
	return nil
}

func harnessesToCheck(dir string, args []string) ([]*harness.Harness, error) {
	if len(args) > 0 {
		h, err := harness.Find(args[0])
		return []*harness.Harness{h}, err
	}
	var setUp []*harness.Harness
	for _, h := range harness.All {
		found, err := h.Inspect(h.Root(dir))
		logins, _ := h.NearestLogins(dir) // connection reports a damaged file
		if err != nil || found.Listed || found.Hooked || len(logins) > 0 {
			setUp = append(setUp, h)
		}
	}
	return setUp, nil
}

// connection checks the server and token that an agent started from this shell would use.
func (c *checkup) connection(h *harness.Harness, dir string, given *client.Client) {
	ctx := c.cmd.Context()
	agent, noToken := harnessClient(c.cmd, h, dir)
	if noToken != nil {
		if h != nil && (!errors.Is(noToken, errNoToken) || hasLogins(h, dir)) { // so the server is not known either
			c.Fail("token", noToken.Error(), "")
			return
		}
		agent = given
	}
	answers := c.Server(ctx, agent.URL)
	if !answers {
		return
	}
	best := c.servers[agent.URL]
	c.servers[agent.URL] = best
	renew := "Unset TEAMBOARD_TOKEN, or set it to a member's token."
	if h != nil && given.Token == "" {
		renew = fmt.Sprintf("Run `teamboard setup %s` again, with --team and --member if it is one member.", h.Name)
	}
	switch {
	case noToken == nil:
		who := c.Token(ctx, agent, renew)
		if who == nil {
			return
		}
		c.Tools(ctx, agent)
		if best.client == nil || best.member != "" {
			c.servers[agent.URL] = credential{agent, who.Member}
		}
		if wire.TokenKind(who.Kind) == wire.KindHarness && h != nil && h.HidesSubagents {
			c.Warn("hooks", "silent with a harness token: they cannot tell a subagent from the lead", renew)
		}
	case h != nil:
		c.Warn("token", "none is saved, so only an agent with TEAMBOARD_TOKEN can join, such as the runner's", renew)
	}
}

func hasLogins(h *harness.Harness, dir string) bool {
	logins, _ := h.NearestLogins(dir)
	return len(logins) > 0
}

func (c *checkup) roundTrips() {
	for url, best := range c.servers {
		operator := c.operator(url)
		switch {
		case operator != nil:
			c.RoundTrip(c.cmd.Context(), operator, true)
		case best.client == nil:
			const fix = "Run this on the server's machine, with --operator."
			c.Warn("round trip", "not tried, for lack of a token that works", fix)
		case best.member != "":
			c.OwnTrip(c.cmd.Context(), best.client, best.member)
		default:
			c.RoundTrip(c.cmd.Context(), best.client, false)
		}
	}
}

// operator is nil unless the person who runs this may act as the operator at url.
func (c *checkup) operator(url string) *client.Client {
	if err := c.cmd.Flags().Set("url", url); err != nil {
		return nil
	}
	person, err := personClient(c.cmd)
	if err != nil {
		return nil
	}
	if who, err := person.Whoami(c.cmd.Context()); err != nil || wire.TokenKind(who.Kind) != wire.KindOperator {
		return nil
	}
	return person
}
