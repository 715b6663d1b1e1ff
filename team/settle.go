package team

import (
	"fmt"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
)

// toldOfNote is how many characters of a member's note the lead's notice has.
const toldOfNote = 500

// Settle applies what follows from members having settled since it last ran,
// and returns them. It goes by the stored state alone, so it makes no
// difference whether a tool, the clock or another program's SQL changed them.
func Settle(tx *db.Tx, t *Team) (settled []*Member) {
	type change struct {
		member int64
		told   string
	}
	changes := db.All(tx, func(row db.Row) (c change) {
		row.Scan(&c.member, &c.told)
		return c
	}, `SELECT id, settled_as FROM members /* INDEXED BY members_unhandled */ WHERE team_id = $1 AND unhandled ORDER BY id`, t.ID)
	for _, c := range changes {
		m := GetMember(tx, c.member)
		if m == nil {
			continue
		}
		switch how := m.Settled(); how {
		case c.told:
		case "":
			tx.Exec(`UPDATE members SET expected_at = $2 WHERE id = $1`, m.ID, tx.Now)
		default:
			tellLead(tx, t, m)
			if how == Done && m.Lifecycle == ephemeral && m.Role != RoleLead {
				SetStatus(tx, Server(t), m, Removed, m.Note)
			}
			if m.Status == Removed {
				tx.Exec(`UPDATE tokens SET revoked = TRUE WHERE team_id = $1 AND member_id = $2 AND NOT revoked`, t.ID, m.ID)
				tx.Exec(`UPDATE receipts SET state = 'undeliverable' WHERE member_id = $1 AND (state = 'queued' OR state = 'delivered' AND urgency > 0)`, m.ID)
			}
			settled = append(settled, m)
		}
		tx.Exec(`UPDATE members SET unhandled = FALSE, settled_as = $2 WHERE id = $1`, m.ID, m.Settled())
	}
	return settled
}

func tellLead(tx *db.Tx, t *Team, m *Member) {
	if m.Role == RoleLead || m.Status == Removed {
		return
	}
	body := prose.Name(m.Name)
	switch m.Settled() {
	case Done:
		body += " is done."
	case Failed:
		body += " has failed."
	case Offline:
		body += fmt.Sprintf(" is offline: no sign of life for %s. Its open tasks are free to claim.", t.OfflineAfter)
	}
	if m.Note != "" {
		body += fmt.Sprintf(" Its note: %q", prose.Shorten(m.Note, toldOfNote))
	}
	if prose.Head(m.Note, toldOfNote) != m.Note {
		body += fmt.Sprintf(" team_status(member: %q) has all of it.", m.Name)
	}
	Tell(tx, t, memberNamed(tx, t.ID, Lead), Message{Source: SourceSettled, Mode: ModeSteer, Type: m.Settled(), Body: body})
}
