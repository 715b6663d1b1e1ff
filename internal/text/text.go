// Package text writes a result as a model reads it. It reads no database and changes nothing: it returns the text
// and the messages that are in it, and the caller records those as delivered.
//
// Each tool has a function here that writes its own part on a [Page]. [Render] puts the shared parts around that.
package text

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/safewait"
)

const (
	// frameBytes is kept for the lines around a text's lists, the longest of which is a page token.
	frameBytes = 1400
	// closingBytes is kept for the lines that count unread messages and say how to go on waiting.
	closingBytes = 280
)

// Frame is what any result has around its own part.
type Frame struct {
	Tool     string
	ForLead  bool // or for the user
	Steers   Steers
	Changed  ChangedKeys
	Warnings []string

	// These are for a wait.

	Reason safewait.Reason
	// ByNotice says that no person or agent has ended it, but a notice of the server's.
	ByNotice bool
	Timeout  time.Duration
	Team     *Summary
	// Followups, if set, yields the undelivered followups. Those that fit are added, which saves a model a turn.
	Followups iter.Seq[wire.Message]
}

var reasonLines = map[safewait.Reason]string{
	safewait.ReasonClosed:    "reason: closed. The team is closed or you were removed. Stop work.\n",
	safewait.ReasonShutdown:  "reason: shutdown. The server is restarting. Call again.\n",
	safewait.ReasonSteer:     "reason: steer. The wait ended early for the above.\n",
	safewait.ReasonCondition: "reason: condition. The wait is over.\n",
	safewait.ReasonTimeout:   "reason: timeout. What you wait for has not happened yet.\n",
}

func (f Frame) head() string {
	reason := reasonLines[f.Reason]
	if f.ByNotice {
		reason = "reason: notice. The wait ended for the above.\n"
	}
	return f.Steers.text + f.Changed.text() + reason
}

// Room returns the room that the frame leaves for a tool's lists.
func (f Frame) Room() *paging.Room {
	taken := frameBytes + len(f.Steers.text) + len(f.Changed.text()) + len(warningLines(f.Warnings))
	if f.Reason != "" {
		taken += teamLineBytes
	}
	return paging.ForText(wire.MaxResultText - taken)
}

// Rendered is a result's text.
type Rendered struct {
	Text string
	// Shown names the messages that are in it, beside the steers.
	Shown []wire.MessageID
}

// Unread is a member's undelivered followups.
type Unread interface {
	// UnreadAfter counts those that are left once some messages have been shown.
	UnreadAfter(shown []wire.MessageID) int
	// SendersAfter names their senders.
	SendersAfter(shown []wire.MessageID) []string
}

// Render returns a whole text. write adds the tool's own part.
func Render(frame Frame, write func(*Page), unread Unread) Rendered {
	head := frame.head()
	warnings := warningLines(frame.Warnings)
	teamLine := frame.Team.line()
	limit := wire.MaxResultText - closingBytes - len(teamLine)
	page := &Page{
		tokens:  paging.Tokens(frame.Tool),
		forLead: frame.ForLead,
		steers:  frame.Steers,
		reason:  frame.Reason,
		limit:   limit - len(head) - len(warnings),
		room:    frame.Room(),
		again:   "again with timeout: %v",
	}
	write(page)
	body, shown := page.finish()

	result := Rendered{Text: head + body + warnings, Shown: shown}
	if frame.Followups != nil && unread.UnreadAfter(result.Shown) > 0 {
		result.addFollowups(frame.Followups, limit)
	}
	if count := unread.UnreadAfter(result.Shown); count > 0 {
		senders := someNames(unread.SendersAfter(result.Shown))
		result.Text += fmt.Sprintf("You have %s from %s: call read_messages.\n", prose.Count(count, "unread message"), senders)
	}
	if frame.Reason == safewait.ReasonTimeout && !page.saysWhatNext {
		result.Text += fmt.Sprintf("To go on waiting, call "+page.again+" (a new number, so that it is no repeat).\n",
			nextTimeout(frame.Timeout))
	}
	result.Text += teamLine
	return result
}

// nextTimeout is a timeout that the caller has not used yet, and that differs too little to matter.
// Some agent programs end a turn when a call repeats, or when a few calls go round in a circle.
func nextTimeout(last time.Duration) float64 {
	const step = 10 * time.Millisecond
	next := last.Round(step) + step
	if next > wire.MaxTimeout {
		next = wire.MaxTimeout - 10*time.Second
	}
	return float64(next.Milliseconds()) / 1000
}

func (r *Rendered) addFollowups(followups iter.Seq[wire.Message], limit int) {
	for m := range followups {
		if slices.Contains(r.Shown, m.ID) {
			continue
		}
		left := limit - len(r.Text)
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

// someNames lists a few names, in at most about 130 bytes.
func someNames(names []string) string {
	const most = 120
	for count := 3; count > 0; count-- {
		if listed := prose.List(prose.Names(names), count); len(listed) <= most {
			return listed
		}
	}
	return prose.Name(prose.Shorten(names[0], most/4)) // an empty list has returned above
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
