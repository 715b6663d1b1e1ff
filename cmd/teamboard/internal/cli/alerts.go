package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/safewait"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "alerts",
		Short: "Show what needs you, in every team",
		Long: `Show the alerts that stand: questions, permissions, reviews, failures, stalls,
loops and budgets. It covers every team that the token sees, unless --team is given.

--wait exits 0 as soon as there is one, and 124 for a timeout.`,
		Example: `  teamboard alerts --wait && printf '\a'
  teamboard alerts --test`,
		Args: takesArgs(0, 0),
	}, showAlerts)
	flags := cmd.Flags()
	flags.Bool("wait", false, "sleep until there is an alert")
	flags.BoolP("follow", "f", false, "go on, and print each new alert")
	flags.Var(new(durationFlag), "timeout", "give up on --wait after this long (default: never)")
	flags.Bool("test", false, "have the server post a test to each address of serve --notify")
	cmd.MarkFlagsMutuallyExclusive("wait", "follow", "test")
	register(groupPeople, cmd)
}

func showAlerts(p *person, _ []string) error {
	if err := p.checkWaitFlags(); err != nil {
		return err
	}
	// TEAMBOARD_TEAM is a default for the commands that need one team, and must not hide the others' alerts.
	if !p.teamWasTyped {
		p.Team = ""
	}
	if p.flagIsOn("test") {
		return testNotify(p)
	}
	// This first call does not wait, so that a wrong URL is not taken for a restart.
	list, err := p.Alerts(p.ctx, wire.AlertsArgs{})
	if err != nil {
		return err
	}
	if p.flagIsOn("follow") {
		return followAlerts(p, list)
	}
	if p.flagIsOn("wait") && len(list.Alerts) == 0 {
		list, err = p.Alerts(p.ctx, wire.AlertsArgs{Watch: true, Timeout: p.waiting().Timeout})
		if err != nil {
			return err
		}
	}
	if p.json {
		p.printJSON(list)
	} else if len(list.Alerts) == 0 && list.Reason == "" {
		p.note("Nothing needs you.")
	}
	for _, alert := range list.Alerts {
		p.show(describeAlert(alert.Team, alert.Alert))
	}
	return p.endWait(list.Reason)
}

// followAlerts prints the alerts of a list, and then each that is raised.
func followAlerts(p *person, list *wire.AlertList) error {
	var shown map[string]bool
	for p.writeErr == nil {
		standing := map[string]bool{}
		for _, alert := range list.Alerts {
			standing[alert.ID] = true
			if shown[alert.ID] {
				continue
			}
			if p.json {
				p.printJSON(alert)
			}
			p.show(describeAlert(alert.Team, alert.Alert))
		}
		shown = standing
		if list.Reason == safewait.ReasonClosed {
			return p.endWait(list.Reason)
		}
		var err error
		list, err = p.Alerts(p.ctx, wire.AlertsArgs{Watch: true, Since: list.Cursor})
		if err != nil {
			return err
		}
	}
	return nil
}

// describeAlert is a heading, the text set off from it, and the command that deals with it.
func describeAlert(team string, alert wire.Alert) string {
	heading := terminal.Line(fmt.Sprintf("%s in %s, %s", alert.Kind, team, ago(alert.At)))
	text := heading + "\n" + terminal.Quote(alert.Text)
	if purpose, command := remedy(alert); command != "" {
		text += terminal.Text(fmt.Sprintf("  To %s: teamboard %s --team %s\n", purpose, command, shellWord(team)))
	}
	return text
}

// remedy returns the command that deals with an alert, and what it does.
func remedy(alert wire.Alert) (purpose, command string) {
	member := shellWord(alert.Member)
	switch {
	case alert.Kind == wire.AlertQuestion:
		return "answer", fmt.Sprintf("send --reply-to %s %s TEXT", alert.Message, member)
	case alert.Kind == wire.AlertPermission && alert.Message != 0:
		return "answer allow, always or deny", fmt.Sprintf("send --reply-to %s %s ANSWER", alert.Message, member)
	case alert.Kind == wire.AlertReview:
		return "see it", "review show " + alert.Task.String()
	case alert.Kind == wire.AlertFailed || alert.Kind == wire.AlertLimited:
		return "see what it last did", "logs " + member
	case alert.Kind == wire.AlertStall || alert.Kind == wire.AlertLoop:
		return "give directions", "steer lead TEXT"
	case alert.Kind == wire.AlertBudget && alert.Member != "":
		return "set it", "team update --budget-tokens NUMBER"
	case alert.Kind == wire.AlertBudget:
		return "raise it (or use --budget-tokens)", "team update --budget-usd DOLLARS"
	}
	return "", ""
}

func testNotify(p *person) error {
	results, err := p.TestNotify(p.ctx)
	if err != nil {
		return err
	}
	if p.json {
		p.printJSON(wire.NotifyTested{Results: results})
	}
	if len(results) == 0 {
		return errors.New("this server posts alerts nowhere: start it with `teamboard serve --notify URL`")
	}
	var failure error
	for _, result := range results {
		if result.Error == "" {
			p.say("%s took the test.", result.Host)
			continue
		}
		failure = errors.Join(failure, fmt.Errorf("%s did not take the test: %s", result.Host, result.Error))
	}
	return failure
}
