package db

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// ownCommitRest follows an event that is most likely our own commit's. The
// kernel folds those that come meanwhile into one, and the answers go out first.
const ownCommitRest = 2 * time.Millisecond

// outsideWrites are positions in the table `outside`, where the writable views
// note which teams another program has written to.
type outsideWrites struct {
	settled int64 // the follower's
	woken   int64 // the commit leader's
}

func (s *sqlite) follow(ctx context.Context, running *sync.WaitGroup) error {
	// SQLite puts the WAL beside the real file.
	path, err := filepath.EvalSymlinks(s.path)
	if err != nil {
		return err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch the database for other programs' writes (on Linux, raise fs.inotify.max_user_instances): %w", err)
	}
	// Watch the WAL, not its folder. On macOS and BSD a watched folder's files are
	// opened, and closing one that SQLite has locked drops the locks. It locks no WAL.
	if err := watcher.Add(path + "-wal"); err != nil {
		_ = watcher.Close()
		return fmt.Errorf("cannot watch %s-wal: %w", path, err)
	}
	if err := s.settleOutsideWrites(); err != nil {
		_ = watcher.Close()
		return err
	}
	s.db.events.Connected()
	s.db.events.Swept([]int64{s.db.Node})
	running.Go(func() {
		defer watcher.Close()
		for {
			select {
			case <-ctx.Done():
				return
			case <-watcher.Events:
			case <-watcher.Errors: // an overflow means the same as an event
			}
			if s.queue.isActive() {
				time.Sleep(ownCommitRest)
			}
			drain(watcher.Events)
			for err := s.settleOutsideWrites(); err != nil && ctx.Err() == nil; err = s.settleOutsideWrites() {
				slog.Warn("cannot take in other programs' writes yet", "error", err)
				if !isBusy(err) {
					time.Sleep(time.Second)
				}
			}
		}
	})
	return nil
}

// drain takes the events that are waiting: one barrier after them answers for all.
func drain(events <-chan fsnotify.Event) {
	for range 16 {
		runtime.Gosched() // the watcher hands them over one at a time
		select {
		case <-events:
		default:
			return
		}
	}
}

func (*sqlite) tellOthers([]int64) {}

// settleOutsideWrites takes in what other programs have committed. A WAL event
// comes before its commit is visible, so this must be a write: getting the
// write lock proves that the transaction which raised the event has ended.
func (s *sqlite) settleOutsideWrites() error {
	var teams []int64
	var position int64
	err := s.write(NoTeam, urgent, func(tx *Tx) error {
		teams, position = outsideSince(tx, s.outside.settled)
		for _, team := range teams {
			s.db.events.Outside(tx, team)
		}
		return nil
	})
	if err == nil {
		s.outside.settled = position
	}
	for _, team := range teams {
		s.db.events.Changed(team)
	}
	return err
}

// wakeForVisibleCommits keeps a program that takes the lock again at once from
// hiding its earlier commits for as long as it holds it.
func (s *sqlite) wakeForVisibleCommits() {
	var teams []int64
	_ = s.read(func(tx *Tx) error { // on failure, settleOutsideWrites wakes them later
		teams, s.outside.woken = outsideSince(tx, s.outside.woken)
		return nil
	})
	for _, team := range teams {
		s.db.events.Changed(team)
	}
}

func outsideSince(tx *Tx, after int64) (teams []int64, position int64) {
	position = after
	teams = All(tx, func(row Row) (team int64) {
		row.Scan(&team, &position)
		return team
	}, `SELECT team_id, position FROM outside WHERE position > $1 ORDER BY position`, after)
	return teams, position
}
