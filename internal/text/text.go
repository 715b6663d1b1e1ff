// Package text writes a result as a model reads it. It reads no database and changes nothing: it returns the text
// and the messages that are in it, and the caller records those as delivered.
//
// Each tool has a function here that writes its own part on a [Page]. [Render] puts the shared parts around that.
package text

import (
	"fmt"
	"iter"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/safewait"
)

const (
	// frameBytes is kept for the lines around a text's lists, the longest of which is a page token.
	frameBytes = 1300
	// unreadBytes is kept for the line that counts unread messages.
	unreadBytes = 80
)

// Frame is what any result has around its own part.
type Frame struct {
	Tool     string
	Steers   Steers
	Reason   safewait.Reason
	Warnings []string
	// Followups, if set, yields the undelivered followups. Those that fit are added, which saves a model a turn.
	Followups iter.Seq[wire.Message]
}

var reasonLines = map[safewait.Reason]string{
	safewait.ReasonClosed:    "reason: closed. The team is closed or you were removed. Stop work.\n",
	safewait.ReasonShutdown:  "reason: shutdown. The server is restarting. Call again.\n",
	safewait.ReasonSteer:     "reason: steer. The wait ended early for the above.\n",
	safewait.ReasonCondition: "reason: condition. What you waited for happened.\n",
	safewait.ReasonTimeout:   "reason: timeout. It has not happened yet. Call again to go on waiting.\n",
}

// Room returns the room that the frame leaves for a tool's lists.
func (f Frame) Room() *paging.Room {
	return paging.ForText(wire.MaxResultText - frameBytes - len(f.Steers.text) - len(warningLines(f.Warnings)))
}

// Rendered is a result's text.
type Rendered struct {
	Text string
	// Shown names the messages that are in it, beside the steers.
	Shown []wire.MessageID
}

// Render returns a whole text. write adds the tool's own part. unreadAfter says how many followups
// are still unread once some messages have been shown.
func Render(frame Frame, write func(*Page), unreadAfter func(shown []wire.MessageID) int) Rendered {
	head := frame.Steers.text + reasonLines[frame.Reason]
	warnings := warningLines(frame.Warnings)
	page := &Page{
		tokens: paging.Tokens(frame.Tool),
		steers: frame.Steers,
		limit:  wire.MaxResultText - len(head) - len(warnings) - unreadBytes,
		room:   frame.Room(),
	}
	write(page)
	body, shown := page.finish()

	result := Rendered{Text: head + body + warnings, Shown: shown}
	if frame.Followups != nil && unreadAfter(result.Shown) > 0 {
		result.addFollowups(frame.Followups)
	}
	if unread := unreadAfter(result.Shown); unread > 0 {
		result.Text += fmt.Sprintf("You have %s: call read_messages.\n", prose.Count(unread, "unread message"))
	}
	return result
}

func (r *Rendered) addFollowups(followups iter.Seq[wire.Message]) {
	for m := range followups {
		if slices.Contains(r.Shown, m.ID) {
			continue
		}
		left := wire.MaxResultText - unreadBytes - len(r.Text)
		whole := MessageRow.Text(m)
		if len(whole) <= left {
			r.Text += whole
			r.Shown = append(r.Shown, m.ID)
			continue
		}
		// A long one may fit no wait's result, and must not keep back those behind it.
		pointer := fmt.Sprintf("(%s from %s is too long to show here: message_get(id: %[1]q))\n", m.ID, prose.Name(m.From))
		if len(whole) <= wire.MaxResultText/2 || len(pointer) > left {
			return
		}
		r.Text += pointer
	}
}

func warningLines(warnings []string) string {
	const most = 4
	lines := ""
	for _, warning := range warnings[:min(len(warnings), most)] {
		lines += "warning: " + prose.Shorten(warning, 200) + "\n"
	}
	if len(warnings) > most {
		lines += fmt.Sprintf("(and %s)\n", prose.Count(len(warnings)-most, "more warning"))
	}
	return lines
}

// Refusal writes an error.
func Refusal(e *fault.Error) string {
	steers, _ := e.Details["steers"].(Steers)
	warnings, _ := e.Details["warnings"].([]string)
	return string(e.Code) + ": " + prose.Shorten(e.Message, 800) + "\n" + steers.text + warningLines(warnings)
}
