package task

// A call may have a thousand paths, with twenty thousand folders above them. So the index is asked
// about all of them at once, and only the few that it knows get a query of their own.

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

// Conflicts returns the other members' reservations that overlap clean paths.
// Of those under one folder it returns only the first.
func Conflicts(tx *db.Tx, a *team.Actor, paths []string) []wire.Reservation {
	found := Covering(tx, a, paths)
	if len(paths) == 0 {
		return found
	}
	isFound := map[string]bool{}
	for _, r := range found {
		isFound[r.Path] = true
	}
	occupied := occupiedFolders(tx, a, paths)
	for _, p := range paths {
		for _, prefix := range prefixesUnder(p) {
			if !occupied[prefix] {
				continue
			}
			for r := range reservedUnder(tx, a, prefix) {
				if Covers(p, r.Path) && !isFound[r.Path] {
					isFound[r.Path] = true
					found = append(found, r)
					break
				}
			}
		}
	}
	if len(found) > 0 {
		return found
	}
	return spelledOtherwise(tx, a, paths)
}

// Covering returns the other members' reservations of clean paths or of folders above them.
func Covering(tx *db.Tx, a *team.Actor, paths []string) []wire.Reservation {
	var keys []string
	for _, p := range paths {
		keys = append(keys, storedKeys(p)...)
	}
	above := storedAbove(tx, a.Team.ID, keys)
	var candidates []string
	for i, key := range keys {
		candidates = append(candidates, above[i]...)
		switch {
		case path.IsAbs(key):
			candidates = append(candidates, "/")
		case !goesUp(key):
			candidates = append(candidates, ".")
		}
	}
	return reservedAs(tx, a, candidates)
}

func goesUp(p string) bool { return p == ".." || strings.HasPrefix(p, "../") }

// storedAbove returns for each key the stored keys that are it or a folder above it, the longest first.
//
// Such a folder sorts before the key, and begins every key between the two. So the
// nearest stored key before it shows how far up the next look must be.
func storedAbove(tx *db.Tx, teamID int64, keys []string) [][]string {
	above := make([][]string, len(keys))
	probes := slices.Clone(keys) // "" once there is nothing more above
	for {
		open := slices.DeleteFunc(sortedSet(probes), func(probe string) bool { return probe == "" })
		if len(open) == 0 {
			return above
		}
		nearest := db.Map[string, string](tx, `SELECT item.value, coalesce((SELECT path_key FROM reservations
			WHERE team_id = $1 AND path_key <= item.value ORDER BY path_key DESC LIMIT 1), '') FROM`+tx.Items("$2"),
			teamID, db.Texts(open))
		for i, probe := range probes {
			if probe == "" {
				continue
			}
			if nearest[probe] != probe {
				probes[i] = sharedFolder(probe, nearest[probe])
				continue
			}
			// What goes further up than ".." is not under it.
			if !goesUp(strings.TrimPrefix(keys[i][len(probe):], "/")) {
				above[i] = append(above[i], probe)
			}
			probes[i] = sharedFolder(probe, probe)
		}
	}
}

// sharedFolder returns the longest folder above a key that another key begins with, or "".
func sharedFolder(key, other string) string {
	folder := ""
	for i := range len(key) {
		if key[i] == '/' {
			folder = key[:i]
		}
		if i == len(other) || key[i] != other[i] {
			break
		}
	}
	return folder
}

// reservedAs returns the other members' reservations with these keys, in the order of the keys.
func reservedAs(tx *db.Tx, a *team.Actor, keys []string) []wire.Reservation {
	if len(keys) == 0 {
		return []wire.Reservation{}
	}
	found := db.All(tx, scanReservation, selectReservations+`AND r.member_id <> $3 AND r.path_key`+tx.AmongTexts("$4"),
		a.Team.ID, reservationClock(tx, a.Team), a.ID, db.Texts(sortedSet(keys)))
	keyPlaces := map[string]int{}
	for i, key := range slices.Backward(keys) {
		keyPlaces[key] = i
	}
	places := map[string]int{}
	for _, r := range found {
		places[r.Path] = keyPlaces[pathKey(r.Path)]
	}
	slices.SortStableFunc(found, func(a, b wire.Reservation) int { return places[a.Path] - places[b.Path] })
	return found
}

// prefixesUnder returns what the keys under a clean path begin with.
func prefixesUnder(p string) []string {
	if p == "." {
		return []string{""}
	}
	return storedKeys(strings.TrimSuffix(p, "/") + "/")
}

// occupiedFolders says under which of the prefixes of clean paths another member has a reservation.
func occupiedFolders(tx *db.Tx, a *team.Actor, paths []string) map[string]bool {
	var prefixes []string
	for _, p := range paths {
		prefixes = append(prefixes, prefixesUnder(p)...)
	}
	return db.Map[string, bool](tx, `SELECT item.value, TRUE FROM`+tx.Items("$4")+`WHERE 1 = (SELECT 1 FROM reservations
		WHERE team_id = $1 AND expires_at > $2 AND member_id <> $3 AND path_key > item.value AND path_key < item.value || $5
		LIMIT 1)`, a.Team.ID, reservationClock(tx, a.Team), a.ID, db.Texts(prefixes), db.PrefixEnd(""))
}

// reservedUnder yields the other members' reservations whose key starts with prefix.
func reservedUnder(tx *db.Tx, a *team.Actor, prefix string) iter.Seq[wire.Reservation] {
	const query = selectReservations + `AND r.member_id <> $3 AND r.path_key > $4 AND r.path_key < $5`
	return db.Each(tx, scanReservation, query, a.Team.ID, reservationClock(tx, a.Team), a.ID, prefix, db.PrefixEnd(prefix))
}

// mostTails bounds the look-ups for one absolute path.
const mostTails = 16

// spelledOtherwise returns reservations that may be these paths, written from the root where they are relative or the
// other way round. The server knows no repository's top, and only our own clients rewrite a path to start there.
func spelledOtherwise(tx *db.Tx, a *team.Actor, paths []string) []wire.Reservation {
	var keys []string
	relative := map[string]bool{}
	for _, p := range paths {
		if !path.IsAbs(p) {
			relative[pathKey(p)] = true
			continue
		}
		ends := tails(p)
		for _, tail := range ends[max(0, len(ends)-mostTails):] {
			keys = append(keys, storedKeys(tail)...)
		}
	}
	found := reservedAs(tx, a, keys)
	if len(relative) == 0 {
		return found
	}
	for r := range reservedUnder(tx, a, "/") {
		if slices.ContainsFunc(tails(pathKey(r.Path)), func(tail string) bool { return relative[tail] }) {
			found = append(found, r)
		}
	}
	return found
}
