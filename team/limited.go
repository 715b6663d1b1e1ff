package team

import "github.com/teamboard/teamboard/internal/db"

// IsLimited reports whether a member's program has said that its model refuses to work.
func IsLimited(tx *db.Tx, member int64) bool {
	return tx.Int(`SELECT limited_at FROM members WHERE id = $1`, member) != 0
}

// SetLimited records that a member's model refuses to work, or works again. Saying it twice keeps the first time.
func SetLimited(tx *db.Tx, member int64, limited bool) {
	if limited {
		tx.Exec(`UPDATE members SET limited_at = $2 WHERE id = $1 AND limited_at = 0`, member, tx.Now)
		return
	}
	tx.Exec(`UPDATE members SET limited_at = 0, limit_alert_at = 0 WHERE id = $1 AND limited_at > 0`, member)
}
