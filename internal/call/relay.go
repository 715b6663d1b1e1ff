package call

import (
	"context"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/watch"
)

// mostRelayed is how many changes one call sends before it ends. A client that is slow to read them
// then has no more than these between itself and a steer.
const mostRelayed = 500

// RunStreaming is Run for a tool with a [Relay], whose changes go to sink before the answer.
func (s *Service) RunStreaming(ctx context.Context, tool *Tool, request Request, sink Sink) (Response, error) {
	free, err := s.TakeStreamSlot(request.Caller)
	if err != nil {
		return Response{}, CountRefusal(err)
	}
	defer free()
	request.sink = sink
	return s.Run(ctx, tool, request)
}

// Relay is a wait that sends each change on, and sleeps again. All else is as in any wait: the team sees
// it, and a steer, a revoked token or the server's stopping ends it.
//
// It gets its changes from the hub, which has read them once for everybody. It looks at a snapshot
// of its own only to begin, to catch up, and when something may end it.
type Relay struct {
	call   *call
	filter watch.Filter

	since   string // the cursor to begin after, or "" for now
	at      watch.Position
	current bool // at is known, and the hub has every later change
	sent    int
	begun   bool      // the client has been given a cursor
	lookAt  time.Time // when time alone may end the wait, if it may

	// What the latest look has found after at, and how far it got.
	found []*watch.Change
	end   watch.Position
}

func (c *call) Relay(filter watch.Filter, since string) *Relay {
	return &Relay{call: c, filter: c.withoutOwn(filter), since: since}
}

// Wait returns the wait. awaited completes "ada waits for …".
func (r *Relay) Wait(awaited string) *Wait {
	return &Wait{Wants: r.filter.Matches, relay: r, Check: func(tx *db.Tx) (Progress, error) {
		err := r.read(tx)
		return Progress{Met: r.sent+len(r.found) == mostRelayed, Awaited: awaited}, err
	}}
}

// Rest returns the changes that have not been sent when the wait ends, for its answer.
func (r *Relay) Rest() wire.Followed {
	actor := r.call.actor
	rest := wire.Followed{Cursor: r.end.Cursor(actor.Team.UID), MoreChanges: r.end != actor.Head}
	for _, change := range r.found {
		public, _ := publicChange(change)
		rest.Changes = append(rest.Changes, public)
	}
	return rest
}

// read finds the changes that have not been sent.
func (r *Relay) read(tx *db.Tx) (err error) {
	actor := r.call.actor
	t := actor.Team
	r.found = nil
	r.end = actor.Head
	since := r.since
	if r.begun {
		since = r.at.Cursor(t.UID)
	}
	from := actor.Head.Rev
	if since != "" {
		// The cursor is checked at each look, since a failover may have lost the change that it names.
		from, err = watch.Resolve(tx, t.ID, t.UID, actor.Head, since)
	}
	if err == nil && from < actor.Head.Rev {
		r.find(tx, from)
	}
	r.current = err == nil && !tx.Failed()
	return err
}

func (r *Relay) find(tx *db.Tx, from int64) {
	for change := range watch.Matching(tx, r.call.actor.Team.ID, from, &r.filter) {
		r.found = append(r.found, change)
		if r.sent+len(r.found) == mostRelayed {
			r.end = change.Position
			return
		}
	}
}

// around returns the turn of the wait's loop, which calls look only if it must.
func (r *Relay) around(look safewait.Look) safewait.Look {
	subscription := r.call.waiter.subscription
	subscription.Keep()
	return func(expired bool) (safewait.Reason, time.Time, error) {
		kept := subscription.Take()
		changes := slices.DeleteFunc(kept.Changes, func(c *watch.Change) bool { return c.Rev <= r.at.Rev })
		if r.current && len(changes) == 0 {
			r.advance(kept.End) // or a long time without news could leave it behind the kept history
		}
		if !expired && !kept.MustLook && r.maySend(changes) {
			return r.send(changes, kept.End)
		}

		r.current = false
		reason, again, err := look(expired)
		r.lookAt = again
		if reason != "" || err != nil || !r.current {
			return reason, again, err
		}
		found := r.found
		r.found = nil
		return r.send(found, r.end)
	}
}

// maySend reports whether a look would do nothing but find these changes.
func (r *Relay) maySend(changes []*watch.Change) bool {
	actor := r.call.actor
	// The log does not show the revoking of a token that belongs to no one team.
	if actor.Token.Team == 0 && actor.Token.Kind != wire.KindOperator {
		return false
	}
	isDue := !r.lookAt.IsZero() && !time.Now().Before(r.lookAt)
	mayEnd := slices.ContainsFunc(changes, func(c *watch.Change) bool { return c.Concerns(actor.ID) })
	return r.current && !isDue && !mayEnd && r.sent+len(changes) < mostRelayed
}

// send passes on the changes up to end, and says when the loop must next turn.
func (r *Relay) send(changes []*watch.Change, end watch.Position) (safewait.Reason, time.Time, error) {
	t := r.call.actor.Team
	var batch Batch
	for _, change := range changes {
		batch.Events = append(batch.Events, changeEvent(t, change))
	}
	if !r.begun && len(changes) == 0 {
		batch.Events = append(batch.Events, Event{Cursor: end.Cursor(t.UID)})
	}
	r.begun = true
	r.sent += len(changes)
	r.advance(end)

	again, err := r.call.request.sink(batch)
	if !r.lookAt.IsZero() && r.lookAt.Before(again) {
		again = r.lookAt
	}
	return "", again, err
}

func (r *Relay) advance(to watch.Position) {
	if to.Rev > r.at.Rev {
		r.at = to
	}
}
