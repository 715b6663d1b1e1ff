package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/terminal"
)

// describeMessage is a heading, and the body set off from it.
func describeMessage(m wire.Message) string {
	kind := string(m.Mode)
	switch {
	case m.Hold:
		kind = "hold"
	case m.Mode == wire.ModeQuestion && m.Type == wire.TypePermission:
		kind = "permission"
	case m.Mode == wire.ModeSteer && m.IsNotice():
		kind = "notice"
	}
	heading := fmt.Sprintf("%s %s from %s to %s", m.ID, kind, m.From, m.To)
	if m.ForwardedBy != "" {
		heading += ", forwarded by " + m.ForwardedBy
	}
	if m.ReplyTo != 0 {
		heading += ", in reply to " + m.ReplyTo.String()
	}
	text := terminal.Line(heading+", "+ago(m.SentAt)) + "\n" + terminal.Quote(m.Body)
	if len(m.Options) > 0 {
		text += "  " + terminal.Line("Options: "+strings.Join(m.Options, " | ")) + "\n"
	}
	if m.ForwardNote != "" {
		text += terminal.Line(m.ForwardedBy+" adds:") + "\n" + terminal.Quote(m.ForwardNote)
	}
	return text
}

// adviceFor gives the command that a message's recipient owes, if any.
func adviceFor(m wire.Message) string {
	switch {
	case m.Mode == wire.ModeQuestion:
		return "  To answer: teamboard send --reply-to " + m.ID.String() + " " + terminal.Line(shellWord(m.From)) + " TEXT\n"
	case m.Mode == wire.ModeSteer && !m.IsNotice():
		return "  To acknowledge: teamboard ack " + m.ID.String() + "\n"
	}
	return ""
}

// shellWord quotes a name that an agent chose, for a command that a person will paste.
func shellWord(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return name
	}
	// Names match without a leading @, which keeps "-x" from being read as a flag.
	return terminal.SingleQuoted("@" + name)
}

func describeChange(c client.Change) string {
	var what string
	kind, _, _ := strings.Cut(c.Type, ".")
	switch {
	case c.Type == "key.written":
		what = fmt.Sprintf("%s v%d: %s", c.Key, c.Version, cell(c.Preview))
	case kind == "message":
		what = fmt.Sprintf("%s %s to %s", c.Message, c.Mode, c.Member)
	case kind == "task":
		what = fmt.Sprintf("%s %s", c.Task, c.Status)
	default:
		what = c.Key + c.Member + " " + cmp.Or(c.Presence, c.Status)
	}
	line := fmt.Sprintf("%s  %-17s  %-8s  %s",
		clock(c.At), terminal.Line(c.Type), terminal.Line(c.By), terminal.Line(what))
	return strings.TrimRight(line, " ") + "\n"
}

// cellWidth is the most of anyone's free text that a table shows.
const cellWidth = 60

func cell(text string) string { return terminal.Clip(terminal.Line(text), cellWidth) }

// usageCells are empty if nothing has been reported.
func usageCells(used *wire.Usage) (tokens, cost string) {
	if used == nil || *used == (wire.Usage{}) {
		return "", ""
	}
	return fmt.Sprint(used.Tokens()), prose.Cost(used.CostUSD, used.CostPartial)
}

// taskCell is empty for no task.
func taskCell(id wire.TaskID) string {
	if id == 0 {
		return ""
	}
	return id.String()
}

func ago(t wire.Time) string {
	if t == 0 {
		return ""
	}
	return roughly(time.Since(t.Std())) + " ago"
}

func roughly(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

func clock(t time.Time) string { return t.Local().Format("15:04:05.000") }
