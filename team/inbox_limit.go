package team

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// withRoom returns the recipients whose inboxes have room for the actor's message. Each sender has room of its own
// in each inbox, and a message to everyone goes to all who have it. So nobody can block what others send or get.
//
// The lead's steers always fit, and so does all that the user sends.
func withRoom(tx *db.Tx, a *Actor, m *Message, to []*Member) (open []*Member, warnings []string, err error) {
	if m.Urgency() > urgencyOther || m.Source == wire.SourceUser {
		return to, nil, nil
	}
	var full []string
	for _, recipient := range to {
		if hasRoom(tx, recipient, a.ID, m.size()) {
			open = append(open, recipient)
		} else {
			full = append(full, recipient.Name)
		}
	}
	if len(full) == 0 {
		return to, nil, nil
	}
	names := prose.List(prose.Names(full), 5)
	if len(open) == 0 {
		return nil, nil, fault.New(fault.InboxFull, "Nothing was sent: 1 MiB of your messages is still unread by %s. "+
			"Wait until they are read, or write to the blackboard.", names)
	}
	return open, []string{fmt.Sprintf("This did not go to %s, where 1 MiB of your messages is still unread.", names)}, nil
}

func hasRoom(tx *db.Tx, recipient *Member, sender int64, size int) bool {
	if recipient.inboxBytes+size <= wire.MaxInbox {
		return true
	}
	unread := tx.Int(`SELECT CAST(sum(r.size) AS BIGINT) FROM receipts r /* INDEXED BY receipts_queued */
		WHERE r.member_id = $1 AND r.state = 'queued'
			AND (SELECT sender_id FROM messages WHERE team_id = r.team_id AND number = r.message) = $2`, recipient.ID, sender)
	return int(unread)+size <= wire.MaxInbox
}
