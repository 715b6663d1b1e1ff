package blackboard

import "github.com/teamboard/teamboard/internal/db"

// Change is a write or a delete of a key.
type Change struct {
	Version int64
	At      db.Time
}

// LastChange returns a key's latest change, or the zero value if it has never been written.
func LastChange(tx *db.Tx, teamID int64, key string) (last Change) {
	const query = `SELECT version, written_at FROM entries WHERE team_id = $1 AND key = $2`
	tx.Row(query, teamID, key).Scan(&last.Version, &last.At)
	return last
}
