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
	releaseAll(tx, a.ID)
	reserveForTasksOf(tx, a.Team, a.ID)
	kept := map[string]bool{}
	for _, p := range heldPaths(tx, a) {
		kept[pathKey(p)] = true
	}
	return slices.DeleteFunc(freed, func(p string) bool { return kept[pathKey(p)] })
}

func releaseAll(tx *db.Tx, member int64) {
	tx.Exec(`DELETE FROM reservations WHERE member_id = $1`, member)
}

func heldPaths(tx *db.Tx, a *team.Actor) []string {
	return db.Column[string](tx, `SELECT path FROM reservations WHERE member_id = $1 ORDER BY path`, a.ID)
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
	for _, held := range heldPaths(tx, a) {
		isFreed := false
		for _, folder := range selfAndFolders(pathKey(held)) {
			_, isGiven := freesSome[folder]
			if isGiven && Covers(folder, held) {
				freesSome[folder] = true
				isFreed = true
			}
		}
		if isFreed {
			tx.Exec(`DELETE FROM reservations WHERE team_id = $1 AND path = $2`, a.Team.ID, held)
			freed = append(freed, held)
		}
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
