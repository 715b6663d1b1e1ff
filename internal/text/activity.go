package text

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
)

// ActivityRow shows a line of a member's activity.
var ActivityRow = paging.Row[wire.Activity]{
	JSONSize: func(line wire.Activity) int { return 60 + len(line.Text) },
	Text: func(line wire.Activity) string {
		quoted, _ := prose.Quote(line.Text, 2*wire.MaxActivityText)
		return fmt.Sprintf("%s %s:\n%s", line.At, line.Kind, quoted)
	},
}

// Activity writes the result of member_activity.
func Activity(p *Page, args wire.MemberActivityArgs, r *wire.ActivityList) {
	if r.Missed {
		p.line("Some earlier lines are no longer kept.")
	}
	none := "It has reported no activity. team_status shows its status and note."
	if args.Since != "" || args.Watch {
		none = "No new activity."
	}
	list(p, r.Activity, ActivityRow, none, "")
	p.end("For what comes next, pass since: %q.", r.Cursor)
}

// AlertRow shows an alert. A status has questions and a stall in lines of their own, so those take none here.
var AlertRow = paging.Row[wire.Alert]{
	JSONSize: func(alert wire.Alert) int { return 200 + len(alert.Text) },
	Text: func(alert wire.Alert) string {
		isQuestion := alert.Kind == wire.AlertQuestion || alert.Kind == wire.AlertPermission && alert.Message != 0
		if isQuestion || alert.Kind == wire.AlertStall {
			return ""
		}
		return fmt.Sprintf("- %s\n%s", alert.Kind, prose.Glimpse(alert.Text, 2*glimpse))
	},
}

// AlertLines writes the alerts that stand, or "" for none.
func AlertLines(alerts []wire.Alert) string {
	lines := rows(alerts, AlertRow)
	if lines == "" {
		return ""
	}
	return "The user has been alerted to:\n" + lines
}

// UsageLine writes what a team has used, and its budget. It is "" if there is neither.
func UsageLine(used wire.Usage, settings wire.Settings) string {
	if used == (wire.Usage{}) && settings.BudgetUSD == 0 && settings.BudgetTokens == 0 {
		return ""
	}
	line := fmt.Sprintf("Used: %d tokens", used.Tokens())
	if settings.BudgetTokens > 0 {
		line += fmt.Sprintf(" of a budget of %d", settings.BudgetTokens)
	}
	line += ", cost " + prose.Cost(used.CostUSD, used.CostPartial)
	if settings.BudgetUSD > 0 {
		line += " of a budget of " + prose.USD(settings.BudgetUSD)
	}
	return line + ".\n"
}
