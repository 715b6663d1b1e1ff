package team

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// Subject is what a notice is about. A notice is true when it is sent, and events may overtake it
// before it is read. Whatever changes the subject therefore calls [Retract].
type Subject string

// The subjects that a team has one of.
const (
	AboutStall  Subject = "stall"
	aboutFinish Subject = "finish"
)

func aboutMember(m *Member) Subject { return Subject(fmt.Sprint("member ", m.ID)) }

// TellAbout is Tell for a notice that events may overtake.
func TellAbout(tx *db.Tx, t *Team, to *Member, subject Subject, notice wire.Message) {
	id := Tell(tx, t, to, notice)
	if id != 0 {
		tx.Exec(`UPDATE messages SET about = $3 WHERE team_id = $1 AND number = $2`, t.ID, id, subject)
	}
}

// Retract takes back the notices about a subject that have not been delivered.
func Retract(tx *db.Tx, teamID int64, subject Subject) {
	tx.Exec(`UPDATE receipts SET state = 'replaced' WHERE team_id = $1 AND state = 'queued' AND message IN (
		SELECT number FROM messages /* INDEXED BY messages_about */ WHERE team_id = $1 AND about <> '' AND about = $2)`,
		teamID, subject)
}

// HasUndelivered reports whether a notice about a subject waits for the actor.
func HasUndelivered(tx *db.Tx, a *Actor, subject Subject) bool {
	if a.Steers+a.Unread == 0 {
		return false
	}
	const query = `SELECT 1 FROM receipts WHERE member_id = $3 AND state = 'queued' AND message = (
		SELECT max(number) FROM messages /* INDEXED BY messages_about */ WHERE team_id = $1 AND about <> '' AND about = $2)`
	return tx.Int(query, a.Team.ID, subject, a.ID) == 1
}
