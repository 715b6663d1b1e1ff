package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
)

func isNotice(m client.Message) bool {
	return m.Mode == "steer" && (m.Source == "system" || m.Source == "subagent-settled")
}

// describeMessage is a heading, and the body set off from it.
func describeMessage(m client.Message) string {
	kind := m.Mode
	if m.Hold {
		kind = "hold"
	} else if isNotice(m) {
		kind = "notice"
	}
	heading := fmt.Sprintf("%s %s from %s to %s", m.ID, kind, m.From, m.To)
	if m.ReplyTo != "" {
		heading += ", in reply to " + m.ReplyTo
	}
	return terminal.Line(heading+", "+ago(m.SentAt)) + "\n" + terminal.Quote(m.Body)
}

// adviceFor gives the command that a message's recipient owes, if any.
func adviceFor(m client.Message) string {
	switch {
	case m.Mode == "question":
		return "  To answer: teamboard send --reply-to " + terminal.Line(m.ID+" "+shellWord(m.From)) + " TEXT\n"
	case m.Mode == "steer" && !isNotice(m):
		return "  To acknowledge: teamboard ack " + terminal.Line(m.ID) + "\n"
	}
	return ""
}

// shellWord quotes a name that an agent chose, for a command that a person will paste.
func shellWord(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return name
	}
	// Names match without a leading @, which keeps "-x" from being read as a flag.
	return "'@" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}

func describeChange(c client.Change) string {
	var what string
	switch kind, _, _ := strings.Cut(c.Type, "."); {
	case c.Type == "key.written":
		what = fmt.Sprintf("%s v%d: %s", c.Key, c.Version, cell(c.Preview))
	case kind == "message":
		what = c.Message + " " + c.Mode + " to " + c.Member
	case kind == "task":
		what = c.Task + " " + c.Status
	default:
		what = c.Key + c.Member + " " + cmp.Or(c.Presence, c.Status)
	}
	return strings.TrimRight(fmt.Sprintf("%s  %-17s  %-8s  %s", clock(c.At), terminal.Line(c.Type), terminal.Line(c.By), terminal.Line(what)), " ") + "\n"
}

// cellWidth is the most of anyone's free text that a table shows.
const cellWidth = 60

func cell(text string) string { return terminal.Clip(terminal.Line(text), cellWidth) }

func ago(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return roughly(time.Since(t)) + " ago"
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
