package drop

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/teamboard/teamboard/internal/lazy"
)

const eventsPerStep = 256

// scratch matches what editors and other programs leave beside the file that they save.
var scratch = lazy.Regexp(`(?i)^[.]|^~[$]|^#.*#$|~$|` +
	`[.](sw[a-px]|bak|orig|te?mp|part|partial|crswap|crdownload|kate-swp)$|[.]tmp[.-][0-9a-f.-]+$|` +
	`___jb_(tmp|old|bak)___$|^(4913|thumbs[.]db|desktop[.]ini)$`)

// stamp is what a listing shows of a file. If it is the same, so is the file.
type stamp struct {
	size, modified int64
	mode           fs.FileMode
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{size: info.Size(), modified: info.ModTime().UnixNano(), mode: info.Mode()}
}

func (f *folder) handleWaitingEvents() {
	for range len(f.watcher.Events) {
		f.handle(<-f.watcher.Events)
	}
}

func (f *folder) handle(event fsnotify.Event) {
	switch {
	case event.Has(fsnotify.Create | fsnotify.Write):
		f.noticeSave(event.Name)
	case event.Has(fsnotify.Remove | fsnotify.Rename):
		f.forget(event)
	case event.Has(fsnotify.Chmod):
		// The file may have become readable. And this is how macOS reports that one was cut short.
		f.queue.addFound(f.findChanged(event.Name, f.listed))
	}
}

// noticeSave queues a file that was saved, or all that is in a folder that has appeared.
func (f *folder) noticeSave(path string) {
	onFolder := func(path string) { f.queue.noteActivity(f.teamFolder(path), path) }
	onFile := func(file string, info fs.FileInfo) {
		f.listed[file] = stampOf(info)
		f.queue.addWitnessed(f.teamFolder(file), file)
	}
	f.walk(path, onFolder, onFile)
}

// forget drops what is known of a file or folder that has gone.
func (f *folder) forget(event fsnotify.Event) {
	path := event.Name
	if _, isFile := f.listed[path]; isFile {
		delete(f.listed, path)
		return
	}
	if scratch().MatchString(filepath.Base(path)) && f.depth(path) > 2 {
		return
	}
	// The watches of a folder that has moved would go on under its old name. Those of a deleted one end by themselves.
	if event.Has(fsnotify.Rename) {
		f.unwatch(path)
	}
	// A listing finds what is left, and watches a folder that has taken this one's name.
	f.listWithin(bulkGap)
}

func (f *folder) unwatch(top string) {
	for _, watched := range f.watcher.WatchList() {
		if watched == top || strings.HasPrefix(watched, top+string(filepath.Separator)) {
			_ = f.watcher.Remove(watched) // It may be gone already.
		}
	}
}

func (f *folder) listWithin(delay time.Duration) {
	due := time.Now().Add(delay)
	if due.Before(f.listAt) {
		f.listAt = due
	}
}

// listAll queues the files that have changed since they were last noticed.
func (f *folder) listAll() {
	// Not MkdirAll: if the data folder has gone, an empty one would be in the way of putting it back.
	_ = os.Mkdir(f.root, 0o700)
	_, err := os.Stat(f.root)
	f.missesEvents = err != nil
	before := f.listed
	f.listed = make(map[string]stamp, len(before))
	f.queue.addFound(f.findChanged(f.root, before))

	f.listAt = time.Now().Add(tidyEvery)
	if f.missesEvents || !eventsAreComplete {
		f.listAt = time.Now().Add(pollEvery)
	}
	f.hasWarned = f.hasWarned && f.missesEvents
}

// findChanged returns the files at or under path that are not as before has them.
func (f *folder) findChanged(path string, before map[string]stamp) (changed []*save) {
	f.walk(path, func(string) {}, func(file string, info fs.FileInfo) {
		if before[file] != stampOf(info) {
			changed = append(changed, foundSave(file, info))
		}
		f.listed[file] = stampOf(info)
	})
	return changed
}

// walk visits a file, or all under a folder. It watches a folder before it lists
// it, so that no file falls between the two. It follows no symbolic link.
func (f *folder) walk(top string, onFolder func(string), onFile func(string, fs.FileInfo)) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && f.depth(path) > 2 && scratch().MatchString(entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			onFolder(path)
			err = f.watcher.Add(path)
		case !scratch().MatchString(entry.Name()):
			var info fs.FileInfo
			info, err = entry.Info()
			if err == nil {
				onFile(path, info)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.fallBackOnListing(path, err)
		}
		return nil
	})
}

// fallBackOnListing makes up by listing for a part of the folder that cannot be read or watched now.
func (f *folder) fallBackOnListing(path string, cause error) {
	if !f.hasWarned {
		slog.Warn("cannot read or watch a part of the drop folder, so listing it every few seconds "+
			"(on Linux, see fs.inotify.max_user_watches)", "path", path, "error", cause)
	}
	f.hasWarned = true
	f.missesEvents = true
	f.listWithin(pollEvery)
}

// nameOf returns a path from the top of the drop folder, with slashes.
func (f *folder) nameOf(path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, f.root+string(filepath.Separator)))
}

// depth is 1 for a team's folder and 2 for a member's.
func (f *folder) depth(path string) int {
	return strings.Count(strings.TrimPrefix(path, f.root), string(filepath.Separator))
}

func (f *folder) teamFolder(path string) string {
	first, _, _ := strings.Cut(f.nameOf(path), "/")
	return first
}
