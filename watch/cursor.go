package watch

import (
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// Position is a place in a team's log.
type Position struct {
	Rev int64
	Tag int64 // random: a restored database gives the same revision another
}

// Cursor writes the position for callers. uid is the team's.
func (p Position) Cursor(uid string) string {
	return uid + "." + strconv.FormatInt(p.Rev, 36) + "." + strconv.FormatInt(p.Tag, 36)
}

func parseCursor(cursor string) (uid string, p Position, ok bool) {
	parts := strings.SplitN(cursor, ".", 3)
	if len(parts) != 3 {
		return "", p, false
	}
	p.Rev, _ = strconv.ParseInt(parts[1], 36, 64)
	p.Tag, _ = strconv.ParseInt(parts[2], 36, 64)
	return parts[0], p, p.Rev > 0 && p.Cursor(parts[0]) == cursor
}

// Resolve returns the revision of a cursor into the log whose last row is head.
func Resolve(tx *db.Tx, team int64, uid string, head Position, cursor string) (int64, error) {
	const carryOn = " Call again without since to read the present state, and go on from that result's cursor."
	owner, p, ok := parseCursor(strings.TrimSpace(cursor))
	switch {
	case !ok:
		return 0, fault.New(fault.CursorInvalid,
			"since is not a cursor. Pass the cursor of an earlier result, unchanged, or leave it out.")
	case owner != uid:
		return 0, fault.New(fault.CursorInvalid, "This cursor is from another team or database."+carryOn)
	case p == head:
		return p.Rev, nil
	}
	var tag int64
	found := tx.Row(`SELECT tag FROM log WHERE team_id = $1 AND rev = $2`, team, p.Rev).Scan(&tag)
	switch {
	case !found && p.Rev < head.Rev:
		return 0, fault.New(fault.CursorExpired, "This cursor is older than the kept history."+carryOn)
	case !found || tag != p.Tag:
		return 0, fault.New(fault.CursorInvalid, "This cursor is from changes that this database does not have; "+
			"it may have been restored from a backup."+carryOn)
	}
	return p.Rev, nil
}

// Head returns the position of the team's latest change.
func Head(tx *db.Tx, team int64) (p Position) {
	tx.Row(`SELECT rev, tag FROM log WHERE team_id = $1 ORDER BY rev DESC LIMIT 1`, team).Scan(&p.Rev, &p.Tag)
	return p
}

// Kept reports whether every change after a revision is still in the log.
func Kept(tx *db.Tx, team, rev int64) bool {
	// Not by the first row: PostgreSQL gets to that past all that were pruned since its last vacuum.
	return tx.Int(`SELECT count(*) FROM log WHERE team_id = $1 AND rev BETWEEN $2 AND $3`, team, rev, rev+1) > 0
}
