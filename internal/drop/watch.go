// Package drop turns a file saved at <folder>/<team>/<member>/<key> into that key.
package drop

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

const (
	// An event is a hint that a save has begun. The file is read once it has
	// been quiet for debounce, or has kept changing for longestSave.
	debounce    = 50 * time.Millisecond
	longestSave = 2 * time.Second
	retryAfter  = time.Second
)

// scratch matches what editors and other programs leave beside the file that they save.
var scratch = regexp.MustCompile(`(?i)^[.]|^~[$]|^#.*#$|~$|[.](sw[a-px]|bak|orig|te?mp|part|partial|crswap|crdownload|kate-swp)$|[.]tmp[.-][0-9a-f.-]+$|` +
	`___jb_(tmp|old|bak)___$|^(4913|thumbs[.]db|desktop[.]ini)$`)

// folder is a watched drop folder.
type folder struct {
	root     string
	identity string // tells this server's folder from the others'
	store    *db.DB
	presence *team.Presence
	watcher  *fsnotify.Watcher
	pending  map[string]*save
}

// save is a file to look at.
type save struct {
	due, latest time.Time
	// witnessed is false for a file that was only found. That one's time proves
	// nothing, since copying a folder changes it.
	witnessed bool
}

// Watch takes the files that are in root already, and then each that is saved there, until stop is called.
func Watch(root string, store *db.DB, presence *team.Presence) (stop func(), err error) {
	f := &folder{store: store, presence: presence, pending: map[string]*save{}}
	if err := f.open(root); err != nil {
		return nil, fmt.Errorf("cannot watch the drop folder %s: %w", root, err)
	}
	f.scan(f.root, false)
	f.takeDue(time.Now().Add(longestSave))
	go f.run()
	return func() { _ = f.watcher.Close() }, nil
}

func (f *folder) open(root string) (err error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	if root, err = filepath.Abs(root); err != nil {
		return err
	}
	if f.root, err = filepath.EvalSymlinks(root); err != nil {
		return err
	}
	host, _ := os.Hostname() // without it the path alone tells
	f.identity = team.Hash(host + ":" + f.root)
	f.watcher, err = fsnotify.NewWatcher()
	return err
}

func (f *folder) run() {
	var alarm <-chan time.Time
	for {
		if alarm == nil && len(f.pending) > 0 {
			alarm = time.After(debounce / 5)
		}
		select {
		case event, open := <-f.watcher.Events:
			if !open {
				return
			}
			f.handle(event)
		case err, open := <-f.watcher.Errors:
			if !open {
				return
			}
			slog.Warn("may have missed events in the drop folder, so reading all of it", "error", err)
			f.scan(f.root, false)
		case <-alarm:
			f.takeDue(time.Now())
			alarm = nil
		}
	}
}

func (f *folder) handle(event fsnotify.Event) {
	switch {
	case event.Has(fsnotify.Create | fsnotify.Write):
		f.scan(event.Name, true)
	case event.Has(fsnotify.Remove|fsnotify.Rename) && event.Name == f.root:
		f.forget(f.root)
		if err := os.MkdirAll(f.root, 0o700); err != nil {
			slog.Warn("the drop folder is gone", "error", err)
		}
		f.scan(f.root, false)
	case event.Has(fsnotify.Rename):
		f.forget(event.Name)
	}
}

// forget ends the watches under a folder that has moved, which would go on under its old name.
func (f *folder) forget(path string) {
	for _, watched := range f.watcher.WatchList() {
		if strings.HasPrefix(watched, path+string(filepath.Separator)) {
			_ = f.watcher.Remove(watched) // it may be gone already
		}
	}
}

// scan notes a file, or all under a folder. It watches a folder before it lists
// it, so that no file falls between the two. It follows no symbolic link.
func (f *folder) scan(path string, witnessed bool) {
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && f.depth(path) > 2 && scratch.MatchString(entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			err = f.watcher.Add(path)
		case !scratch.MatchString(entry.Name()):
			f.note(path, witnessed)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			slog.Warn("cannot watch a part of the drop folder (on Linux, see fs.inotify.max_user_watches)", "path", path, "error", err)
		}
		return nil
	})
}

func (f *folder) depth(path string) int {
	return strings.Count(strings.TrimPrefix(path, f.root), string(filepath.Separator))
}

func (f *folder) note(path string, witnessed bool) {
	now := time.Now()
	s := f.pending[path]
	if s == nil {
		s = &save{latest: now.Add(longestSave)}
		f.pending[path] = s
	}
	s.due, s.witnessed = now.Add(debounce), s.witnessed || witnessed
}

// takeDue takes files in the order of their last saves, so that of two for one key the later wins.
func (f *folder) takeDue(now time.Time) {
	var files []*file
	for path, s := range f.pending {
		if now.After(s.due) || now.After(s.latest) {
			delete(f.pending, path)
			if info, err := os.Lstat(path); err == nil && !info.IsDir() {
				files = append(files, &file{path: path, info: info, witnessed: s.witnessed})
			}
		}
	}
	slices.SortFunc(files, func(a, b *file) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	for _, file := range files {
		if err := f.take(file); err != nil {
			slog.Warn("cannot take a dropped file yet", "path", file.path, "error", err)
			again := time.Now().Add(retryAfter)
			f.pending[file.path] = &save{again, again, file.witnessed}
		}
	}
}
