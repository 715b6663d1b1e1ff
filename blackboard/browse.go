package blackboard

import (
	"iter"

	"github.com/teamboard/teamboard/internal/db"
)

// HasAtMost reports whether a team has no more than so many keys. It counts no further.
func HasAtMost(tx *db.Tx, teamID int64, keys int64) bool {
	return tx.Int(`SELECT count(*) FROM (SELECT 1 FROM entries WHERE team_id = $1 AND NOT deleted LIMIT $2) found`,
		teamID, keys+1) <= keys
}

// KeysFrom yields in order up to limit keys that have a prefix, beginning at from.
func KeysFrom(tx *db.Tx, teamID int64, prefix, from string, limit int) iter.Seq[string] {
	return db.Each(tx, scanKey, `SELECT key FROM entries
		WHERE team_id = $1 AND key >= $2 AND key < $3 AND NOT deleted ORDER BY key LIMIT $4`,
		teamID, from, db.PrefixEnd(prefix), limit)
}

// KeysBefore yields backwards up to limit keys that have a prefix and sort before another.
func KeysBefore(tx *db.Tx, teamID int64, prefix, before string, limit int) iter.Seq[string] {
	return db.Each(tx, scanKey, `SELECT key FROM entries
		WHERE team_id = $1 AND key >= $2 AND key < $3 AND NOT deleted ORDER BY key DESC LIMIT $4`,
		teamID, prefix, before, limit)
}

func scanKey(row db.Row) string {
	var key string
	row.Scan(&key)
	return key
}
