package call

import (
	"context"
	"fmt"
	"iter"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// Context is all that a tool sees of a call.
type Context interface {
	// Context ends when the caller hangs up.
	Context() context.Context
	// Token is the caller's.
	Token() team.Token
	// Actor is who the caller is in its team. It is nil for a call in no team.
	Actor() *team.Actor
	// Warn tells the caller of something that was ignored or changed.
	Warn(format string, values ...any)
	// Pages makes and reads this tool's page tokens.
	Pages() paging.Tokens

	// These are for planning, before the transaction.

	// NamedTeam is the call's team argument, and JoinTeam makes a call in no team one in that team.
	NamedTeam() string
	JoinTeam() error
	// Read runs fn on a snapshot, unless the token has been revoked.
	Read(fn func(*db.Tx) error) error
	// AckAhead takes a long list of acks in short transactions of their own. It returns the few that are left for Ack.
	AckAhead(ids []string) (rest []string, err error)
	// Follow prepares to report the changes that pass a filter.
	Follow(wire.Following, watch.Filter) (*Follower, error)
	// Relay prepares to send on those after a cursor, or with none from now. It is only for [Service.RunStreaming].
	Relay(filter watch.Filter, since string) *Relay

	// These are for the answer, inside the transaction.

	// Room is how much more the result may hold.
	Room() *paging.Room
	// Writes is false if the call's wait has ended for anything but its condition. It must then take nothing.
	Writes() bool
	// KeepPlace takes a place among the caller's waits now, so that a later wait of this call cannot be refused.
	KeepPlace(*db.Tx) error
	// Ack consumes messages of the caller's.
	Ack(tx *db.Tx, ids []string)
	// Hand puts a message in the result, which delivers it if it is the caller's. It returns it as it will then be.
	Hand(wire.Message) wire.Message
	// HandAll is Hand for as many messages as fit a room.
	HandAll(room *paging.Room, messages iter.Seq[*team.Message], limit int) paging.List[wire.Message]
	// NoteRead says that the result shows a reader, usually the caller, all or part of a key as it is now.
	// The version is 0 if the key is absent.
	NoteRead(tx *db.Tx, reader *team.Actor, key string, version int64)
	// ShowsWhole says that the result has all of that key, and so need not also say that it has changed.
	ShowsWhole(key string)
	// Readers says which version of a key each member has read.
	Readers(tx *db.Tx, key string) []wire.Reader
	// Attendance is who is there, not counting this call's own wait.
	Attendance(*db.Tx) *team.Attendance
	// Subscription lets the waits that one change has woken share a read. It is nil unless the call waits.
	Subscription() *watch.Subscription
}

func (c *call) Context() context.Context { return c.ctx }

func (c *call) Token() team.Token { return c.request.Caller.Token }

func (c *call) Actor() *team.Actor { return c.actor }

func (c *call) Warn(format string, values ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, values...))
}

func (c *call) Pages() paging.Tokens { return paging.Tokens(c.tool.Name) }

func (c *call) NamedTeam() string { return c.address.Team }

func (c *call) Read(fn func(*db.Tx) error) error {
	return c.transact(team.Reads, func(tx *db.Tx) (need, error) { return needsNothing, fn(tx) })
}

func (c *call) Room() *paging.Room { return c.outcome.room }

func (c *call) Writes() bool { return c.outcome.writes }

func (c *call) Attendance(tx *db.Tx) *team.Attendance {
	attendance := c.service.presence.Attendance(tx, c.actor.Team)
	if c.waiter == nil {
		return attendance
	}
	return attendance.Without(c.waiter.parked)
}

func (c *call) Subscription() *watch.Subscription {
	if c.waiter == nil {
		return nil
	}
	return c.waiter.subscription
}

// isMember is false for the operator, a viewer and an observer, none of whom is steered or goes offline.
func (c *call) isMember() bool { return c.actor != nil && c.actor.IsMember() && !c.request.Observe }
