package tools

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

var messageGet = call.DefinePlanned(call.About{
	Permit: team.Permit{Name: "message_get", Who: team.Anyone},
	Description: "Show a message, its receipts and any reply. With watch, first sleep until " +
		"a followup is delivered, a steer acked or a question answered.",
}, planThread, text.Thread)

func planThread(c call.Context, args wire.MessageGetArgs) (plan call.Plan[*wire.Thread], err error) {
	start, err := c.Pages().Number(args.Page)
	if err != nil {
		return plan, err
	}
	plan.Wait = ifWatching(c, args.Waiting, threadWait(c, args.ID))
	plan.Answer = func(tx *db.Tx) (*wire.Thread, error) {
		thread, err := readThread(c, tx, args.ID)
		if err != nil {
			return nil, err
		}
		if start > int64(len(thread.Body)) {
			return nil, paging.ErrToken()
		}
		thread.Reply = handReply(c, thread)
		thread.Message = c.Hand(thread.Message)
		// The receipts were read before this result delivered the message.
		for i, receipt := range thread.Recipients {
			isOwn := thread.State != "" && receipt.Member == c.Actor().Name
			if isOwn && receipt.State == wire.MessageQueued && thread.State != receipt.State {
				thread.Recipients[i].State = thread.State
				thread.Recipients[i].DeliveredAt = tx.Now
			}
		}
		return thread, nil
	}
	return plan, nil
}

var ask = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "ask", Who: team.Participants, Effect: team.Speaks},
	Stores:      true,
	Description: "Ask a teammate or the user a question, and sleep until the answer comes.",
}, planQuestion, text.Answer)

func planQuestion(c call.Context, args wire.AskArgs) (plan call.Plan[*wire.Answer], err error) {
	sendQuestion := func(tx *db.Tx) (*wire.Answer, error) {
		sent, err := send(c, tx, wire.Message{To: args.To, Body: args.Body, Mode: wire.ModeQuestion, Options: args.Options})
		if err != nil {
			return nil, err
		}
		return &wire.Answer{ID: sent.ID}, nil
	}
	if !args.Waits() {
		plan.Answer = sendQuestion
		return plan, nil
	}
	plan.Answer = func(tx *db.Tx) (*wire.Answer, error) {
		// A refused call changes nothing, so the wait must be sure of its place before the question is sent.
		err := c.KeepPlace(tx)
		if err != nil {
			return nil, err
		}
		return sendQuestion(tx)
	}
	plan.Then = func(asked *wire.Answer) (call.Plan[*wire.Answer], error) {
		wait := threadWait(c, asked.ID)
		wait.Timeout = args.Timeout
		answer := func(tx *db.Tx) (*wire.Answer, error) { return readAnswer(c, tx, asked.ID) }
		return call.Plan[*wire.Answer]{Wait: wait, Answer: answer}, nil
	}
	return plan, nil
}

func readAnswer(c call.Context, tx *db.Tx, question wire.MessageID) (*wire.Answer, error) {
	thread, err := readThread(c, tx, question)
	if err != nil {
		return nil, err
	}
	if thread.Reply == nil && isOver(thread) {
		c.Warn("No answer will come: the question is %s.", thread.Recipients[0].State)
	}
	return &wire.Answer{ID: question, Reply: handReply(c, thread)}, nil
}

func readThread(c call.Context, tx *db.Tx, id wire.MessageID) (*wire.Thread, error) {
	me := c.Actor()
	m, err := team.GetMessage(tx, me, id)
	if err != nil {
		return nil, err
	}
	thread := &wire.Thread{Message: m.Message, Recipients: team.Receipts(tx, me.Team.ID, id)}
	if reply := team.Reply(tx, me, m); reply != nil {
		thread.Reply = &reply.Message
	}
	return thread, nil
}

func handReply(c call.Context, thread *wire.Thread) *wire.Message {
	if thread.Reply == nil {
		return nil
	}
	return new(c.Hand(*thread.Reply))
}

// isOver reports whether a message has got as far as it was meant to, or ever will.
func isOver(thread *wire.Thread) bool {
	question := thread.AwaitsAnswer()
	if question && thread.Reply != nil {
		return true
	}
	return !slices.ContainsFunc(thread.Recipients, func(receipt wire.Receipt) bool {
		switch receipt.State {
		case wire.MessageDelivered:
			return question || thread.Mode == wire.ModeSteer
		case wire.MessageConsumed:
			return question
		}
		return receipt.State == wire.MessageQueued
	})
}

// threadWait waits for a message's receipts, or for its answer.
func threadWait(c call.Context, id wire.MessageID) *call.Wait {
	var question bool
	var awaited string
	wants := func(change *watch.Change) bool {
		mayAnswer := question && change.Type == "message.sent"
		return change.Topic() == watch.Message && (change.Number == int64(id) || mayAnswer)
	}
	check := func(tx *db.Tx) (call.Progress, error) {
		thread, err := readThread(c, tx, id)
		if err != nil {
			return call.Progress{}, err
		}
		// These are set once, by the first look: after that the hub reads them.
		if awaited == "" {
			question = thread.AwaitsAnswer()
			awaited = fmt.Sprintf("%s to take in %s", prose.Name(thread.To), id)
			if question {
				awaited = team.AwaitingAnswer(thread.To, id)
			}
		}
		return call.Progress{Met: isOver(thread), Awaited: awaited}, nil
	}
	return &call.Wait{Wants: wants, Check: check}
}
