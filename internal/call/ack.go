package call

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// acksAtOnce is how many acks share a transaction. A call may have ten thousand.
const acksAtOnce = 100

func (c *call) takeAcks() error {
	if len(c.address.Ack) == 0 {
		return nil
	}
	if c.actor == nil || c.actor.ID == 0 {
		c.Warn("ack was ignored: this call has no inbox.")
		return nil
	}
	rest, err := c.AckAhead(c.address.Ack)
	if err != nil || len(rest) == 0 {
		return err
	}
	return c.transact(team.Speaks, func(tx *db.Tx) (need, error) {
		c.Ack(tx, rest)
		return needsNothing, nil
	})
}

func (c *call) Ack(tx *db.Tx, ids []string) {
	for _, given := range ids {
		var id wire.MessageID
		err := id.UnmarshalText([]byte(given))
		if err != nil {
			c.Warn("%s was not acked: a message id looks like m12.", prose.Name(prose.Shorten(given, 40)))
			continue
		}
		c.warnings = append(c.warnings, team.Ack(tx, c.actor, id)...)
	}
}

func (c *call) AckAhead(given []string) (rest []string, err error) {
	if len(given) <= acksAtOnce {
		return given, nil
	}
	ids := make([]wire.MessageID, len(given))
	for i, text := range given {
		_ = ids[i].UnmarshalText([]byte(text)) // What is no id stays 0, which nobody has received.
	}
	var received []wire.MessageID
	err = c.Read(func(tx *db.Tx) error {
		received = team.Received(tx, c.actor.ID, ids)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// Those that name no message of the caller's get their warnings with the call's own transaction.
	unknown := 0
	for i, id := range ids {
		_, isReceived := slices.BinarySearch(received, id)
		if isReceived {
			continue
		}
		unknown++
		if unknown <= acksAtOnce {
			rest = append(rest, given[i])
		}
	}
	if unknown > len(rest) {
		c.Warn("%d ids were not acked: you have received no such messages.", unknown)
	}
	for some := range slices.Chunk(received, acksAtOnce) {
		err := c.transact(team.Speaks, func(tx *db.Tx) (need, error) {
			c.warnings = append(c.warnings, team.Ack(tx, c.actor, some...)...)
			return needsNothing, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return rest, nil
}
