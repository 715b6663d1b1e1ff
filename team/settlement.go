package team

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
)

// Settlement is why nothing more is expected of a member. It is "" while more is.
type Settlement string

// The settlements.
const (
	SettledDone    = Settlement(wire.MemberDone)
	SettledFailed  = Settlement(wire.MemberFailed)
	SettledOffline = Settlement(wire.PresenceOffline)
)

// Settled returns how the member has settled, or "" if it has not.
func (m *Member) Settled() Settlement {
	switch {
	case m.Status == wire.MemberDone, m.Status == wire.MemberFailed, m.Status == wire.MemberRemoved:
		return Settlement(m.Status)
	case m.Offline:
		return SettledOffline
	default:
		return ""
	}
}

// NoteConsequences records that this transaction has changed a member's status
// or presence, or a task's input. task.ApplyConsequences must run before it commits.
func (t *Team) NoteConsequences() { t.hasConsequences = true }

// HasConsequences reports whether task.ApplyConsequences has work to do. Most writes leave it none.
func (t *Team) HasConsequences() bool { return t.hasConsequences }

// ClearConsequences is for task.ApplyConsequences, once it has applied them all.
func (t *Team) ClearConsequences() { t.hasConsequences = false }

// changedAtOnce is how many members' changes one transaction handles.
const changedAtOnce = 25

// HandleSettled applies what follows from members having settled since it last
// ran, and returns them. It goes by the stored state alone, so it makes no
// difference whether a tool, the clock or another program's SQL changed them.
//
// It leaves a member to a later transaction if putOff says so, or if there are many. Then there is more to do.
func HandleSettled(tx *db.Tx, t *Team, putOff func(*Member) bool) (settled []*Member, more bool) {
	type change struct {
		member int64
		told   Settlement // what the team was last told
	}
	scan := func(row db.Row) (c change) {
		row.Scan(&c.member, &c.told)
		return c
	}
	changes := db.All(tx, scan, `SELECT id, settled_as FROM members /* INDEXED BY members_unhandled */
		WHERE team_id = $1 AND unhandled ORDER BY id LIMIT $2`, t.ID, changedAtOnce)
	for _, c := range changes {
		m := GetMember(tx, c.member)
		if m == nil {
			continue
		}
		if c.told != "" && m.Settled() != c.told && m.Status != wire.MemberRemoved {
			Retract(tx, t.ID, aboutMember(m))
		}
		switch m.Settled() {
		case c.told:
			// The team knows already.
		case "":
			// It is expected again, and its silence until now is not held against it.
			tx.Exec(`UPDATE members SET expected_at = $2 WHERE id = $1`, m.ID, tx.Now)
		default:
			mustWait := putOff(m)
			if mustWait {
				return settled, true
			}
			handleSettlement(tx, t, m)
			settled = append(settled, m)
		}
		tx.Exec(`UPDATE members SET unhandled = FALSE, settled_as = $2 WHERE id = $1`, m.ID, m.Settled())
	}
	return settled, len(changes) == changedAtOnce
}

func handleSettlement(tx *db.Tx, t *Team, m *Member) {
	if m.Role != wire.RoleLead && m.Status != wire.MemberRemoved {
		tellLead(tx, t, m)
	}
	if m.Role != wire.RoleLead && m.Status == wire.MemberDone && m.Lifecycle == wire.Ephemeral {
		SetStatus(tx, Server(t), m, wire.MemberRemoved, m.Note)
	}
	if m.Status == wire.MemberRemoved {
		handleRemoval(tx, t, m)
	}
}

// handleRemoval ends a removed member's tokens, what it had yet to act on, and the questions that it had asked.
func handleRemoval(tx *db.Tx, t *Team, m *Member) {
	tx.Exec(`UPDATE tokens SET revoked = TRUE WHERE team_id = $1 AND member_id = $2 AND NOT revoked`, t.ID, m.ID)
	tx.Exec(`UPDATE receipts SET state = 'undeliverable'
		WHERE member_id = $1 AND (state = 'queued' OR state = 'delivered' AND urgency > 0)`, m.ID)
	tx.Exec(`UPDATE receipts SET state = 'replaced' WHERE team_id = $1 AND state IN ('queued', 'delivered')
		AND message IN (SELECT number FROM messages WHERE sender_id = $2 AND (mode = 'question' OR message_type = $3))`,
		t.ID, m.ID, wire.TypeDemotedQuestion)
}

// toldOfNote is how many characters of a member's note the lead's notice has.
const toldOfNote = 500

func tellLead(tx *db.Tx, t *Team, m *Member) {
	body := prose.Name(m.Name)
	switch m.Settled() {
	case SettledDone:
		body += " is done."
	case SettledFailed:
		body += " has failed."
	case SettledOffline:
		body += fmt.Sprintf(" is offline: no sign of life for %s. Its open tasks are free to claim.", t.OfflineAfter)
	}
	if m.Note != "" {
		body += fmt.Sprintf(" Its note: %q", prose.Shorten(m.Note, toldOfNote))
	}
	if prose.Head(m.Note, toldOfNote) != m.Note {
		body += fmt.Sprintf(" team_status(member: %q) has all of it.", m.Name)
	}
	notice := wire.Message{Source: wire.SourceSettled, Mode: wire.ModeSteer, Type: string(m.Settled()), Body: body}
	TellAbout(tx, t, memberNamed(tx, t.ID, wire.NameLead), aboutMember(m), notice)
}
