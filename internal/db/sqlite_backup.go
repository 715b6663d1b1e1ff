package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// BackUp writes one snapshot of the SQLite database at path, which a server may
// be writing to, as the file target. The name target never has half a file.
func BackUp(ctx context.Context, path, target string) error {
	source, err := examine(path)
	switch {
	case err != nil:
		return fmt.Errorf("cannot back up %s: %w", path, err)
	case source.hasStaleWAL():
		return fmt.Errorf("%s has been restored, and the WAL of the database before it still lies beside it. Start the server once, which sets that aside", path)
	}
	if target, err = backupTarget(ctx, source, target); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(target), "."+filepath.Base(target)+".partial-*") // mode 0600
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write in the folder %s: %s", filepath.Dir(target), cause.Err.Error())
	} else if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	// It reads one snapshot, so it holds up no writer, and its copy is compact and not in WAL mode.
	err = source.inspect(ctx, func(tx *Tx, _ int64) error {
		tx.Exec(`VACUUM INTO $1`, partial.Name())
		return nil
	})
	if err == nil {
		err = partial.Sync()
	}
	if err == nil {
		err = os.Rename(partial.Name(), target)
	}
	if err != nil {
		return fmt.Errorf("cannot back up %s, so %s was not written: %w", path, target, err)
	}
	return syncPath(filepath.Dir(target))
}

// backupTarget returns the real path of a file that a backup may create or replace.
func backupTarget(ctx context.Context, source sqliteFile, target string) (string, error) {
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() || strings.HasSuffix(target, string(filepath.Separator)) {
		return "", fmt.Errorf("%s is a folder or a device. Name the file to write", target)
	}
	old, err := examine(target)
	if err == nil && (old.walMode || old.hasWAL || source.owns(old.path)) {
		return "", fmt.Errorf("%s belongs to a server's database. Name another file", target)
	}
	if err == nil && !old.empty {
		err = old.inspect(ctx, func(*Tx, int64) error { return nil })
	}
	if errors.Is(err, fs.ErrPermission) {
		return "", err
	} else if err != nil {
		return "", fmt.Errorf("%s exists and is not an earlier backup. Name another file, or delete it first", target)
	}
	return filepath.Abs(old.path) // SQLite would take a name that begins with file: for a URI
}

// owns reports whether path is the database or one of the files that SQLite keeps beside it.
func (f sqliteFile) owns(path string) bool {
	ours, _ := os.Stat(filepath.Dir(f.path))
	theirs, _ := os.Stat(filepath.Dir(path))
	suffix, related := strings.CutPrefix(filepath.Base(path), filepath.Base(f.path))
	return related && os.SameFile(ours, theirs) && (suffix == "" || suffix == "-wal" || suffix == "-shm" || suffix == "-journal")
}
