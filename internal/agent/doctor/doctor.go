// Package doctor checks the path from an agent program to its team, and says
// how to mend it. The programs themselves go on in silence when it is broken.
package doctor

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/internal/version"
)

// patience bounds one check.
const patience = 10 * time.Second

// Doctor prints a line for each check that it makes.
type Doctor struct {
	Out      io.Writer
	Failures int
}

func (d *Doctor) report(verdict, check, finding, fix string) {
	fmt.Fprintf(d.Out, "%-4s  %-10s  %s\n", verdict, check, terminal.Line(finding))
	if fix != "" {
		fmt.Fprintf(d.Out, "%18sFix: %s\n", "", terminal.Line(fix))
	}
}

func (d *Doctor) pass(check, format string, args ...any) {
	d.report("ok", check, fmt.Sprintf(format, args...), "")
}

// Warn reports something that may be intended.
func (d *Doctor) Warn(check, finding, fix string) { d.report("warn", check, finding, fix) }

// Fail reports something that keeps an agent from its team.
func (d *Doctor) Fail(check, finding, fix string) {
	d.Failures++
	d.report("FAIL", check, finding, fix)
}

// Files checks what setup has written in the project. It runs no command that they name.
func (d *Doctor) Files(h *harness.Harness, dir string) {
	again := fmt.Sprintf("Run `teamboard setup %s` in %s.", h.Name, dir)
	logins, _ := h.NearestLogins(dir) // a file that cannot be read is another check's finding
	if len(logins) > 0 {
		again = fmt.Sprintf("Run `teamboard setup %s --no-token` in %s: it keeps the saved tokens.", h.Name, dir)
	}
	found, err := h.Inspect(dir)
	if err != nil {
		d.Fail("config", err.Error(), "Mend that file. "+again)
		return
	}
	if found.Hooked && found.Outdated {
		again = fmt.Sprintf("Run `teamboard setup %s` again in %s: it keeps the saved tokens.", h.Name, dir)
	}
	self, notFound := harness.IsSelf(found.Program)
	plan, err := h.Plan(dir, harness.Options{Program: found.Program})
	switch {
	case !found.Listed:
		d.Fail("config", found.ServersFile+" does not list teamboard", again)
	case found.SwitchedOff != "":
		d.Fail("config", "teamboard is switched off by "+found.SwitchedOff, "Delete that setting.")
	case found.Program == "":
		d.Warn("config", found.ServersFile+" has an entry that setup did not write, so it is not checked", again)
	case notFound != nil:
		d.Fail("config", fmt.Sprintf("%s starts %s, which is not there", found.ServersFile, found.Program), again)
	case !self:
		d.Warn("config", fmt.Sprintf("%s starts %s, which is not this binary", found.ServersFile, found.Program), again)
	case err != nil:
		d.Fail("config", err.Error(), "Mend that file. "+again)
	case plan.Changed() && found.Hooked && len(found.Unhooked) == 0 && !found.Outdated:
		d.Warn("config", "the files differ from what this version's setup writes", again)
	default:
		d.pass("config", "%s starts %s", found.ServersFile, found.Program)
	}
	d.hooks(h, found, again)
	if untrusted := h.Untrusted(dir, found); untrusted > 0 {
		finding := fmt.Sprintf("%s has not been told to trust %d of the hooks in %s", h.Title, untrusted, found.HooksFile)
		d.Warn("trust", finding, "Start it here. "+h.FirstStart)
	}
}

func (d *Doctor) hooks(h *harness.Harness, found *harness.Installed, again string) {
	switch {
	case !found.Hooked:
		d.Fail("hooks", found.HooksFile+" does not call teamboard", again)
	case len(found.Unhooked) > 0:
		d.Fail("hooks", found.HooksFile+" has no hook for "+strings.Join(found.Unhooked, ", "), again)
	case found.Outdated:
		const effect = " is from an earlier setup: an idle agent holds the keyboard, and after a while stops listening"
		d.Warn("hooks", found.HooksFile+effect, again)
	case h.Waking == harness.NotAtAll:
		d.pass("hooks", "%s calls teamboard; between turns %s hears nothing until your next prompt", found.HooksFile, h.Title)
	default:
		d.pass("hooks", "%s calls teamboard", found.HooksFile)
	}
}

// Server checks that teamboard answers at url.
func (d *Doctor) Server(ctx context.Context, url string) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := (&client.Client{URL: url}).Whoami(ctx)
	if err != nil && !client.Refused(err, wire.CodeUnauthenticated) {
		d.Fail("server", err.Error(), "Start `teamboard serve`. If it runs elsewhere, give its address to setup with --url.")
		return false
	}
	d.pass("server", "%s answers", url)
	return true
}

// Token checks the token of c, and returns whose it is if it works. renew says how to get another.
func (d *Doctor) Token(ctx context.Context, c *client.Client, renew string) *client.Identity {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	who, err := whoWorks(ctx, c)
	if err != nil {
		d.Fail("token", err.Error(), renew)
		return nil
	}
	switch wire.TokenKind(who.Kind) {
	case wire.KindMember:
		d.pass("token", "%s of team %s", who.Member, who.Team)
	case wire.KindHarness:
		d.pass("token", "a harness token: the agent creates its teams")
	case wire.KindOperator:
		d.Warn("token", "the operator's: an agent with it would speak as you, and its hooks would be silent", renew)
	default:
		d.Fail("token", "a viewer's, with which an agent cannot act", renew)
		return nil
	}
	if who.Version != version.String() {
		finding := fmt.Sprintf("the server is %s and this binary is %s", who.Version, version.String())
		d.Warn("version", finding, "Upgrade the older one.")
	}
	return who
}

// whoWorks is Whoami that also fails for a member of a closed team.
func whoWorks(ctx context.Context, c *client.Client) (*client.Identity, error) {
	who, err := c.Whoami(ctx)
	if err != nil || wire.TokenKind(who.Kind) != wire.KindMember {
		return who, err
	}
	found, err := observer(c).Peek(ctx, client.PeekRequest{})
	if err != nil {
		return nil, err
	}
	if found.Reason == "closed" {
		return nil, fmt.Errorf("team %s is closed", who.Team)
	}
	return who, nil
}
