package db

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	// ownCommitRest follows an event that is most likely our own commit's. The
	// kernel folds those that come meanwhile into one, and the answers go out first.
	ownCommitRest = 2 * time.Millisecond
	outsideRetry  = time.Second
)

// outsideWrites are positions in the table `outside`, where the writable views
// note which teams another program has written to.
type outsideWrites struct {
	applied int64 // how far the rules have been applied; only the follower uses it
	woken   int64 // how far the waits have been woken early; only the queue's leader uses it
}

func (s *sqlite) follow(ctx context.Context) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch the database for other programs' writes "+
			"(on Linux, raise fs.inotify.max_user_instances): %w", err)
	}
	// Watch the WAL, not its folder. On macOS and BSD a watched folder's files are
	// opened, and closing one that SQLite has locked drops the locks. It locks no WAL.
	if err := watcher.Add(s.realPath + "-wal"); err != nil {
		_ = watcher.Close()
		return fmt.Errorf("cannot watch %s-wal: %w", s.realPath, err)
	}
	if err := s.applyOutsideWrites(ctx); err != nil {
		_ = watcher.Close()
		return err
	}
	s.db.events.Connected()
	s.db.events.Swept([]int64{s.db.Node})
	s.db.running.Go(func() { s.followWAL(ctx, watcher) })
	s.db.running.Go(func() { s.boundWAL(ctx) })
	return nil
}

func (s *sqlite) followWAL(ctx context.Context, watcher *fsnotify.Watcher) {
	defer watcher.Close()
	// Windows may report a write only when the file is flushed, which a writer with synchronous=NORMAL puts off.
	var poll <-chan time.Time
	if runtime.GOOS == "windows" {
		poll = time.Tick(time.Second)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-poll:
		case <-watcher.Events:
		case <-watcher.Errors: // An overflow means the same as an event.
		}
		if s.queue.isActive() {
			time.Sleep(ownCommitRest)
		}
		drain(watcher.Events)
		s.applyOutsideWritesUntilDone(ctx)
	}
}

// drain takes the events that are waiting: one look after them answers for all.
func drain(events <-chan fsnotify.Event) {
	for range 16 {
		runtime.Gosched() // The watcher hands them over one at a time.
		select {
		case <-events:
		default:
			return
		}
	}
}

func (*sqlite) tellOthers([]int64) {}

func (s *sqlite) applyOutsideWritesUntilDone(ctx context.Context) {
	for tries := 0; ; tries++ {
		err := s.applyOutsideWrites(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		if tries == 0 {
			slog.Warn("cannot take in other programs' writes yet", "error", err)
		}
		// A try that was locked out has waited already, and the lock may be freed at any moment.
		if !s.lockedOut.Load() || !s.files.areInPlace() {
			sleep.For(ctx, outsideRetry)
		}
	}
}

// applyOutsideWrites takes in what other programs have committed. A WAL event
// comes before its commit is visible, so this must be a write: getting the
// write lock proves that the transaction which raised the event has ended.
func (s *sqlite) applyOutsideWrites(ctx context.Context) error {
	var teams []int64
	var position int64
	err := s.write(ctx, NoTeam, urgent, func(tx *Tx) error {
		teams, position = outsideSince(tx, s.outside.applied)
		for _, team := range teams {
			s.db.events.Outside(tx, team)
		}
		return nil
	})
	if err == nil {
		s.outside.applied = position
	}
	for _, team := range teams {
		s.db.events.Changed(team)
	}
	return err
}

// wakeForVisibleCommits keeps a program that takes the lock again at once from
// hiding its earlier commits for as long as it holds it.
func (s *sqlite) wakeForVisibleCommits() {
	ctx, cancel := context.WithTimeout(context.Background(), briefPatience)
	defer cancel()
	var teams []int64
	// If this fails, applyOutsideWrites wakes them later.
	_ = s.read(ctx, func(tx *Tx) error {
		teams, s.outside.woken = outsideSince(tx, s.outside.woken)
		return nil
	})
	for _, team := range teams {
		s.db.events.Changed(team)
	}
}

// outsideSince returns the teams that were written to after a position, and the last position.
func outsideSince(tx *Tx, after int64) (teams []int64, position int64) {
	position = after
	teams = All(tx, func(row Row) (team int64) {
		row.Scan(&team, &position)
		return team
	}, `SELECT team_id, position FROM outside WHERE position > $1 ORDER BY position`, after)
	return teams, position
}
