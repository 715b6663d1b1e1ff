package team

import (
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// The types of the steers that begin and end a pause.
const (
	typePause  = "pause"
	typeResume = "resume"
)

// SetPaused pauses or resumes the team and steers its members, whatever
// steer_sources says. It returns how long a pause that it ends has lasted.
func SetPaused(tx *db.Tx, a *Actor, paused bool) (lasted time.Duration) {
	return setPaused(tx, a, paused, "The team is paused.")
}

// setPaused begins the steer of a pause with the sentence why.
func setPaused(tx *db.Tx, a *Actor, paused bool, why string) (lasted time.Duration) {
	t := a.Team
	if paused == (t.PausedAt != 0) {
		return 0
	}
	steer := wire.Message{To: wire.NameEveryone, Source: wire.SourceUser, Mode: wire.ModeSteer}
	if paused {
		t.PausedAt = tx.Now
		steer.Type = typePause
		steer.Body = why + " Stop now and end your turn. " +
			"Your tasks and paths stay yours; you will be told when to go on."
	} else {
		lasted = tx.Now.Sub(t.PausedAt)
		t.PausedAt = 0
		t.ResumedAt = tx.Now
		steer.Type = typeResume
		steer.Body = "The pause is over. Go on with your work."
	}

	// Whoever has not yet acted on the last order must not get both.
	last := wire.MessageID(tx.Int(`SELECT number FROM messages
		WHERE sender_id = $1 AND addressee = '*' AND message_type IN ($2, $3) ORDER BY number DESC LIMIT 1`,
		a.ID, typePause, typeResume))
	withdrawn := withdraw(tx, t.ID, last)
	if withdrawn {
		steer.Replaces = last
	}
	tx.Exec(`UPDATE teams SET paused_at = $2, resumed_at = $3 WHERE id = $1`, t.ID, t.PausedAt, t.ResumedAt)
	post(tx, a, &Message{Message: steer}, everyoneBut(tx, a))
	return lasted
}
