package team

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// Forward makes m pass on a message that the actor may see. What m's body had becomes the actor's note on it.
//
// Its recipient sees the true sender's name. Its source stays the actor's, so it has no more power than
// the actor's own message would: it cannot answer for the user, or steer where the actor cannot.
func Forward(tx *db.Tx, a *Actor, id wire.MessageID, m *Message) error {
	original, err := GetMessage(tx, a, id)
	if err != nil {
		return fault.In("forward", err)
	}
	if original.IsNotice() {
		return fault.Invalid("%s is a notice of the server's, and only for you. Say it in your own words.", id)
	}
	m.ForwardNote = m.Body
	m.Body = original.Body
	m.From = original.From
	m.ForwardedBy = a.Name
	return CheckText("body", m.ForwardNote)
}

// posesAsUsersAnswer reports whether an agent's forward replies to a question to the user. It may bear the user's name.
func posesAsUsersAnswer(tx *db.Tx, a *Actor, m *Message) bool {
	if m.ForwardedBy == "" || m.ReplyTo == 0 || !a.IsMember() {
		return false
	}
	question, err := GetMessage(tx, a, m.ReplyTo)
	return err == nil && question.AwaitsAnswer() && question.takesAnswerOnlyFromUser()
}

// storeForward completes the row of a message that has just been posted, if it is forwarded.
func storeForward(tx *db.Tx, teamID int64, m *Message) {
	if m.ForwardedBy != "" {
		tx.Exec(`UPDATE messages SET forwarded_from = $3, forward_note = $4 WHERE team_id = $1 AND number = $2`,
			teamID, m.ID, m.From, m.ForwardNote)
	}
}
