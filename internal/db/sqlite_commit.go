package db

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/teamboard/teamboard/internal/sleep"
)

// write has one queue for all teams, since SQLite has one writer.
func (s *sqlite) write(ctx context.Context, team int64, lane lane, fn func(*Tx) error) error {
	return s.queue.commit(newJob(ctx, team, lane, fn), s)
}

func (s *sqlite) whyGivenUp(j *job) error {
	switch {
	case errors.Is(j.ctx.Err(), context.Canceled):
		return j.ctx.Err()
	case s.lockedOut.Load():
		return unavailable(lockIsHeld, errors.New("another program holds the write lock"))
	}
	return tooBusy(context.DeadlineExceeded)
}

func (s *sqlite) runBatch(b *batch) {
	err := s.runJobs(b)
	s.noteDiskState(b.jobs, err)
	sleep.Wake(s.committed)
	if err != nil {
		b.fail(explainSQLite(err))
	}
}

// runJobs returns the error that fails all jobs, if there is one.
func (s *sqlite) runJobs(b *batch) error {
	first := b.jobs[0]
	err := s.begin(first)
	if err != nil {
		return err
	}
	end := time.Now().Add(batchTime)
	// The first job needs no savepoint: there is nothing before it to keep.
	first.run(sqliteTx(s.writer), explainSQLite)
	if first.err != nil {
		s.rollBack()
		return nil //nolint:nilerr // The job's error is its own, not the batch's.
	}
	// A write that is to be acknowledged cannot join a transaction that will not be synced.
	if first.lane == unsynced {
		return s.commit(b)
	}
	for j := range b.joiners(end) {
		err = s.runUndoably(j)
		if err != nil {
			s.rollBack()
			return err
		}
	}
	return s.commit(b)
}

func (s *sqlite) announce(j *job) {
	if j.err == nil || j.mayHaveCommitted {
		s.db.announce(j.tx, j.err == nil)
	}
}

// begin takes the write lock. SQLite cannot wait for another process's lock but by trying again.
func (s *sqlite) begin(j *job) error {
	// This look spares a write that is in vain. A job that has queued comes right after another batch's look.
	hasQueued := j.called != nil
	if !hasQueued || s.files.reported.Load() {
		if err := s.files.check(); err != nil {
			return err
		}
	}
	if err := s.setSync(j.lane != unsynced); err != nil {
		return err
	}
	start := time.Now()
	for {
		err := control(s.writer, "BEGIN IMMEDIATE")
		s.lockedOut.Store(isBusy(err))
		if !isBusy(err) {
			return err
		}
		if j.ctx.Err() != nil || time.Now().After(j.giveUp) {
			return s.whyGivenUp(j)
		}
		// Most commits end sooner than the shortest sleep, which is a millisecond.
		waited := time.Since(start)
		if waited < time.Millisecond {
			runtime.Gosched()
			continue
		}
		s.wakeForVisibleCommits()
		time.Sleep(min(waited/8, 2*time.Millisecond))
	}
}

func (s *sqlite) commit(b *batch) error {
	if err := control(s.writer, "COMMIT"); err != nil {
		s.rollBack()
		return err
	}
	if !b.wrote() {
		return nil
	}
	// Only this look proves that a restart would find the commit.
	if err := s.files.check(); err != nil {
		b.mayHaveCommitted()
		return unavailable(filesAreGone, errors.Unwrap(err)).With("outcome", "unknown")
	}
	return nil
}

func (s *sqlite) rollBack() {
	_ = control(s.writer, "ROLLBACK") // It fails only if SQLite has rolled back already.
}

// setSync must be called between transactions.
func (s *sqlite) setSync(synced bool) error {
	if s.synced == synced {
		return nil
	}
	pragma := "PRAGMA synchronous = NORMAL"
	if synced {
		pragma = "PRAGMA synchronous = FULL"
	}
	// SQLite applies this pragma when it prepares it, so it must not come from the statement cache.
	if _, err := s.writer.ExecContext(context.Background(), pragma); err != nil {
		return err
	}
	s.synced = synced
	return nil
}

func (s *sqlite) writeUnsynced(ctx context.Context, statements []Statement) error {
	return s.write(ctx, NoTeam, unsynced, func(tx *Tx) error {
		for _, statement := range statements {
			tx.Exec(statement.Query, statement.Args...)
		}
		return nil
	})
}

// noteDiskState remembers whether the last write that needed the disk was refused by it.
func (s *sqlite) noteDiskState(batch []*job, batchErr error) {
	for _, j := range batch {
		err := errors.Join(batchErr, j.err)
		if causeOf(err) == causeDisk {
			s.diskFailed.Store(true)
			return
		}
		if err == nil && j.tx.wrote {
			s.diskFailed.Store(false)
		}
	}
}

// checkWritable takes the lock as a write would. It needs to touch the disk only if that has failed.
func (s *sqlite) checkWritable(ctx context.Context) error {
	if err := s.files.check(); err != nil {
		return err
	}
	return s.write(ctx, NoTeam, urgent, func(tx *Tx) error {
		if s.diskFailed.Load() {
			// This changes nothing, but SQLite writes the page.
			tx.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, tx.Int(`SELECT user_version FROM pragma_user_version`)))
		}
		return nil
	})
}
