package task

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

const maxPath = 2048 // bytes; PostgreSQL cannot index much more

// Reservation is a member's exclusive hold on a file or folder.
type Reservation struct {
	Path      string  `json:"path"`
	Holder    string  `json:"holder"`
	Note      string  `json:"note,omitempty"`
	ExpiresAt db.Time `json:"expires_at"`
}

// CleanPaths gives each path its one spelling, and drops repeats.
func CleanPaths(paths []string) ([]string, error) {
	if err := checkLinks("paths", len(paths)); err != nil {
		return nil, err
	}
	clean := []string{}
	for _, p := range paths {
		if p = strings.TrimSpace(p); p == "" {
			return nil, fault.Invalid(`A path cannot be empty. The whole project is ".".`)
		}
		p = norm.NFC.String(p) // which can make it longer
		if err := team.CheckLabel("A path", p, maxPath); err != nil {
			return nil, err
		}
		// Cleaning can bring any name to an end, where spaces do not count.
		names := strings.Split(strings.ReplaceAll(p, `\`, "/"), "/")
		for i, name := range names {
			names[i] = strings.TrimSpace(name)
		}
		if p = path.Clean(strings.Join(names, "/")); !slices.Contains(clean, p) {
			clean = append(clean, p)
		}
	}
	return clean, nil
}

// reservationClock stands still during a pause.
func reservationClock(tx *db.Tx, t *team.Team) db.Time { return cmp.Or(t.PausedAt, tx.Now) }

const selectReservations = `SELECT r.path, (SELECT name FROM members WHERE id = r.member_id), r.note, r.expires_at FROM reservations r
	WHERE r.team_id = $1 AND r.expires_at > $2 `

func scanReservation(row db.Row) (r Reservation) {
	row.Scan(&r.Path, &r.Holder, &r.Note, &r.ExpiresAt)
	return r
}

// Covering returns the other members' reservations of clean paths or of folders above them.
func Covering(tx *db.Tx, a *team.Actor, paths []string) []Reservation {
	found := []Reservation{}
	checked := map[string]bool{}
	for _, p := range paths {
		// Dir ends at "." or "/". What begins with ".." is not under ".".
		for ; !checked[p]; p = path.Dir(p) {
			checked[p] = true
			found = append(found, db.All(tx, scanReservation, selectReservations+`AND r.member_id <> $3 AND r.path = $4`, a.Team.ID, reservationClock(tx, a.Team), a.ID, p)...)
			if path.Base(p) == ".." {
				break
			}
		}
	}
	return found
}

// Conflicts returns the other members' reservations that overlap clean paths.
func Conflicts(tx *db.Tx, a *team.Actor, paths []string) []Reservation {
	found := Covering(tx, a, paths)
	for _, p := range paths {
		folder := strings.TrimSuffix(p, "/") + "/"
		if p == "." {
			folder = ""
		}
		for r := range db.Each(tx, scanReservation, selectReservations+`AND r.member_id <> $3 AND r.path > $4 AND r.path < $5`,
			a.Team.ID, reservationClock(tx, a.Team), a.ID, folder, db.PrefixEnd(folder)) {
			if Covers(p, r.Path) && !slices.Contains(found, r) {
				found = append(found, r)
				break
			}
		}
	}
	return found
}

// Reserve takes or renews clean paths, all or none, and returns when they expire.
func Reserve(tx *db.Tx, a *team.Actor, paths []string, ttl time.Duration, note string) (db.Time, error) {
	if err := team.CheckText("note", note); err != nil {
		return 0, err
	}
	if taken := Conflicts(tx, a, paths); len(taken) > 0 {
		r, why := taken[0], ""
		if r.Note != "" {
			why = fmt.Sprintf(" (%q)", prose.Shorten(r.Note, 100))
		}
		return 0, fault.New(fault.Reserved, "%s has reserved %s until %s%s, so nothing was reserved. Ask for it, work elsewhere, or call again with watch: true.",
			prose.Name(r.Holder), prose.Name(r.Path), r.ExpiresAt, why).With("holder", r.Holder).With("path", r.Path).With("reserved", taken[:min(len(taken), 20)])
	}
	expires := reservationClock(tx, a.Team).Add(ttl)
	for _, p := range paths {
		// Whoever waits for this path has set an alarm for its old expiry.
		tx.Exec(`DELETE FROM reservations WHERE team_id = $1 AND path = $2 AND expires_at > $3`, a.Team.ID, p, expires)
		tx.Exec(`INSERT INTO reservations (team_id, path, member_id, expires_at, note) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (team_id, path) DO UPDATE
			SET member_id = $3, expires_at = $4, note = CASE WHEN $5 = '' AND reservations.member_id = $3 THEN reservations.note ELSE $5 END`, a.Team.ID, p, a.ID, expires, note)
	}
	return expires, nil
}

// Held returns up to limit of the actor's reservations.
func Held(tx *db.Tx, a *team.Actor, limit int) []Reservation {
	return db.All(tx, scanReservation, selectReservations+`AND r.member_id = $3 ORDER BY r.path LIMIT $4`, a.Team.ID, reservationClock(tx, a.Team), a.ID, limit)
}

// Release frees the actor's reservations at or under clean paths, or with nil
// all of them, and returns those it freed.
func Release(tx *db.Tx, a *team.Actor, paths []string) []string {
	freed := []string{}
	for _, held := range db.Column[string](tx, `SELECT path FROM reservations WHERE member_id = $1 ORDER BY path`, a.ID) {
		if paths == nil || slices.ContainsFunc(paths, func(p string) bool { return Covers(p, held) }) {
			tx.Exec(`DELETE FROM reservations WHERE team_id = $1 AND path = $2`, a.Team.ID, held)
			freed = append(freed, held)
		}
	}
	return freed
}

// Covers reports whether one clean path is another, or a folder above it.
func Covers(folder, p string) bool {
	if folder == "." {
		return !path.IsAbs(p) && !strings.HasPrefix(p+"/", "../")
	}
	return strings.HasPrefix(p+"/", strings.TrimSuffix(folder, "/")+"/")
}

func releaseAll(tx *db.Tx, member int64) {
	tx.Exec(`DELETE FROM reservations WHERE member_id = $1`, member)
}

// ExtendReservations makes up for a pause that has just ended.
func ExtendReservations(tx *db.Tx, teamID int64, pause time.Duration) {
	tx.Exec(`UPDATE reservations SET expires_at = expires_at + $2 WHERE team_id = $1`, teamID, pause.Milliseconds())
}
