package blackboard

import (
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
)

// The index knows only whole words, so a search for parts of words reads the board. These bound how much of it.
const (
	mostScannedKeys  = 20_000
	mostScannedBytes = 8 << 20
)

// Fragments are the words of a query, each of which may be any part of a longer word. Case and accents are ignored.
type Fragments []string

// FragmentsOf splits a query at its spaces.
func FragmentsOf(query string) Fragments {
	fragments := strings.Fields(plain(query))
	return fragments[:min(len(fragments), mostQueryWords)]
}

// AllIn reports whether a text has every one of them.
func (f Fragments) AllIn(text string) bool {
	text = plain(text)
	return !slices.ContainsFunc(f, func(fragment string) bool { return !strings.Contains(text, fragment) })
}

// snippetOf returns the start of a value, or the part from the first word that has the first fragment.
func (f Fragments) snippetOf(value string) string {
	notSpace := func(r rune) bool { return r > ' ' }
	for word, at := range runs(value, notSpace) {
		if f[:1].AllIn(word) {
			value = value[at:]
			break
		}
	}
	return strings.Join(strings.Fields(prose.Shorten(value, snippetLength)), " ")
}

// Containing returns up to limit keys that have all of the fragments in their names or values.
// It reports whether it has stopped short of the board's end, for the sake of time.
func Containing(tx *db.Tx, teamID int64, fragments Fragments, limit int) (matches []wire.Match, cut bool) {
	type entry struct {
		wire.Match
		value string
	}
	scan := func(row db.Row) entry {
		var e entry
		row.Scan(&e.Key, &e.Version, &e.value)
		return e
	}
	// The sum keeps PostgreSQL from sending the values that would not be looked at.
	entries := db.Each(tx, scan, `SELECT e.key, e.version, CASE WHEN first.bytes <= $3 THEN e.value ELSE '' END
		FROM (SELECT id, sum(size) OVER (ORDER BY key) AS bytes FROM whole_entries
			WHERE team_id = $1 AND NOT deleted ORDER BY key LIMIT $2) first
		JOIN whole_entries e ON e.id = first.id ORDER BY first.bytes, first.id`, teamID, mostScannedKeys, mostScannedBytes)
	for e := range entries {
		if len(fragments) > 0 && fragments.AllIn(e.Key+"\n"+e.value) {
			e.Snippet = fragments.snippetOf(e.value)
			matches = append(matches, e.Match)
		}
		if len(matches) == limit {
			return matches, false
		}
	}
	var keys, bytes int64
	tx.Row(`SELECT count(*), CAST(coalesce(sum(size), 0) AS BIGINT)
		FROM (SELECT size FROM whole_entries WHERE team_id = $1 AND NOT deleted LIMIT $2) first`, teamID, mostScannedKeys+1).
		Scan(&keys, &bytes)
	return matches, keys > mostScannedKeys || bytes > mostScannedBytes
}
