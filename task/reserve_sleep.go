package task

import (
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// LastReservationEnd returns when the last reservation of any team runs out, or 0 if there is none.
func LastReservationEnd(tx *db.Tx) db.Time {
	return db.Time(tx.Int(`SELECT max(expires_at) FROM reservations`))
}

// MakeUpForSleep gives every reservation that stood when the server fell asleep the time that it has slept.
// A paused team's clock stood still anyway.
func MakeUpForSleep(tx *db.Tx, asleepAt db.Time, slept time.Duration) {
	tx.Exec(`UPDATE reservations SET expires_at = expires_at + $2
		WHERE expires_at > $1 AND (SELECT paused_at FROM teams WHERE id = team_id) = 0`, asleepAt, slept.Milliseconds())
}
