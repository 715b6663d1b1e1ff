package api

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// thread is a message and what has come of it.
type thread struct {
	team.Message
	Reply      *team.Message  `json:"reply"`
	Recipients []team.Receipt `json:"recipients"`

	nextPage, text string
}

func (c *call) readThread(tx *db.Tx, id team.MessageID) (*thread, error) {
	m, err := team.GetMessage(tx, c.actor, id)
	if err != nil {
		return nil, err
	}
	return &thread{Message: *m, Reply: team.Reply(tx, c.actor, m), Recipients: team.Receipts(tx, c.team, id)}, nil
}

// isOver reports whether the message has got as far as it was meant to, or ever will.
func (t *thread) isOver() bool {
	question := t.AwaitsAnswer()
	return question && t.Reply != nil || !slices.ContainsFunc(t.Recipients, func(r team.Receipt) bool {
		switch r.State {
		case team.Delivered:
			return question || t.Mode == team.ModeSteer
		case team.Consumed:
			return question
		}
		return r.State == team.Queued
	})
}

// awaitThread waits for a message's receipts, or for its answer.
func (c *call) awaitThread(id team.MessageID) *wait {
	var question bool
	w := &wait{wants: func(change *watch.Change) bool {
		return change.Topic() == watch.Message && (change.Number == int64(id) || question && change.Type == "message.sent")
	}}
	w.met = func(tx *db.Tx) (bool, error) {
		t, err := c.readThread(tx, id)
		if err != nil {
			return false, err
		}
		if w.awaited == "" {
			w.awaited = fmt.Sprintf("%s to take in %s", prose.Name(t.To), id)
			if question = t.AwaitsAnswer(); question {
				w.awaited = fmt.Sprintf("an answer from %s to %s", prose.Name(t.To), id)
			}
		}
		return t.isOver(), nil
	}
	return w
}

// showReply hands over the reply, if there is one, and returns its text.
func (c *call) showReply(t *thread) string {
	if t.Reply == nil {
		return ""
	}
	return c.deliverAll(slices.Values([]*team.Message{t.Reply}), 1).text
}

func (t *thread) write(p *page) {
	p.add(t.text)
	writeReceipts(p, t.Recipients)
	p.next(t.nextPage)
}

type getMessageArguments struct {
	ID team.MessageID `json:"id" required:"true"`
	watchArguments
	Page string `json:"page" doc:"For the rest of a long one."`
}

var _ = definePlanned(about{
	name: "message_get", who: anyone,
	description: "Show a message, its receipts and any reply. With watch, first sleep until a followup is delivered, a steer acked or a question answered.",
}, func(c *call, a getMessageArguments) (plan[*thread], error) {
	start, err := c.pageNumber(a.Page)
	return plan[*thread]{a.when(c.awaitThread(a.ID)), func(tx *db.Tx) (*thread, error) {
		t, err := c.readThread(tx, a.ID)
		if err != nil {
			return nil, err
		}
		if start > int64(len(t.Body)) {
			return nil, errPage()
		}
		var reply string
		c.room -= 1000 // for the receipts
		c.within(2, func() { reply = c.showReply(t) })
		if c.Text {
			quoted, part := quotePage(t.Body[start:], max(leastPage, c.room))
			if end := int(start) + len(part); end < len(t.Body) {
				t.nextPage = c.pageToken(end)
			}
			t.text = messageHeading(&t.Message) + quoted + reply
		}
		c.deliver(&t.Message)
		if own := slices.IndexFunc(t.Recipients, func(r team.Receipt) bool { return r.Member == c.actor.Name }); own >= 0 && t.Recipients[own].State != t.State {
			t.Recipients[own].State, t.Recipients[own].DeliveredAt = t.State, tx.Now
		}
		return t, nil
	}}, err
})

type askArguments struct {
	To   string    `json:"to" required:"true" doc:"One member, lead or user."`
	Body args.Text `json:"body" required:"true"`
	timeoutArgument
}

type answer struct {
	ID    team.MessageID `json:"id"`
	Reply *team.Message  `json:"reply"`

	text string
}

func (r answer) write(p *page) {
	if r.Reply == nil {
		p.line("Your question %s has no answer yet. Do not ask again: message_get(id: %[1]q, watch: true) goes on waiting.", r.ID)
		return
	}
	p.line("Your question %s is answered by %s.", r.ID, r.Reply.ID)
	p.add(r.text)
}

var _ = definePlanned(about{
	name: "ask", who: participants, effect: speaks,
	description: "Ask a teammate or the user a question, and sleep until the answer comes.",
}, func(c *call, a askArguments) (p plan[answer], err error) {
	var sent messageSent
	err = c.transact(c.writer(), func(tx *db.Tx) (err error) {
		sent, err = once(c, tx, func(tx *db.Tx) (messageSent, error) {
			return c.send(tx, &team.Message{To: a.To, Body: string(a.Body), Mode: team.ModeQuestion})
		})
		return err
	})
	if err != nil {
		return p, err
	}
	c.effect, c.decoder.Warnings = reads, c.allWarnings()
	p.wait = c.awaitThread(sent.ID)
	p.wait.timeout = a.Timeout
	p.answer = func(tx *db.Tx) (answer, error) {
		t, err := c.readThread(tx, sent.ID)
		if err != nil {
			return answer{}, err
		}
		if t.Reply == nil && t.isOver() {
			c.warn("No answer will come: the question is %s.", t.Recipients[0].State)
		}
		text := c.showReply(t)
		return answer{sent.ID, t.Reply, text}, nil
	}
	return p, nil
})
