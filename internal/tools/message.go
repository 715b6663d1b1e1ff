package tools

import (
	"cmp"
	"iter"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

var sendMessage = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "send_message", Who: team.Participants, Effect: team.Speaks},
	Stores:      true,
	Description: "Send a message to a teammate or the user. Steer only for what cannot wait.",
}, planSend, text.MessageSent)

func planSend(c call.Context, args wire.SendMessageArgs) (call.Plan[*wire.MessageSent], error) {
	draft := wire.Message{
		To:       args.To,
		Body:     args.Body,
		Mode:     cmp.Or(args.Mode, wire.ModeFollowup),
		Hold:     args.Hold,
		Replaces: args.Replaces,
		ReplyTo:  args.ReplyTo,
		Type:     args.Type,
	}
	answer := func(tx *db.Tx) (*wire.MessageSent, error) {
		m := &team.Message{Message: draft}
		if args.Forward != 0 {
			err := team.Forward(tx, c.Actor(), args.Forward, m)
			if err != nil {
				return nil, err
			}
		}
		sent, err := send(c, tx, m.Message)
		if err != nil || args.Persist == "" {
			return sent, err
		}
		return sent, persist(c, tx, blackboard.Write{Key: args.Persist, Value: m.Body})
	}
	toOthers := args.ReplyTo == 0 && args.Replaces == 0 && !c.Actor().Is("", args.To)
	return call.Plan[*wire.MessageSent]{Answer: answer, LeavesInbox: toOthers}, nil
}

func send(c call.Context, tx *db.Tx, draft wire.Message) (*wire.MessageSent, error) {
	m := &team.Message{Message: draft}
	recipients, warnings, err := team.Send(tx, c.Actor(), m)
	if err != nil {
		return nil, err
	}
	warnOf(c, warnings)
	sent := &wire.MessageSent{ID: m.ID, Mode: m.Mode, Recipients: []wire.Receipt{}}
	attendance := c.Attendance(tx)
	for _, member := range recipients {
		receipt := wire.Receipt{Member: member.Name, State: wire.MessageQueued, Presence: attendance.Of(member).Presence}
		receipt.Listening, receipt.NotListening = attendance.Listening(member)
		sent.Recipients = append(sent.Recipients, receipt)
	}
	warnOfDeaf(c, sent.Recipients)
	return sent, nil
}

// persist stores a message's body at a key. A hold allows the message but not this, unless the message has just lifted it.
func persist(c call.Context, tx *db.Tx, write blackboard.Write) error {
	err := c.Actor().Refresh(tx)
	if err != nil {
		return err
	}
	err = c.Actor().CheckFree()
	if err != nil {
		return err
	}
	_, err = putKey(c, tx, write)
	return err
}

var ackMessages = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "ack_messages", Who: team.Participants, Effect: team.Speaks, EvenIfClosed: true},
	Description: "Confirm that you have acted on steers. ack on any other call does the same.",
}, planAck, text.Done)

func planAck(c call.Context, args wire.AckMessagesArgs) (call.Plan[*wire.Done], error) {
	rest, err := c.AckAhead(args.IDs)
	answer := func(tx *db.Tx) (*wire.Done, error) {
		c.Ack(tx, rest)
		return &wire.Done{OK: true}, nil
	}
	return call.Plan[*wire.Done]{Answer: answer}, err
}

var readMessages = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "read_messages", Who: team.Anyone},
	Description: "Read your messages. With watch, first sleep until there is a new one.",
}, planMessageList, text.MessageList)

func planMessageList(c call.Context, args wire.ReadMessagesArgs) (plan call.Plan[*wire.MessageList], err error) {
	me := c.Actor()
	from, err := c.Pages().Number(args.Page)
	if args.Show == wire.ShowTeam {
		err = cmp.Or(me.CheckReadsAllMessages(), err)
	}
	if err != nil {
		return plan, err
	}
	self := me.ID
	if self == 0 && args.Show != wire.ShowAll && args.Show != wire.ShowTeam {
		c.Warn(`A viewer has no inbox; show "all" lists the team's messages.`)
	}
	limit := pageLimit(c, args.Limit)

	plan.Wait = ifWatching(c, args.Waiting, &call.Wait{
		Wants: isMessageFor(self),
		Check: func(tx *db.Tx) (call.Progress, error) {
			first := slices.Collect(team.Undelivered(tx, self, 0, 1))
			return call.Progress{Met: len(first) > 0, Awaited: "a new message"}, nil
		},
	})
	plan.Answer = func(tx *db.Tx) (*wire.MessageList, error) {
		messages := c.HandAll(c.Room(), chooseMessages(tx, me, args.Show, from, limit+1), limit)
		nextPage := messages.NextPage(c.Pages(), func(m wire.Message) any { return int64(m.ID) })
		return &wire.MessageList{Messages: messages.Items, NextPage: nextPage}, nil
	}
	return plan, nil
}

func chooseMessages(tx *db.Tx, me *team.Actor, show wire.Show, from int64, limit int) iter.Seq[*team.Message] {
	switch show {
	case wire.ShowUnacked:
		return team.Unacked(tx, me.ID, from, limit)
	case wire.ShowAll, wire.ShowTeam:
		everyones := show == wire.ShowTeam || me.ID == 0 // a viewer has none of its own
		return team.History(tx, me, everyones, from, limit)
	}
	return team.Undelivered(tx, me.ID, from, limit)
}

// isMessageFor chooses the changes that are a new message for a member.
func isMessageFor(member int64) func(*watch.Change) bool {
	return func(change *watch.Change) bool { return change.Type == "message.sent" && change.MemberID == member }
}

func messagesOf(messages iter.Seq[*team.Message]) iter.Seq[wire.Message] {
	return each(messages, func(m *team.Message) wire.Message { return m.Message })
}
