package team

import (
	"cmp"
	"fmt"
	"slices"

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

// Notice is a message from the server that events may overtake. Its body must quote what users wrote.
type Notice struct {
	To    *Member
	About Subject
	wire.Message
}

// TellAbout is Tell for a notice that events may overtake.
func TellAbout(tx *db.Tx, t *Team, to *Member, subject Subject, notice wire.Message) {
	TellEach(tx, t, []Notice{{To: to, About: subject, Message: notice}})
}

// TellEach queues notices in their order, with a few statements for any number of them.
func TellEach(tx *db.Tx, t *Team, notices []Notice) {
	notices = slices.DeleteFunc(notices, func(n Notice) bool { return n.To == nil || n.To.Status == wire.MemberRemoved })
	if len(notices) == 0 {
		return
	}
	// The caller's copy of the team may not have the latest steer_sources.
	stored := Get(tx, t.ID)
	if stored == nil {
		return
	}
	last := tx.Insert(`UPDATE teams SET last_message = last_message + $2 WHERE id = $1 RETURNING last_message`,
		t.ID, len(notices))
	first := last - int64(len(notices)) + 1
	var messages, receipts [][]any
	for i, notice := range notices {
		m := stored.address(notice.Message, notice.To)
		m.ID = wire.MessageID(first + int64(i))
		messages = append(messages,
			[]any{t.ID, m.ID, 0, wire.NameSystem, m.To, m.Source, m.Mode, false, 0, 0, tx.Now, m.Type, m.Body, notice.About})
		receipts = append(receipts, m.receiptOf(t.ID, notice.To))
	}
	tx.InsertRows(`messages (team_id, number, sender_id, sender, addressee, source, mode, hold, reply_to, replaces,
		sent_at, message_type, body, about)`, messages)
	tx.InsertRows(receiptColumns, receipts)
}

// address returns a notice as it goes to a member of the team.
func (t *Team) address(notice wire.Message, to *Member) *Message {
	m := &Message{Message: notice}
	m.To = to.Name
	m.Source = cmp.Or(m.Source, wire.SourceSystem)
	if !t.keepsUrgent(m) {
		m.demote()
	}
	return m
}

// Retract takes back the notices about some subjects that have not been delivered.
func Retract(tx *db.Tx, teamID int64, subjects ...Subject) {
	if len(subjects) == 0 {
		return
	}
	const notices = ` messages /* INDEXED BY messages_about */ `
	chosen := ` WHERE team_id = $1 AND about <> '' AND about` + tx.AmongTexts("$2")
	list := db.Texts(subjects)
	tx.Exec(`UPDATE receipts SET state = 'replaced' WHERE team_id = $1 AND state = 'queued' AND message`+
		tx.Among(`SELECT number FROM`+notices+chosen), teamID, list)
	// They give up their subject, or each retraction would go through all the earlier notices again.
	tx.Exec(`UPDATE`+notices+`SET about = ''`+chosen, teamID, list)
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
