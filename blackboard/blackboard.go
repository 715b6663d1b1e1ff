// Package blackboard holds the rules for a team's keys and their versions. It
// serves the server and is no library.
package blackboard

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// CheckKey refuses what cannot be a key. The triggers of the view board repeat these rules.
func CheckKey(key string) error {
	switch {
	case key == "":
		return fault.Invalid("A key cannot be empty.")
	case len(key) > wire.MaxKey:
		return fault.Invalid("A key is at most %d bytes; this one is %d. Shorten it.", wire.MaxKey, len(key))
	case !utf8.ValidString(key),
		strings.ContainsFunc(key, prose.IsControl),
		slices.Contains(strings.Split(key, "/"), ".."):
		return fault.Invalid("The key %q will not do: a key is UTF-8 text with no control character and no .. segment.",
			key)
	}
	return nil
}

// Write is a change to one key.
type Write struct {
	Key      string
	Value    string
	Append   bool
	Expected *int64 // the version that it must have; 0: it must be absent
}

// slot is a key's row, which outlives a delete.
type slot struct {
	id, version, size int64
	live              bool
	isInput           bool // of some task
}

func findSlot(tx *db.Tx, teamID int64, key string) (s slot) {
	tx.Row(`SELECT coalesce(id, 0), coalesce(version, 0), coalesce(size, 0), coalesce(NOT deleted, FALSE),
			EXISTS (SELECT 1 FROM inputs /* INDEXED BY inputs_by_key */ WHERE team_id = $1 AND key = $2)
		FROM (SELECT 1) one LEFT JOIN whole_entries ON team_id = $1 AND key = $2`, teamID, key).
		Scan(&s.id, &s.version, &s.size, &s.live, &s.isInput)
	return s
}

// Version returns a key's version, or 0 if it is absent.
func Version(tx *db.Tx, teamID int64, key string) int64 { return findSlot(tx, teamID, key).current() }

func (s slot) current() int64 {
	if !s.live {
		return 0
	}
	return s.version
}

func (s slot) check(key string, expected *int64) error {
	if expected == nil || *expected == s.current() {
		return nil
	}
	err := fault.New(fault.VersionConflict, "The key %s is at version %d, not %d, so nothing changed. "+
		"Read it again, redo your change, and pass that version.", prose.Name(key), s.version, *expected)
	if !s.live {
		err = fault.New(fault.VersionConflict, "The key %s does not exist, so nothing changed. "+
			"Pass expected_version 0 to create it.", prose.Name(key))
	}
	return err.With("current_version", s.current())
}

// rewrittenUpTo is the size up to which an append rewrites the value. A larger one is kept in pieces,
// which takes more than 4,096 characters, of up to four bytes each.
const rewrittenUpTo = 16 << 10

// Put sets a key and returns its new version. If the key is a task's input, that has consequences.
func Put(tx *db.Tx, a *team.Actor, w Write) (int64, error) {
	if err := cmp.Or(CheckKey(w.Key), a.CheckPolicy()); err != nil {
		return 0, err
	}
	s := findSlot(tx, a.Team.ID, w.Key)
	if err := s.check(w.Key, w.Expected); err != nil {
		return 0, err
	}
	text := w.Value
	size := int64(len(text))
	appending := w.Append && s.size > 0
	if appending {
		text = "\n" + text
		size = s.size + int64(len(text))
	}
	switch {
	case size > wire.MaxValue:
		const tooLarge = "The value would be %d bytes; the limit is 1 MiB. Nothing changed. Split it over several keys."
		return 0, fault.New(fault.TooLarge, tooLarge, size).With("limit", wire.MaxValue)
	case s.id == 0:
		tx.Exec(`INSERT INTO entries (team_id, key, version, actor, written_by, written_at, value)
			VALUES ($1, $2, 1, $3, $4, $5, $6)`, a.Team.ID, w.Key, a.ID, a.Name, tx.Now, text)
	case appending && s.size > rewrittenUpTo:
		tx.Exec(`INSERT INTO entry_append (id, actor, written_by, written_at, text) VALUES ($1, $2, $3, $4, $5)`,
			s.id, a.ID, a.Name, tx.Now, text)
	default:
		tx.Exec(`UPDATE entries SET version = version + 1, deleted = FALSE, actor = $2, written_by = $3, written_at = $4,
			value = CASE WHEN $6 THEN value || $5 ELSE $5 END WHERE id = $1`, s.id, a.ID, a.Name, tx.Now, text, appending)
	}
	if s.isInput {
		a.Team.NoteConsequences()
	}
	return s.version + 1, nil
}

// Delete removes a key, with the same consequences as Put. Its versions stay readable.
func Delete(tx *db.Tx, a *team.Actor, key string, expected *int64) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	s := findSlot(tx, a.Team.ID, key)
	if !s.live {
		return notFound(tx, a.Team.ID, key)
	}
	if err := s.check(key, expected); err != nil {
		return err
	}
	tx.Exec(`UPDATE entries SET deleted = TRUE, value = '', actor = $2, written_by = $3, written_at = $4
		WHERE id = $1`, s.id, a.ID, a.Name, tx.Now)
	if s.isInput {
		a.Team.NoteConsequences()
	}
	return nil
}

// notFound looks for a near name among the keys that sort beside this one, so it takes no longer on a large board.
func notFound(tx *db.Tx, teamID int64, key string) error {
	const selectKeys = `SELECT key FROM entries WHERE team_id = $1 AND NOT deleted `
	near := slices.Concat(
		db.Column[string](tx, selectKeys+`AND key > $2 ORDER BY key LIMIT 100`, teamID, key),
		db.Column[string](tx, selectKeys+`AND key < $2 ORDER BY key DESC LIMIT 100`, teamID, key))
	const noKey = "There is no key %s. list_blackboard shows the keys; safe_wait can wait for one."
	return fault.New(fault.NotFound, noKey, prose.Name(key)).Suggest(key, near)
}
