package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
)

// envelope is the fields that any result may have beside its own.
type envelope struct {
	Reason       safewait.Reason `json:"reason,omitempty"`
	SteerContent string          `json:"steer_content,omitempty"`
	Steers       []*team.Message `json:"steers,omitempty"`
	Unread       *int            `json:"unread,omitempty"`
	Warnings     []string        `json:"warnings,omitempty"`
}

var reasonLines = map[safewait.Reason]string{
	safewait.ReasonClosed:    "reason: closed. The team is closed or you were removed. Stop work.\n",
	safewait.ReasonShutdown:  "reason: shutdown. The server is restarting. Call again.\n",
	safewait.ReasonSteer:     "reason: steer. The wait ended early for the above.\n",
	safewait.ReasonCondition: "reason: condition. What you waited for happened.\n",
	safewait.ReasonTimeout:   "reason: timeout. It has not happened yet. Call again to go on waiting.\n",
}

// conclude completes a result in its transaction: what fits of it decides what is delivered.
func (c *call) conclude(tx *db.Tx, r result) error {
	if err := c.checkBulk(tx); err != nil {
		return err
	}
	c.result = r
	if c.acts() && c.actsAsMember() && !c.sameInbox {
		_ = c.actor.Refresh(tx) // a write stands even if it has ended its own token
		c.inbox.delivering = nil
		c.openInbox(tx)
	}
	if c.Text {
		c.text = c.render(tx, r)
	}
	in := &c.inbox
	switch hungUp := c.ctx.Err(); {
	case hungUp != nil && (c.sub != nil || !c.acts()):
		return hungUp
	case hungUp != nil:
		in.delivering = nil
	case !tx.Writable() && in.followups() > 0:
		return errMustWrite // a followup is shown once, so it must be taken under the lock
	}
	if c.actor != nil {
		c.actor.Unread -= in.followups()
	}
	if tx.Writable() && c.actor != nil {
		in.record(tx, c.actor.ID)
		in.delivering, in.ended = nil, nil
	}
	return nil
}

// handOver records what the answer uses up. A steer stays until it is acked, so
// its receipt need not hold up the answer.
func (c *call) handOver() {
	if in := c.inbox; len(in.delivering)+len(in.ended) > 0 {
		c.store.WriteBehind(c.team, func(tx *db.Tx) error {
			in.record(tx, c.actor.ID)
			return nil
		})
	}
	if c.mark != nil {
		c.mark()
		c.store.Publish()
	}
}

func (c *call) allWarnings() []string { return slices.Concat(c.decoder.Warnings, c.warnings) }

func (c *call) render(tx *db.Tx, r result) string {
	head, warnings := c.inbox.text+reasonLines[c.reason], warningLines(c.allWarnings())
	const unreadLine = 80
	p := &page{room: textLimit - len(head) - len(warnings) - unreadLine}
	r.write(p)
	text := head + p.String() + warnings
	if !c.actsAsMember() {
		return text
	}
	// Handing over the followups with a wait's result saves a model a turn.
	if c.reason != "" && c.reason != safewait.ReasonShutdown && c.actor.Unread > c.inbox.followups() {
		for m := range team.Undelivered(tx, c.actor.ID, 0, defaultLimit) {
			if slices.ContainsFunc(c.inbox.delivering, func(shown *team.Message) bool { return shown.ID == m.ID }) || m.Mode != team.ModeFollowup {
				continue
			}
			followup, room := messageText(m, 2*textLimit), textLimit-unreadLine-len(text)
			fits := len(followup) <= room
			// A long one may fit no wait's result, and must not keep back those behind it.
			if !fits && len(followup) > textLimit/2 {
				followup = fmt.Sprintf("(%s from %s is too long to show here: message_get(id: %[1]q))\n", m.ID, prose.Name(m.From))
			}
			if len(followup) > room {
				break
			}
			if text += followup; fits {
				c.deliver(m)
			}
		}
	}
	if unread := c.actor.Unread - c.inbox.followups(); unread > 0 {
		text += fmt.Sprintf("You have %s: call read_messages.\n", prose.Count(unread, "unread message"))
	}
	return text
}

func warningLines(warnings []string) (lines string) {
	const most = 4
	for _, warning := range warnings[:min(len(warnings), most)] {
		lines += "warning: " + prose.Shorten(warning, 200) + "\n"
	}
	if len(warnings) > most {
		lines += fmt.Sprintf("(and %s)\n", prose.Count(len(warnings)-most, "more warning"))
	}
	return lines
}

// encode returns the text, or the envelope and the result as one JSON object.
func (c *call) encode() ([]byte, error) {
	if c.Text {
		return []byte(c.text), nil
	}
	e := envelope{Reason: c.reason, SteerContent: c.inbox.content, Steers: c.inbox.steers, Warnings: c.allWarnings()}
	if c.actsAsMember() && !c.tool.bare {
		e.Unread = &c.actor.Unread
	}
	var out bytes.Buffer
	if err := encodeJSON(&out, e); err != nil {
		return nil, err
	}
	first := out.Len() - len("}\n")
	out.Truncate(first)
	if err := encodeJSON(&out, c.result); err != nil {
		return nil, err
	}
	joined := out.Bytes()
	if joined[first] = ','; first == len("{") || joined[first+1] == '}' {
		joined = slices.Delete(joined, first, first+1)
	}
	return joined, nil
}

func encodeJSON(out *bytes.Buffer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// done is the result of a tool that has nothing to return.
type done struct {
	OK bool `json:"ok"`
}

func (done) write(p *page) { p.line("Done.") }
