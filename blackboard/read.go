package blackboard

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// Get returns a key's value: the current one, or with a version that one.
func Get(tx *db.Tx, teamID int64, key string, version int64) (s wire.Stamp, value string, err error) {
	if err := CheckKey(key); err != nil {
		return s, "", err
	}
	var id int64
	var deleted bool
	s.Key = key
	found := tx.Row(`SELECT id, deleted, version, written_by, written_at, value
		FROM whole_entries WHERE team_id = $1 AND key = $2`, teamID, key).
		Scan(&id, &deleted, &s.Version, &s.WrittenBy, &s.WrittenAt, &value)
	switch {
	case !found || deleted && version == 0:
		return s, "", notFound(tx, teamID, key)
	case !deleted && (version == 0 || version == s.Version):
		return s, value, nil
	}
	var size int
	kept := tx.Row(`SELECT written_by, written_at, size FROM versions WHERE entry_id = $1 AND version = $2`, id, version).
		Scan(&s.WrittenBy, &s.WrittenAt, &size)
	if !kept {
		const noVersion = "The key %s has no version %d, or no longer keeps it. Its latest is %d."
		return s, "", fault.New(fault.NotFound, noVersion, prose.Name(key), version, s.Version)
	}
	// A version that was only added to is the start of the next one stored whole, or else of the current value.
	tx.Row(`SELECT value FROM versions WHERE entry_id = $1 AND version >= $2 AND value IS NOT NULL
		ORDER BY version LIMIT 1`, id, version).Scan(&value)
	s.Version = version
	return s, value[:min(size, len(value))], nil
}

const selectSummaries = `SELECT key, version, written_by, written_at, size, preview
	FROM whole_entries WHERE team_id = $1 AND NOT deleted `

func scanSummary(row db.Row) (s wire.KeySummary) {
	row.Scan(&s.Key, &s.Version, &s.WrittenBy, &s.WrittenAt, &s.Size, &s.Preview)
	return s
}

// List returns up to limit keys with a prefix, in order, that follow the key after.
func List(tx *db.Tx, teamID int64, prefix, after string, limit int) []wire.KeySummary {
	return db.All(tx, scanSummary, selectSummaries+`AND key >= $2 AND key < $3 AND key <> $4 ORDER BY key LIMIT $5`,
		teamID, max(prefix, after), db.PrefixEnd(prefix), after, limit)
}

// Find returns a key's summary, if it exists.
func Find(tx *db.Tx, teamID int64, key string) (wire.KeySummary, bool) {
	s := scanSummary(tx.Row(selectSummaries+`AND key = $2`, teamID, key))
	return s, s.Version > 0
}

// Latest returns up to limit keys, the last written first. Where the recent log has too few, others fill up.
func Latest(tx *db.Tx, teamID int64, limit int) []wire.KeySummary {
	latest := []wire.KeySummary{}
	listed := func(key string) bool {
		return len(latest) == limit ||
			slices.ContainsFunc(latest, func(s wire.KeySummary) bool { return s.Key == key })
	}
	lastChanged := db.Column[string](tx, `SELECT name FROM log /* INDEXED BY log_of_keys */
		WHERE team_id = $1 AND type IN ('key.written', 'key.deleted') ORDER BY rev DESC LIMIT $2`, teamID, 10*limit)
	for _, key := range lastChanged {
		if !listed(key) {
			if s, ok := Find(tx, teamID, key); ok {
				latest = append(latest, s)
			}
		}
	}
	for _, s := range List(tx, teamID, "", "", limit) {
		if !listed(s.Key) {
			latest = append(latest, s)
		}
	}
	return latest
}

// BothValues returns a changed key's value as it was read and as it is now, or false if the first is no longer kept.
func BothValues(tx *db.Tx, teamID int64, change wire.ChangedKey) (before, after string, found bool) {
	_, after, err := Get(tx, teamID, change.Key, 0)
	if err != nil || change.ReadVersion == 0 {
		return "", after, err == nil
	}
	_, before, err = Get(tx, teamID, change.Key, change.ReadVersion)
	return before, after, err == nil
}
