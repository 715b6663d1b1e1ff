package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// BackUp writes one snapshot of the SQLite database at path, which a server may
// be writing to, as the file target. The name target never has half a file.
func BackUp(ctx context.Context, path, target string) error {
	source, err := examine(path)
	if err != nil {
		return fmt.Errorf("cannot back up %s: %w", path, err)
	}
	if source.hasStaleWAL() {
		return fmt.Errorf("%s has been restored, and the WAL of the database before it still lies beside it. "+
			"Start the server once, which sets that aside", path)
	}
	target, err = backupTarget(ctx, source, target)
	if err != nil {
		return err
	}
	partial, err := createBeside(target)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	err = source.copyInto(ctx, partial)
	if err == nil {
		err = os.Rename(partial, target)
	}
	if err != nil {
		return fmt.Errorf("cannot back up %s, so %s was not written: %w", path, target, err)
	}
	return syncFolder(filepath.Dir(target))
}

// createBeside makes an empty, private file in target's folder. It leaves it closed: Windows renames no open file.
func createBeside(target string) (name string, err error) {
	file, err := os.CreateTemp(filepath.Dir(target), "."+filepath.Base(target)+".partial-*")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("cannot write in the folder %s: %s", filepath.Dir(target), cause.Err.Error())
	}
	if err != nil {
		return "", err
	}
	return file.Name(), file.Close()
}

// copyInto reads one snapshot, so it holds up no writer. The copy is compact, not in WAL mode, and on disk.
func (f sqliteFile) copyInto(ctx context.Context, name string) error {
	err := f.inspect(ctx, func(tx *Tx, _ int64) error {
		tx.Exec(`VACUUM INTO $1`, name)
		return nil
	})
	if err != nil {
		return err
	}
	// Windows syncs only a file that is open for writing.
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// backupTarget returns the real path of a file that a backup may create or replace.
func backupTarget(ctx context.Context, source sqliteFile, target string) (string, error) {
	info, err := os.Stat(target)
	isOtherThanFile := err == nil && !info.Mode().IsRegular()
	if isOtherThanFile || strings.HasSuffix(target, string(filepath.Separator)) {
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
	}
	if err != nil {
		return "", fmt.Errorf("%s exists and is not an earlier backup. Name another file, or delete it first", target)
	}
	return filepath.Abs(old.path) // SQLite would take a name that begins with file: for a URI.
}

// owns reports whether path is the database or one of the files that SQLite keeps beside it.
func (f sqliteFile) owns(path string) bool {
	ourFolder, _ := os.Stat(filepath.Dir(f.path))
	itsFolder, _ := os.Stat(filepath.Dir(path))
	suffix, related := strings.CutPrefix(filepath.Base(path), filepath.Base(f.path))
	return related && os.SameFile(ourFolder, itsFolder) && slices.Contains([]string{"", "-wal", "-shm", "-journal"}, suffix)
}
