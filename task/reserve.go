package task

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// reservationClock stands still during a pause.
func reservationClock(tx *db.Tx, t *team.Team) db.Time { return cmp.Or(t.PausedAt, tx.Now) }

// selectReservations reads the reservations of the team $1 that stand at the time $2.
const selectReservations = `SELECT r.path, (SELECT name FROM members WHERE id = r.member_id), r.note, r.expires_at,
		r.expires_at - $2
	FROM reservations r WHERE r.team_id = $1 AND r.expires_at > $2 `

func scanReservation(row db.Row) (r wire.Reservation) {
	var millisecondsLeft int64
	row.Scan(&r.Path, &r.Holder, &r.Note, &r.ExpiresAt, &millisecondsLeft)
	r.Task = reservedFor(r.Note, time.Duration(millisecondsLeft)*time.Millisecond)
	return r
}

// Reserve takes or renews clean paths, all or none, and returns when they expire.
func Reserve(tx *db.Tx, a *team.Actor, paths []string, ttl time.Duration, note string) (db.Time, error) {
	if err := team.CheckText("note", note); err != nil {
		return 0, err
	}
	if taken := Conflicts(tx, a, paths); len(taken) > 0 {
		return 0, errReserved(taken)
	}
	if err := checkRoomFor(tx, a, paths); err != nil {
		return 0, err
	}
	note = FitNote(note, len(paths))
	expires := reservationClock(tx, a.Team).Add(ttl)
	keys := make([]string, len(paths))
	for i, p := range paths {
		keys[i] = pathKey(p)
	}
	// Whoever waits for one of these paths has set an alarm for its old expiry. If it now ends sooner, the delete wakes them.
	// It also takes away the same path in another letter case.
	free(tx, a, `team_id = $1 AND path_key`+tx.AmongTexts("$2")+`AND (expires_at > $3 OR NOT path`+tx.AmongTexts("$4")+`)`,
		a.Team.ID, db.Texts(keys), expires, db.Texts(paths))
	for _, p := range paths {
		tx.Exec(`INSERT INTO reservations (team_id, path, member_id, expires_at, note, path_key) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (team_id, path) DO UPDATE SET member_id = $3, expires_at = $4, path_key = $6,
				note = CASE WHEN $5 = '' AND reservations.member_id = $3 THEN reservations.note ELSE $5 END`,
			a.Team.ID, p, a.ID, expires, note, pathKey(p))
	}
	return expires, nil
}

// FitNote returns as much of a note as is stored with each of so many paths.
func FitNote(note string, paths int) string {
	room := wire.MaxReservationNotes / max(1, paths)
	if len(note) <= room {
		return note
	}
	return prose.Shorten(note, room)
}

// checkRoomFor refuses paths that would leave the actor with too many. Renewing is always allowed.
func checkRoomFor(tx *db.Tx, a *team.Actor, paths []string) error {
	var held holding
	tx.Row(`SELECT count(*), coalesce(sum(octet_length(path)), 0) FROM reservations WHERE member_id = $1`, a.ID).
		Scan(&held.paths, &held.bytes)
	if held.with(paths).isAllowed() {
		return nil
	}
	// That count has the expired paths too, and those that are renewed twice.
	free(tx, a, `member_id = $1 AND expires_at <= $2`, a.ID, reservationClock(tx, a.Team))
	standing := heldPaths(tx, a)
	isHeld := map[string]bool{}
	for _, p := range standing {
		isHeld[pathKey(p)] = true
	}
	added := slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return isHeld[pathKey(p)] })
	if len(added) == 0 || (holding{}).with(standing).with(added).isAllowed() {
		return nil
	}
	const tooMany = "You can hold %d paths, of 1 MiB in all, so nothing was reserved. Release some, or reserve their folder instead."
	return fault.New(fault.TooMany, tooMany, wire.MaxReserved).With("limit", wire.MaxReserved)
}

// holding is how much a member has reserved. It is all freed in one transaction, so it has a limit.
type holding struct{ paths, bytes int }

func (h holding) with(paths []string) holding {
	for _, p := range paths {
		h.paths++
		h.bytes += len(p)
	}
	return h
}

func (h holding) isAllowed() bool {
	return h.paths <= wire.MaxReserved && h.bytes <= wire.MaxReservedBytes
}

func errReserved(taken []wire.Reservation) error {
	first := taken[0]
	why := ""
	if first.Note != "" && first.Task == 0 {
		why = fmt.Sprintf(" (%q)", prose.Shorten(first.Note, 100))
	}
	const format = "%s has reserved %s until %s%s, so nothing was reserved. " +
		"Ask for it, work elsewhere, or call again with watch: true."
	return fault.New(fault.Reserved, format, prose.Name(first.Holder), prose.Name(first.Path), first.Until(), why).
		With("holder", first.Holder).
		With("path", first.Path).
		With("reserved", taken[:min(len(taken), 20)])
}

// Held returns up to limit of the actor's reservations.
func Held(tx *db.Tx, a *team.Actor, limit int) []wire.Reservation {
	return db.All(tx, scanReservation, selectReservations+`AND r.member_id = $3 ORDER BY r.path LIMIT $4`,
		a.Team.ID, reservationClock(tx, a.Team), a.ID, limit)
}

// ExtendReservations makes up for a pause that has just ended.
func ExtendReservations(tx *db.Tx, teamID int64, pause time.Duration) {
	tx.Exec(`UPDATE reservations SET expires_at = expires_at + $2 WHERE team_id = $1`, teamID, pause.Milliseconds())
}
