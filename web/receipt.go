package web

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

// receipt is how far a message has got with all of its recipients.
type receipt struct {
	State wire.MessageState // the last step that it has completed
	Steps []step
	open  int // recipients that have yet to consume it
}

type step struct {
	Name   wire.MessageState
	Done   bool
	Detail string // how long it took, or how many have got there
}

func readReceipt(tx *db.Tx, teamID int64, m *team.Message) receipt {
	counts := team.CountReceipts(tx, teamID, m.ID)
	owed := counts.All - counts.Undeliverable
	r := receipt{open: counts.Unconsumed()}
	r.reach(wire.MessageQueued, "")

	progress := func(state wire.MessageState, count int, from, at db.Time) {
		optional := state == wire.MessageConsumed && m.Mode == wire.ModeFollowup
		switch {
		case count > 0 && count >= owed:
			r.reach(state, took(at.Sub(from)))
		case count > 0:
			r.Steps = append(r.Steps, step{Name: state, Detail: fmt.Sprintf("%d of %d", count, owed)})
		case r.open > 0 && !optional:
			r.Steps = append(r.Steps, step{Name: state})
		}
	}
	progress(wire.MessageDelivered, counts.Delivered, m.SentAt, counts.DeliveredAt)
	progress(wire.MessageConsumed, counts.Consumed, counts.DeliveredAt, counts.ConsumedAt)

	switch {
	case counts.Replaced > 0:
		r.reach(wire.MessageReplaced, "")
	case owed == 0:
		r.reach(wire.MessageUndeliverable, "")
	}
	return r
}

func (r *receipt) reach(state wire.MessageState, detail string) {
	r.State = state
	r.Steps = append(r.Steps, step{Name: state, Done: true, Detail: detail})
}

type recipient struct {
	Name, State, ToDeliver, ToConsume string
}

func readRecipients(tx *db.Tx, teamID int64, m *team.Message) (all []recipient) {
	for _, r := range team.Receipts(tx, teamID, m.ID) {
		one := recipient{Name: r.Member, State: string(r.State)}
		if r.DeliveredAt != 0 {
			one.ToDeliver = took(r.DeliveredAt.Sub(m.SentAt))
		}
		if r.ConsumedAt != 0 {
			one.ToConsume = took(r.ConsumedAt.Sub(r.DeliveredAt))
		}
		all = append(all, one)
	}
	return all
}
