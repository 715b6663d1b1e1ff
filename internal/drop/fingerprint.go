package drop

import (
	"context"
	"fmt"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

const (
	// A fingerprint is renewed at one age and deleted at another. So a file may be away for 30 days and still be known.
	renewAtAge      = 30 * 24 * time.Hour
	deleteAtAge     = 61 * 24 * time.Hour
	pathsPerTidying = 100
)

// fingerprint is what is remembered of a save, so that it is dealt with once. The hashes are stored, so they must not change.
type fingerprint struct {
	path, content string
	modified      int64
}

func takenPath(name string) string { return team.Hash(name) }

// refusedPath is where a file's refusal is recorded. If a refusal replaced the record of the text that was last
// taken, that text would pass for a new one when it came back.
func refusedPath(name string) string { return team.Hash(name + "\x00unfit") }

func (file *file) fingerprint(path func(name string) string) fingerprint {
	return fingerprint{path(file.name), team.Hash(fmt.Sprint(file.value, file.unfit)), file.modified}
}

// isDealtWith reports whether this very save has been taken or refused.
func (f *folder) isDealtWith(tx *db.Tx, file *file) bool {
	return f.isKnown(tx, file.fingerprint(takenPath), file.witnessed) ||
		f.isKnown(tx, file.fingerprint(refusedPath), file.witnessed)
}

func (f *folder) isKnown(tx *db.Tx, save fingerprint, witnessed bool) bool {
	type record struct {
		folder string
		fingerprint
	}
	scan := func(row db.Row) (r record) {
		row.Scan(&r.folder, &r.content, &r.modified)
		return r
	}
	// A folder has another identity once it is moved or its machine renamed, so the others' records count too.
	var sameHere, otherHere, sameElsewhere bool
	for r := range db.Each(tx, scan, `SELECT folder, content, saved_at FROM dropped_files WHERE path = $1`, save.path) {
		same := r.content == save.content
		switch {
		case same && r.modified == save.modified:
			return true
		case r.folder == f.identity:
			sameHere = same
			otherHere = !same
		case same:
			sameElsewhere = true
		}
	}
	// The time of a file that was only found proves nothing, since copying changes it.
	return !witnessed && (sameHere || sameElsewhere && !otherHere)
}

// wasTaken reports whether the text that was last taken from this path, in any folder, is the file's.
func wasTaken(tx *db.Tx, file *file) bool {
	save := file.fingerprint(takenPath)
	return tx.Int(`SELECT 1 FROM dropped_files WHERE path = $1 AND content = $2 LIMIT 1`, save.path, save.content) == 1
}

func (f *folder) recordTaken(tx *db.Tx, file *file) {
	f.record(tx, file.fingerprint(takenPath))
	tx.Exec(`DELETE FROM dropped_files WHERE path = $1 AND folder = $2`, refusedPath(file.name), f.identity)
}

func (f *folder) record(tx *db.Tx, save fingerprint) {
	tx.Exec(`INSERT INTO dropped_files (path, folder, content, saved_at, seen_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (path, folder) DO UPDATE SET content = $3, saved_at = $4, seen_at = $5`,
		save.path, f.identity, save.content, save.modified, tx.Now)
}

// pruneFingerprints renews those of the files that are here, and deletes those that no server has renewed for long.
func (f *folder) pruneFingerprints(ctx context.Context) error {
	isHere := map[string]bool{}
	for path := range f.listed {
		isHere[takenPath(f.nameOf(path))] = true
		isHere[refusedPath(f.nameOf(path))] = true
	}
	for after := ""; ; {
		var paths []string
		err := f.store.Read(ctx, func(tx *db.Tx) error {
			paths = db.Column[string](tx, `SELECT path FROM dropped_files WHERE path > $1 AND seen_at < $2
				ORDER BY path LIMIT $3`, after, tx.Now.Add(-renewAtAge), pathsPerTidying)
			return nil
		})
		if err != nil || len(paths) == 0 {
			return err
		}
		after = paths[len(paths)-1]
		err = f.store.Write(ctx, db.NoTeam, func(tx *db.Tx) error {
			for _, path := range paths {
				if isHere[path] {
					f.renew(tx, path)
				}
				tx.Exec(`DELETE FROM dropped_files WHERE path = $1 AND seen_at < $2`, path, tx.Now.Add(-deleteAtAge))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// renew keeps this folder's record of a path from being pruned. A folder with no record of its own relies on the
// other folders', so then it renews those.
func (f *folder) renew(tx *db.Tx, path string) {
	tx.Exec(`UPDATE dropped_files SET seen_at = $3 WHERE path = $1
		AND (folder = $2 OR NOT EXISTS (SELECT 1 FROM dropped_files WHERE path = $1 AND folder = $2))`,
		path, f.identity, tx.Now)
}
