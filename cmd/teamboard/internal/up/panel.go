package up

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
)

// drawPanel shows the present state under the lines that scroll.
func (p *progress) drawPanel() {
	if !p.screen.isLive() {
		return
	}
	width, height := size()
	fit := func(c colour, line string) string { return p.screen.paint(c, terminal.Clip(line, max(width-1, 2))) }

	body := p.memberLines(fit)
	for _, alert := range p.status.Alerts {
		if alert.Kind != wire.AlertFinished {
			body = append(body, fit(yellow, "! "+terminal.Line(alert.Text)))
		}
	}
	// The panel must never be taller than the window, or it could not be erased.
	if most := max(height/2, 2); len(body) > most {
		body = append(body[:most-1], fit(dim, fmt.Sprintf("  and %d more", len(body)-most+1)))
	}

	prompt := "steer lead> "
	hint := "@NAME steers a member · /help · Ctrl-C pauses"
	p.question.Store(nil)
	if len(p.status.NeedsUser) > 0 {
		question := slices.MinFunc(p.status.NeedsUser, func(a, b wire.Message) int { return cmp.Compare(a.ID, b.ID) })
		p.question.Store(&question)
		prompt = fmt.Sprintf("answer %s> ", question.ID)
		hint = "Type your answer"
		for i, option := range question.Options {
			hint += fmt.Sprintf(" · %d %s", i+1, terminal.Line(option))
		}
	}
	panel := slices.Concat([]string{"", fit(bold, p.headline())}, body, []string{fit(dim, hint)})
	p.screen.show(panel, prompt)
}

func (p *progress) headline() string {
	const barWidth = 12
	counts := p.status.Tasks
	done := counts[wire.TaskCompleted]
	all := len(p.tasks) - counts[wire.TaskCancelled]

	parts := []string{terminal.Line(p.status.Name)}
	if all > 0 {
		filled := min(done*barWidth/all, barWidth)
		bar := strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
		parts = append(parts, fmt.Sprintf("%s %d of %d merged", bar, done, all))
	} else {
		parts = append(parts, "planning")
	}
	if failed := counts[wire.TaskFailed]; failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", failed))
	}
	parts = append(parts, duration(p.saved.Worked+time.Since(p.began)))
	if p.status.Usage.CostUSD != nil {
		parts = append(parts, cost(p.status))
	}
	if p.status.Paused {
		parts = append(parts, "PAUSED")
	}
	return strings.Join(parts, " · ")
}

func (p *progress) memberLines(fit func(colour, string) string) []string {
	held := map[string]wire.Task{}
	for _, id := range slices.Sorted(maps.Keys(p.tasks)) {
		if task := p.tasks[id]; task.Status == wire.TaskInProgress || task.Status == wire.TaskInReview {
			held[task.Owner] = task
		}
	}

	rows := [][]string{make([]string, 5)} // a table starts with a heading
	var colours []colour
	for _, member := range p.status.Members {
		if member.Status == wire.MemberRemoved {
			continue
		}
		state, c := p.stateOf(member, held[member.Name])
		var task string
		if its, has := held[member.Name]; has {
			task = its.ID.String() + " " + terminal.Clip(terminal.Line(its.Subject), 32)
		}
		doing := p.activity[member.Name]
		if member.Status == wire.MemberBlocked || member.Status == wire.MemberFailed {
			doing = member.Note
		}
		rows = append(rows, []string{member.Name, member.Agent, state, task, doing})
		colours = append(colours, c)
	}
	lines := strings.Split(terminal.Table(rows), "\n")[1:len(rows)]
	for i, line := range lines {
		lines[i] = fit(colours[i], "  "+line)
	}
	return lines
}

func (p *progress) stateOf(member wire.Member, task wire.Task) (string, colour) {
	switch {
	case member.Status == wire.MemberFailed:
		return "failed", red
	case member.Status == wire.MemberBlocked:
		return "blocked", yellow
	case p.status.Paused:
		return "paused", dim
	case member.Status == wire.MemberBusy:
		return "working", plain
	case task.Status == wire.TaskInReview:
		return phase(task), cyan
	}
	return string(member.Status), dim
}

// duration is like 45s, 12m or 7h 30m.
func duration(d time.Duration) string {
	seconds := int(d.Seconds())
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm", seconds/60)
	}
	return fmt.Sprintf("%dh %02dm", seconds/3600, seconds/60%60)
}

// cost never shows a cost that is unknown as zero.
func cost(status *wire.TeamStatus) string {
	text := "unknown"
	if usd := status.Usage.CostUSD; usd != nil {
		text = fmt.Sprintf("$%.2f", *usd)
		if status.Usage.CostPartial {
			text = "over " + text
		}
	}
	if budget := status.Settings.BudgetUSD; budget > 0 {
		text += fmt.Sprintf(" of $%.2f", budget)
	}
	return text
}
