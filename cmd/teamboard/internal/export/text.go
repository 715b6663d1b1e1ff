package export

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
)

// The text files are for people. They are safe to cat, and no text in them can pass for another item.

func describeTasks(tasks []wire.Task) string {
	var text strings.Builder
	for _, t := range tasks {
		text.WriteString(heading(t.ID, []field{
			{"status", t.Status}, {"owner", t.Owner}, {"parent_id", t.ParentID}, {"blocked_by", t.BlockedBy},
			{"inputs", t.Inputs}, {"stale", t.Stale}, {"updated_at", exactly(t.UpdatedAt)},
		}))
		text.WriteString(section("subject", t.Subject))
		text.WriteString(section("description", t.Description))
		text.WriteString(section("technical_note", t.Note))
		text.WriteString("\n")
	}
	return text.String()
}

func describeMessages(messages []wire.Message) string {
	var text strings.Builder
	for _, m := range messages {
		text.WriteString(heading(m.ID, []field{
			{"mode", m.Mode}, {"from", m.From}, {"to", m.To}, {"hold", m.Hold}, {"reply_to", m.ReplyTo},
			{"replaces", m.Replaces}, {"message_type", m.Type}, {"sent_at", exactly(m.SentAt)},
			{"forwarded_by", m.ForwardedBy}, {"forward_note", m.ForwardNote},
		}))
		text.WriteString(terminal.Quote(m.Body))
		text.WriteString("\n")
	}
	return text.String()
}

type field struct {
	name  string
	value any
}

// heading is an item's first line, which leaves out the fields that are empty.
func heading(id fmt.Stringer, fields []field) string {
	line := id.String()
	for _, f := range fields {
		value := fmt.Sprint(f.value)
		if !reflect.ValueOf(f.value).IsZero() && value != "[]" {
			line += "  " + f.name + ": " + value
		}
	}
	return terminal.Line(line) + "\n"
}

func section(name, text string) string {
	if text == "" {
		return ""
	}
	return name + ":\n" + terminal.Quote(text)
}

// exactly writes a time as the JSON files do.
func exactly(t wire.Time) string {
	text, _ := t.MarshalText() // it cannot fail
	return string(text)
}
