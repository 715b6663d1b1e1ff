package export

import (
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/internal/terminal"
)

// layout names the fields that go in an item's heading, and those that are quoted below it.
type layout struct{ heading, quoted []string }

var (
	taskLayout    = layout{[]string{"status", "owner", "parent_id", "blocked_by", "inputs", "stale", "updated_at"}, []string{"subject", "description", "technical_note"}}
	messageLayout = layout{[]string{"mode", "from", "to", "hold", "reply_to", "replaces", "message_type", "sent_at"}, []string{"body"}}
)

// describe writes items for people. It is safe to cat, and no text in it can pass for another item.
func describe(items []object, l layout) string {
	var text strings.Builder
	for _, item := range items {
		heading := fmt.Sprint(item["id"])
		for _, field := range l.heading {
			if value := fmt.Sprint(item[field]); item[field] != nil && value != "" && value != "[]" {
				heading += "  " + field + ": " + value
			}
		}
		text.WriteString(terminal.Line(heading) + "\n")
		for _, field := range l.quoted {
			if value, _ := item[field].(string); value != "" {
				if len(l.quoted) > 1 {
					text.WriteString(field + ":\n")
				}
				text.WriteString(terminal.Quote(value))
			}
		}
		text.WriteString("\n")
	}
	return text.String()
}
