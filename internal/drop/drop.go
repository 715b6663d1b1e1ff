// Package drop turns a file saved at <folder>/<team>/<member>/<key> into that key.
//
// One goroutine does it all. It notices saves (notice.go), lets them come to rest (queue.go), reads
// the files (file.go), writes their keys (take.go) and sums up what it has refused (refusals.go).
package drop

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/quota"
	"github.com/teamboard/teamboard/team"
)

const (
	// batchesAtStart are taken before the server answers. So a few files are there at once, and many delay nothing.
	batchesAtStart = 5
	retryAfter     = time.Second
	// pollEvery is how often the folder is listed where events may be missing.
	pollEvery = 2 * time.Second
	tidyEvery = 24 * time.Hour
)

// eventsAreComplete is false where fsnotify is known to miss saves. On macOS and BSD it stops listing
// a folder at a dangling link, and Windows may report a write only when the file is flushed.
const eventsAreComplete = runtime.GOOS == "linux"

// folder is a watched drop folder.
type folder struct {
	root     string
	identity string // tells this server's folder from the others'
	store    *db.DB
	presence *team.Presence
	quota    *quota.Keeper
	watcher  *fsnotify.Watcher

	queue    queue
	listed   map[string]stamp     // each file in the folder, as it was when last noticed
	written  map[teamKey]ownWrite // what has been written from here since the last tidying
	refusals refusals

	missesEvents bool // the last listing could not read or watch everything
	hasWarned    bool // the log has said so
	listAt       time.Time
	tidyAt       time.Time
	retryAt      time.Time // the database has failed, and is left alone until then
}

// Watch takes the files that are in root already, and then each that is saved there.
// stop returns once no file is being taken or will be.
func Watch(root string, store *db.DB, presence *team.Presence, keeper *quota.Keeper) (stop func(), err error) {
	f, err := open(root, store, presence, keeper)
	if err != nil {
		return nil, fmt.Errorf("cannot watch the drop folder %s: %w", root, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	for range batchesAtStart {
		f.step(ctx)
	}
	var running sync.WaitGroup
	running.Go(func() { f.run(ctx) })
	return func() {
		cancel()
		running.Wait()
		_ = f.watcher.Close()
	}, nil
}

func open(root string, store *db.DB, presence *team.Presence, keeper *quota.Keeper) (*folder, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	watcher, err := fsnotify.NewBufferedWatcher(eventsPerStep)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // If this fails, the path alone identifies the folder.
	return &folder{
		root:     root,
		identity: team.Hash(host + ":" + root),
		store:    store,
		presence: presence,
		quota:    keeper,
		watcher:  watcher,
		queue:    newQueue(),
		written:  map[teamKey]ownWrite{},
		refusals: refusals{byPath: map[string]refusal{}},
	}, nil
}

func (f *folder) run(ctx context.Context) {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for ctx.Err() == nil {
		alarm.Reset(time.Until(f.nextStep()))
		select {
		case <-ctx.Done():
		case event := <-f.watcher.Events:
			f.handle(event)
		case err := <-f.watcher.Errors:
			slog.Warn("may have missed events in the drop folder, so reading all of it", "error", err)
			f.listAt = time.Now()
		case <-alarm.C:
			f.handleWaitingEvents()
			f.step(ctx)
		}
	}
}

// nextStep returns when there is work to do, if no event comes first.
func (f *folder) nextStep() time.Time {
	next := f.listAt
	switch {
	case f.queue.hasReady() || f.refusalsAreDue():
		next = time.Time{}
	case f.queue.hasUnsettled() && f.queue.lookAt.Before(next):
		next = f.queue.lookAt
	}
	if next.Before(f.retryAt) {
		return f.retryAt
	}
	return next
}

// step does one short piece of work, so that events are handled in between.
func (f *folder) step(ctx context.Context) {
	now := time.Now()
	if now.Before(f.retryAt) {
		return
	}
	if !now.Before(f.listAt) {
		f.listAll()
	}
	f.queue.promote(now)

	var err error
	switch {
	case f.queue.hasReady():
		err = f.takeBatch(ctx)
	case f.refusalsAreDue():
		err = f.tellRefusals(ctx)
	}
	if err == nil && !f.queue.hasReady() && !now.Before(f.tidyAt) {
		err = f.tidy(ctx)
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot take the dropped files yet", "error", err)
		f.retryAt = time.Now().Add(retryAfter)
	}
}

// tidy forgets the writes and the fingerprints that are no longer needed.
func (f *folder) tidy(ctx context.Context) error {
	f.tidyAt = time.Now().Add(tidyEvery)
	if !f.queue.hasUnsettled() {
		clear(f.written)
	}
	if f.missesEvents { // A file that was not listed may still be there.
		return nil
	}
	return f.pruneFingerprints(ctx)
}
