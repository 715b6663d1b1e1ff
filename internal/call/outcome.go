package call

import (
	"iter"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
)

// steersUnderLock is how many steers the result of a write shows. Each costs a query, for which other teams would wait.
const steersUnderLock = 200

// outcome is what one transaction makes of a call. A wait makes many, and only the last counts.
type outcome struct {
	reason  safewait.Reason // why the wait ends, or ""
	again   db.Time         // when a wait that goes on must look unwoken
	endedBy []team.Steer    // the steers that end the wait
	writes  bool

	steers  text.Steers
	changed text.ChangedKeys
	room    *paging.Room
	result  wire.Result
	text    string

	queued map[wire.MessageID]wire.Message // the caller's undelivered messages that the call has read
	shown  []wire.MessageID                // the messages in the result, beside the steers
	unread int                             // the followups that the result leaves undelivered

	// What the answer uses up:
	delivering   []wire.Message
	receiptsOwed bool // for delivering and endedBy
	read         []keyRead
	advance      func() // moves the member's place in the log
}

// readNews reads what comes first in any result, and sets the room that this leaves for the tool.
func (c *call) readNews(tx *db.Tx) {
	c.readSteers(tx)
	c.readChangedKeys(tx)
	c.outcome.room = paging.ForJSON()
	if c.wantsText() {
		c.outcome.room = c.frame().Room()
	}
}

// readSteers chooses the steers that the result shows.
func (c *call) readSteers(tx *db.Tx) {
	o := &c.outcome
	o.steers = text.Steers{}
	if c.isMember() && !c.tool.ForPrograms && c.actor.Steers > 0 {
		var headings []wire.Message
		for _, steer := range team.Steers(tx, c.actor) {
			headings = append(headings, steer.Message.Message)
		}
		limit := len(headings)
		if tx.Writable() {
			limit = steersUnderLock
		}
		o.steers = text.ChooseSteers(headings, limit, c.wantsText(), func(heading wire.Message) wire.Message {
			whole, err := team.GetMessage(tx, c.actor, heading.ID)
			if err != nil {
				return heading // the transaction has failed
			}
			return c.offer(whole.Message)
		})
	}
}

// rereadSteers is readSteers after a write that may have changed them.
func (c *call) rereadSteers(tx *db.Tx) {
	if c.isMember() {
		_ = c.actor.Refresh(tx) // a write stands even if it has ended its own token
		c.readSteers(tx)
	}
}

func (c *call) wantsText() bool { return c.request.Format == Text && !c.tool.ForPrograms }

// offer notes that a message may be shown, and returns it as it will be if it is.
func (c *call) offer(m wire.Message) wire.Message {
	if m.State != wire.MessageQueued || c.request.Observe {
		return m
	}
	if c.outcome.queued == nil {
		c.outcome.queued = map[wire.MessageID]wire.Message{}
	}
	c.outcome.queued[m.ID] = m
	m.State = (&team.Message{Message: m}).StateOnceDelivered()
	return m
}

func (c *call) Hand(m wire.Message) wire.Message {
	c.outcome.shown = append(c.outcome.shown, m.ID)
	return c.offer(m)
}

func (c *call) HandAll(room *paging.Room, messages iter.Seq[*team.Message], limit int) paging.List[wire.Message] {
	fitting := paging.Fit(room, messages, limit, func(room *paging.Room, m *team.Message) int {
		if room.IsText() && c.outcome.steers.Has(m.ID) {
			return 0 // a text does not show it twice
		}
		return text.MessageRow.Size(room, m.Message)
	})
	handed := paging.List[wire.Message]{Items: []wire.Message{}, More: fitting.More}
	for _, m := range fitting.Items {
		handed.Items = append(handed.Items, c.Hand(m.Message))
	}
	return handed
}

// unreadAfter counts the member's followups that are still undelivered once these messages have been shown.
func (c *call) unreadAfter(shown []wire.MessageID) int {
	if !c.isMember() {
		return 0
	}
	unread := c.actor.Unread
	for id, m := range c.outcome.queued {
		if m.Mode == wire.ModeFollowup && slices.Contains(shown, id) {
			unread--
		}
	}
	return unread
}

// respond returns the answer of a call that has succeeded.
func (c *call) respond() (Response, error) {
	o := &c.outcome
	if c.wantsText() {
		return Response{Result: o.result, Body: []byte(o.text)}, nil
	}
	envelope := o.result.Common()
	envelope.Reason = o.reason
	envelope.SteerContent = o.steerContent()
	envelope.Steers = o.steers.Messages
	envelope.ChangedKeys = o.changed.Keys
	envelope.Warnings = c.warnings
	if c.isMember() && !c.tool.ForPrograms {
		envelope.Unread = &o.unread
	}
	if c.request.Format == Bare {
		return Response{Result: o.result}, nil
	}
	body, err := EncodeJSON(o.result)
	return Response{Result: o.result, Body: body}, err
}

// steerContent returns the start of the steer that ended the wait, or if only notices did, of the first of those.
func (o *outcome) steerContent() string {
	if len(o.endedBy) == 0 {
		return ""
	}
	first := max(0, slices.IndexFunc(o.endedBy, func(s team.Steer) bool { return !s.IsNotice() }))
	for _, m := range o.steers.Messages {
		if m.ID == o.endedBy[first].ID {
			return prose.Head(m.Body, 200)
		}
	}
	return ""
}
