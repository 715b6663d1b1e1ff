package task

import (
	"path"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

// ReleaseAll frees the actor's reservations, and returns their paths. Those of its tasks stay until the tasks end.
func ReleaseAll(tx *db.Tx, a *team.Actor) []string {
	freed := heldPaths(tx, a)
	if len(freed) == 0 {
		return freed
	}
	releaseAll(tx, a)
	reserveForTasksOf(tx, a.Team, a.ID)
	kept := map[string]bool{}
	for _, p := range heldPaths(tx, a) {
		kept[pathKey(p)] = true
	}
	return slices.DeleteFunc(freed, func(p string) bool { return kept[pathKey(p)] })
}

func releaseAll(tx *db.Tx, a *team.Actor) {
	free(tx, a, `member_id = $1`, a.ID)
}

// free deletes the reservations that a condition chooses. One change in the log stands
// for them all: it names no path, and only tells those who wait to look again.
func free(tx *db.Tx, a *team.Actor, condition string, args ...any) {
	freed := tx.Affected(`DELETE FROM reservations WHERE `+condition, args...)
	if freed > 0 {
		tx.Exec(`INSERT INTO paths_freed (team_id, member_id) VALUES ($1, $2)`, a.Team.ID, a.ID)
	}
}

func heldPaths(tx *db.Tx, a *team.Actor) []string {
	paths := db.Column[string](tx, `SELECT path FROM reservations WHERE member_id = $1`, a.ID)
	slices.Sort(paths)
	return paths
}

// Release frees the actor's reservations at or under clean paths.
// It returns those that it freed, and the given paths under which it had none.
func Release(tx *db.Tx, a *team.Actor, paths []string) (freed, unheld []string) {
	// Each held path looks up the folders above it. Comparing it with each given path would be quadratic.
	freesSome := map[string]bool{}
	for _, p := range paths {
		freesSome[pathKey(p)] = false
	}
	freed = []string{}
	all := heldPaths(tx, a)
	for _, held := range all {
		isFreed := false
		for _, folder := range selfAndFolders(pathKey(held)) {
			_, isGiven := freesSome[folder]
			if isGiven && Covers(folder, held) {
				freesSome[folder] = true
				isFreed = true
			}
		}
		if isFreed {
			freed = append(freed, held)
		}
	}
	switch len(freed) {
	case 0:
	case len(all):
		releaseAll(tx, a)
	default:
		free(tx, a, `team_id = $1 AND path`+tx.AmongTexts("$2"), a.Team.ID, db.Texts(freed))
	}
	for _, p := range paths {
		if !freesSome[pathKey(p)] {
			unheld = append(unheld, p)
		}
	}
	return freed, unheld
}

// selfAndFolders returns a clean path, and each folder above it up to "." or "/".
func selfAndFolders(p string) []string {
	top := "."
	if path.IsAbs(p) {
		top = "/"
	}
	all := []string{p, top}
	for i := 1; i < len(p); i++ {
		if p[i] == '/' {
			all = append(all, p[:i])
		}
	}
	return all
}
