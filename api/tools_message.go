package api

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

type sendArguments struct {
	To       string         `json:"to" doc:"A member, lead, user, or for the lead *. A reply may leave it out."`
	Body     args.Text      `json:"body" required:"true"`
	Mode     string         `json:"mode" enum:"followup,steer" doc:"A followup (default) queues; a steer is urgent and ends the recipient's wait."`
	Hold     bool           `json:"hold" for:"lead" doc:"A steer that stops the recipient's writes and tools until it acks."`
	Replaces team.MessageID `json:"replaces" doc:"An earlier message of yours to withdraw."`
	ReplyTo  team.MessageID `json:"reply_to" doc:"The message that this answers."`
	Type     string         `json:"message_type" doc:"A free label."`
	Persist  string         `json:"persist_to_blackboard" doc:"A key to store the body at too."`
}

type messageSent struct {
	ID         team.MessageID `json:"id"`
	Mode       string         `json:"mode"`
	Recipients []team.Receipt `json:"recipients"`
}

func (r messageSent) write(p *page) {
	p.line("Sent %s as a %s.", r.ID, r.Mode)
	writeReceipts(p, r.Recipients)
}

func writeReceipts(p *page, receipts []team.Receipt) {
	const most = 10
	for _, r := range receipts[:min(len(receipts), most)] {
		if r.Presence == "" {
			p.line("- %s: %s", prose.Name(r.Member), r.State)
		} else {
			p.line("- %s: %s; it is %s", prose.Name(r.Member), r.State, r.Presence)
		}
	}
	if len(receipts) > most {
		states := map[string]int{}
		for _, r := range receipts[most:] {
			states[r.State]++
		}
		for _, state := range slices.Sorted(maps.Keys(states)) {
			p.line("- %d more: %s", states[state], state)
		}
	}
}

var _ = define(about{
	name: "send_message", who: participants, effect: speaks,
	description: "Send a message to a teammate or the user. Steer only for what cannot wait.",
}, func(c *call, tx *db.Tx, a sendArguments) (messageSent, error) {
	r, err := c.send(tx, &team.Message{To: a.To, Body: string(a.Body), Mode: cmp.Or(a.Mode, team.ModeFollowup),
		Hold: a.Hold, Replaces: a.Replaces, ReplyTo: a.ReplyTo, Type: a.Type})
	if err == nil && a.Persist != "" {
		// The reply may just have lifted a hold.
		if err = cmp.Or(c.actor.Refresh(tx), c.actor.CheckFree()); err == nil {
			_, err = c.put(tx, blackboard.Write{Key: a.Persist, Value: string(a.Body)})
		}
	}
	return r, err
})

func (c *call) send(tx *db.Tx, m *team.Message) (messageSent, error) {
	if m.Body == "" {
		return messageSent{}, fault.Invalid("body is empty. Say what the recipient should know or do.")
	}
	to, warnings, err := team.Send(tx, c.actor, m)
	if err != nil {
		return messageSent{}, err
	}
	c.warnings = append(c.warnings, warnings...)
	c.sameInbox = m.ReplyTo == 0 && m.Replaces == 0 && m.To != c.actor.Name
	r, present := messageSent{m.ID, m.Mode, []team.Receipt{}}, c.presence.Attendance(tx, c.actor.Team)
	for _, recipient := range to {
		r.Recipients = append(r.Recipients, team.Receipt{Member: recipient.Name, State: team.Queued, Presence: present.Of(recipient).Presence})
	}
	return r, nil
}

type ackArguments struct {
	IDs []string `json:"ids" required:"true"`
}

var _ = define(about{
	name: "ack_messages", who: participants, effect: speaks, whenClosed: true,
	description: "Confirm that you have acted on steers. ack on any other call does the same.",
}, func(c *call, tx *db.Tx, a ackArguments) (done, error) {
	c.consume(tx, a.IDs)
	return done{true}, nil
})

// deliverAll lists the messages that fit and hands them to the caller.
func (c *call) deliverAll(all iter.Seq[*team.Message], limit int) listing[*team.Message] {
	l := fill(c, all, limit, shape[*team.Message]{messageSize, func(m *team.Message, room int) string {
		if c.shownAsSteer(m) {
			return ""
		}
		return messageText(m, room)
	}})
	for _, m := range l.items {
		c.deliver(m)
	}
	return l
}

// isMessageFor reports whether a change is a new message for a member.
func isMessageFor(member int64, change *watch.Change) bool {
	return change.Type == "message.sent" && change.MemberID == member
}

type readMessagesArguments struct {
	Show string `json:"show" enum:"new,unacked,all,team" doc:"Default new. all has what you sent too, newest first; team (lead only) everyone's."`
	watchArguments
	pageArguments
}

type messageList struct {
	Messages []*team.Message `json:"messages"`
	NextPage string          `json:"next_page,omitempty"`

	text string
}

func (r messageList) write(p *page) {
	p.add(cmp.Or(r.text, "No further messages.\n"))
	p.next(r.NextPage)
}

var _ = definePlanned(about{
	name: "read_messages", who: anyone,
	description: "Read your messages. With watch, first sleep until there is a new one.",
}, func(c *call, a readMessagesArguments) (plan[messageList], error) {
	from, err := c.pageNumber(a.Page)
	if a.Show == "team" && c.actor.Role == team.RoleMember {
		err = fault.New(fault.Forbidden, `Only the lead reads everyone's messages. show "all" lists yours.`)
	}
	self := c.actor.ID
	w := a.when(&wait{
		awaited: "a message",
		wants:   func(change *watch.Change) bool { return isMessageFor(self, change) },
		met:     func(tx *db.Tx) (bool, error) { return len(slices.Collect(team.Undelivered(tx, self, 0, 1))) > 0, nil },
	})
	return plan[messageList]{w, func(tx *db.Tx) (messageList, error) {
		limit := c.limit(a.Limit)
		all := team.Undelivered(tx, self, from, limit+1)
		switch a.Show {
		case "unacked":
			all = team.Unacked(tx, self, from, limit+1)
		case "all", "team":
			all = team.History(tx, c.actor, self == 0 || a.Show == "team", from, limit+1)
		}
		if self == 0 && a.Show != "all" && a.Show != "team" {
			c.warn(`A viewer has no inbox; show "all" lists the team's messages.`)
		}
		l := c.deliverAll(all, limit)
		return messageList{l.items, l.nextPage(c, func(m *team.Message) any { return int64(m.ID) }), l.text}, nil
	}}, err
})
