package blackboard

import (
	"cmp"
	"math"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// Versions lists the versions of a key that are kept, newest first, and below before unless that is 0.
// They have no previews.
func Versions(tx *db.Tx, teamID int64, key string, before int64, limit int) []wire.KeySummary {
	scan := func(row db.Row) wire.KeySummary {
		var s wire.KeySummary
		s.Key = key
		row.Scan(&s.Version, &s.WrittenBy, &s.WrittenAt, &s.Size)
		return s
	}
	return db.All(tx, scan, `SELECT version, written_by, written_at, size FROM whole_entries
			WHERE team_id = $1 AND key = $2 AND version < $3 AND NOT deleted
		UNION ALL SELECT * FROM (SELECT version, written_by, written_at, size FROM versions
			WHERE entry_id = (SELECT id FROM entries WHERE team_id = $1 AND key = $2) AND version < $3
			ORDER BY version DESC LIMIT $4) earlier
		ORDER BY 1 DESC LIMIT $4`, teamID, key, cmp.Or(before, math.MaxInt64), limit)
}

// Deletion returns who deleted a key and when, with its last version. It reports false unless the key is deleted.
func Deletion(tx *db.Tx, teamID int64, key string) (wire.Stamp, bool) {
	s := wire.Stamp{Key: key}
	deleted := tx.Row(`SELECT version, written_by, written_at FROM entries WHERE team_id = $1 AND key = $2 AND deleted`,
		teamID, key).Scan(&s.Version, &s.WrittenBy, &s.WrittenAt)
	return s, deleted
}
