package web

import (
	"cmp"
	"slices"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

type messageList struct {
	Messages []*message
	Pager    pager
	Composer composer
}

var messagesPage = &page{template: "messages", tab: "messages", load: loadMessages}

func loadMessages(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Messages"
	ids, err := v.chooseMessages(tx, v.number("before"), messagesPerPage+1)
	if err != nil {
		return nil, err
	}
	ids, more := firstOf(ids, messagesPerPage)
	var next int64
	if more {
		next = int64(ids[len(ids)-1])
	}
	return messageList{
		Messages: v.messages(tx, "list", ids...),
		Pager:    v.pagerByAge("messages", next),
		Composer: composer{visit: v},
	}, nil
}

// chooseMessages lists the messages that the URL asks for, newest first.
func (v *visit) chooseMessages(tx *db.Tx, before int64, limit int) ([]wire.MessageID, error) {
	switch v.Param("show") {
	case "inbox":
		isNewer := func(id wire.MessageID) bool { return before > 0 && int64(id) >= before }
		ids := slices.DeleteFunc(slices.Sorted(slices.Values(v.Team.inbox)), isNewer)
		slices.Reverse(ids)
		return ids, nil
	case "unconsumed":
		return team.UnconsumedSteers(tx, v.Team.ID, before, limit), nil
	}
	var of int64
	if !v.actor.SeesAllMessages() {
		of = v.actor.ID
	}
	if name := v.Param("member"); name != "" {
		m, err := team.FindMember(tx, v.Team.ID, name)
		if err != nil {
			return nil, err
		}
		of = m.ID
	}
	return team.MessagesOf(tx, v.Team.ID, of, before, limit), nil
}

type thread struct {
	Message     *message
	Earlier     []*message
	Replies     []*message
	MoreReplies bool
	Recipients  []recipient
}

var messagePage = &page{template: "message", tab: "messages", load: loadThread}

func loadThread(v *visit, tx *db.Tx) (any, error) {
	var id wire.MessageID
	_ = id.UnmarshalText([]byte(api.PathValue(v.request, "id"))) // there is no message 0
	found := v.messages(tx, "message", id)
	if found == nil {
		return nil, fault.New(fault.NotFound, "There is no such message, or it is older than the kept history.")
	}
	v.Title = "Message " + id.String()
	m := found[0]
	m.Whole = true
	replies, more := firstOf(team.RepliesTo(tx, v.Team.ID, id, messagesPerPage+1), messagesPerPage)
	return thread{
		Message:     m,
		Earlier:     v.messages(tx, "earlier", cmp.Or(m.ReplyTo, m.Replaces)),
		Replies:     v.messages(tx, "reply", replies...),
		MoreReplies: more,
		Recipients:  readRecipients(tx, v.Team.ID, m.Message),
	}, nil
}
