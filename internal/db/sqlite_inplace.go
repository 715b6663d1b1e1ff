package db

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"runtime"
	"sync/atomic"
)

const filesAreGone = "The server's database was deleted or replaced while it ran, so it takes no writes. " +
	"Its operator must put the files back, or restart it."

// openFiles tells whether the files that SQLite has open are still the ones that a restart
// would open. SQLite goes on writing to a file that was deleted or replaced, and says nothing.
type openFiles struct {
	path   string // as the server was given it
	opened map[string]fs.FileInfo
	// database is for reading the header. Closing it drops SQLite's locks, so it is closed after SQLite.
	database *os.File
	reported atomic.Bool
	// overwritten is for good: SQLite now sees a mix of two databases, so not even reads can be trusted.
	overwritten atomic.Bool
}

// remember notes which files are there now. realPath is path past any links, where SQLite puts its other files.
func (f *openFiles) remember(path, realPath string) error {
	f.path = path
	f.opened = map[string]fs.FileInfo{}
	names := []string{path, realPath + "-wal"}
	// Windows lets nobody delete a file that SQLite has mapped, and Wine will not even tell such a file's identity.
	if runtime.GOOS != "windows" {
		names = append(names, realPath+"-shm")
	}
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		// On Windows this is what reads the file's identity, which must happen while the name is still its own.
		os.SameFile(info, info)
		f.opened[name] = info
	}
	var err error
	f.database, err = os.Open(path)
	return err
}

// check returns an error for callers unless all is in place. It logs each change between the two.
func (f *openFiles) check() error {
	problem := f.problem()
	wasReported := f.reported.Swap(problem != nil)
	switch {
	case problem == nil && wasReported:
		slog.Info("the database's files are back, and writes are taken again")
	case problem != nil && !wasReported:
		slog.Warn("refusing all writes, since a restart would not find them. If the files were moved, move them back. "+
			"If they were deleted, save each team now with `teamboard export`. If you restored a backup, restart the server",
			"problem", problem)
	}
	if problem != nil {
		return unavailable(filesAreGone, problem)
	}
	return nil
}

func (f *openFiles) problem() error {
	for name, opened := range f.opened {
		present, err := os.Stat(name)
		if err != nil {
			return err
		}
		if !os.SameFile(opened, present) {
			return fmt.Errorf("%s is another file than the one that the server opened", name)
		}
	}
	// cp writes into the file that is there. But a backup is not in WAL mode, so the header shows it.
	var version [1]byte
	_, err := f.database.ReadAt(version[:], writeVersionOffset)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if version[0] != writeVersionOfWAL {
		f.overwritten.Store(true)
	}
	if f.overwritten.Load() {
		return fmt.Errorf("%s was overwritten", f.path)
	}
	return nil
}

func (f *openFiles) areInPlace() bool { return f.database == nil || f.problem() == nil }

func (f *openFiles) close() error {
	if f.database == nil {
		return nil
	}
	return f.database.Close()
}
