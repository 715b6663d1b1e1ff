package web

import (
	"fmt"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

// receipt is how far a message has got with all of its recipients.
type receipt struct {
	State string // the last step that it has completed
	Steps []step
	open  int // recipients that have yet to consume it
}

type step struct {
	Name   string
	Done   bool
	Detail string // how long it took, or how many have got there
}

func readReceipt(tx *db.Tx, teamID int64, m *team.Message) receipt {
	var r receipt
	var all, delivered, consumed, replaced, undeliverable int
	var deliveredAt, consumedAt db.Time
	tx.Row(`SELECT count(*), count(nullif(delivered_at, 0)), count(nullif(consumed_at, 0)),
			count(*) FILTER (WHERE state = 'replaced'), count(*) FILTER (WHERE state = 'undeliverable'),
			coalesce(max(delivered_at), 0), coalesce(max(consumed_at), 0)
		FROM receipts WHERE team_id = $1 AND message = $2`, teamID, m.ID).
		Scan(&all, &delivered, &consumed, &replaced, &undeliverable, &deliveredAt, &consumedAt)
	r.open = all - consumed - replaced - undeliverable
	owed := all - undeliverable
	reach := func(name string, count int, from, at db.Time) {
		s := step{Name: name, Done: count > 0 && count >= owed}
		switch {
		case s.Done:
			r.State, s.Detail = name, took(at.Sub(from))
		case count > 0:
			s.Detail = fmt.Sprintf("%d of %d", count, owed)
		case r.open == 0 || name == team.Consumed && m.Mode == team.ModeFollowup: // it need never get here
			return
		}
		r.Steps = append(r.Steps, s)
	}
	r.State, r.Steps = team.Queued, []step{{Name: team.Queued, Done: true}}
	reach(team.Delivered, delivered, m.SentAt, deliveredAt)
	reach(team.Consumed, consumed, deliveredAt, consumedAt)
	switch {
	case replaced > 0:
		r.State = team.Replaced
	case owed == 0:
		r.State = team.Undeliverable
	default:
		return r
	}
	r.Steps = append(r.Steps, step{Name: r.State, Done: true})
	return r
}

type recipient struct {
	Name, State, ToDeliver, ToConsume string
}

func readRecipients(tx *db.Tx, teamID int64, m *team.Message) (all []recipient) {
	for _, r := range team.Receipts(tx, teamID, m.ID) {
		one := recipient{Name: r.Member, State: r.State}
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
