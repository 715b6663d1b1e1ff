package db

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

// batchTime ends a batch, so that what queues behind it waits little.
const batchTime = 3 * time.Millisecond

// write is group commit: the writes that queue up share one transaction and one fsync, each in a savepoint.
func (s *sqlite) write(ctx context.Context, team int64, lane lane, fn func(*Tx) error) error {
	j := &job{ctx: ctx, team: team, lane: lane, fn: fn, giveUp: time.Now().Add(queuePatience)}
	leads := s.queue.join(j)
	if !leads {
		leads = s.awaitCall(j) == callLead
	}
	if leads {
		s.lead(j)
	}
	return j.err
}

// awaitCall waits in the queue. A job that gives up is done, with the reason as its error.
func (s *sqlite) awaitCall(j *job) call {
	overdue := time.NewTimer(time.Until(j.giveUp))
	defer overdue.Stop()
	select {
	case called := <-j.called:
		return called
	case <-j.ctx.Done():
	case <-overdue.C:
	}
	left := s.queue.leave(j)
	if !left {
		return <-j.called
	}
	j.err = s.whyGivenUp(j)
	return callDone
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

// lead runs one batch, and tells each of its jobs how it went.
func (s *sqlite) lead(first *job) {
	batch, err := s.runBatch(first)
	s.noteDiskState(batch, err)
	// The next batch starts while this one's writers are told.
	s.queue.handOver()
	raise(s.committed)
	for _, j := range batch {
		if err != nil {
			j.err = explainSQLite(err)
		} else if j.err == nil {
			s.db.announce(j.tx)
		}
		if j != first {
			j.called <- callDone
		}
	}
}

// runBatch runs first and those behind it in one transaction. Its error fails them all.
func (s *sqlite) runBatch(first *job) (batch []*job, err error) {
	batch = []*job{first}
	if err := s.begin(first); err != nil {
		return batch, err
	}
	end := time.Now().Add(batchTime)
	// The first job needs no savepoint: there is nothing before it to keep.
	s.run(first)
	if first.err != nil {
		s.rollBack()
		return batch, nil //nolint:nilerr // The job's error is its own, not the batch's.
	}
	// A write that is to be acknowledged cannot join a transaction that will not be synced.
	for first.lane != unsynced && time.Now().Before(end) {
		j := s.queue.next()
		if j == nil {
			break
		}
		batch = append(batch, j)
		if err := s.runInSavepoint(j); err != nil {
			s.rollBack()
			return batch, err
		}
	}
	return batch, s.commit()
}

// begin takes the write lock. SQLite cannot wait for another process's lock but by trying again.
func (s *sqlite) begin(j *job) error {
	if err := s.files.check(); err != nil {
		return err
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

func (s *sqlite) commit() error {
	if err := control(s.writer, "COMMIT"); err != nil {
		s.rollBack()
		return err
	}
	// Only this look proves that a restart would find the commit. The one in begin spares a write that is in vain.
	if err := s.files.check(); err != nil {
		return unavailable(filesAreGone, errors.Unwrap(err)).With("outcome", "unknown")
	}
	return nil
}

func (s *sqlite) rollBack() {
	_ = control(s.writer, "ROLLBACK") // It fails only if SQLite has rolled back already.
}

func (s *sqlite) run(j *job) {
	j.tx = sqliteTx(s.writer)
	if j.ctx.Err() != nil {
		j.err = givenUp(j.ctx)
		return
	}
	j.tx.startWriting(j.team)
	j.err = j.tx.run(j.fn, explainSQLite)
}

func (s *sqlite) runInSavepoint(j *job) error {
	if err := control(s.writer, "SAVEPOINT job"); err != nil {
		return err
	}
	s.run(j)
	if j.err != nil {
		// A full disk makes SQLite roll back the whole transaction, savepoint and all.
		if err := control(s.writer, "ROLLBACK TO job"); err != nil {
			return errors.Join(j.tx.err, err)
		}
	}
	return control(s.writer, "RELEASE job")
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
	return s.write(ctx, NoTeam, urgent, func(tx *Tx) error {
		if s.diskFailed.Load() {
			// This changes nothing, but SQLite writes the page.
			tx.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, tx.Int(`SELECT user_version FROM pragma_user_version`)))
		}
		return nil
	})
}
