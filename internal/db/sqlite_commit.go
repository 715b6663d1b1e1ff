package db

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"sync"
	"time"
)

const (
	// lockPatience is how long a write waits for another program's transaction.
	lockPatience = 5 * time.Second
	// batchTime ends a batch, so that what queues behind it waits little.
	batchTime = 3 * time.Millisecond
)

// job is one caller's write.
type job struct {
	team   int64
	lane   lane
	fn     func(*Tx) error
	giveUp time.Time
	tx     *Tx
	err    error
	called chan bool // true: lead the next batch; false: done
}

// commitQueue is group commit: the writes that queue up share one transaction
// and one fsync, each in a savepoint. It has no goroutine. The first in line
// runs the batch, so a lone write pays for no hand-over.
type commitQueue struct {
	conn     *sql.Conn // the leader's alone, as is unsynced
	unsynced bool

	mu      sync.Mutex
	leading bool
	waiting [lazy][]*job
}

func (s *sqlite) write(team int64, lane lane, fn func(*Tx) error) error {
	q := &s.queue
	j := &job{team: team, lane: lane, fn: fn, giveUp: time.Now().Add(lockPatience)}
	q.mu.Lock()
	queued := q.leading
	q.leading = true
	if queued {
		j.called = make(chan bool, 1)
		line := &q.waiting[min(lane, routine)]
		*line = append(*line, j)
	}
	q.mu.Unlock()
	if queued && !<-j.called {
		return j.err
	}

	batch, err := s.commit(j)
	if next := q.next(true); next != nil {
		next.called <- true
	}
	for _, done := range batch {
		if err != nil {
			done.err = explainSQLite(err)
		} else if done.err == nil {
			s.db.announce(done.tx)
		}
		if done != j {
			done.called <- false
		}
	}
	return j.err
}

func (s *sqlite) jot(statements []*statement) error {
	return s.write(NoTeam, lazy, func(tx *Tx) error {
		for _, each := range statements {
			tx.Exec(each.query, each.args...)
		}
		return nil
	})
}

func (q *commitQueue) isActive() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.leading
}

// next takes the first job in line. With resign, finding none ends the leadership.
func (q *commitQueue) next(resign bool) *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	for lane, line := range q.waiting {
		if len(line) > 0 {
			first := line[0]
			line[0], q.waiting[lane] = nil, line[1:]
			return first
		}
	}
	q.leading = !resign
	return nil
}

// commit runs first and those behind it in one transaction. Its error fails them all.
func (s *sqlite) commit(first *job) (batch []*job, err error) {
	q := &s.queue
	batch = []*job{first}
	if err := q.setSync(first.lane != lazy); err != nil {
		return batch, err
	}
	if err := s.begin(first.giveUp); err != nil {
		return batch, err
	}
	end := time.Now().Add(batchTime)
	// The first job needs no savepoint: there is nothing before it to keep.
	if q.run(first); first.err != nil {
		_ = control(q.conn, "ROLLBACK") // fails only if SQLite has rolled back already
		return batch, nil               //nolint:nilerr // the job's error is its own, not the batch's
	}
	for err == nil && !q.unsynced && time.Now().Before(end) {
		j := q.next(false)
		if j == nil {
			break
		}
		batch = append(batch, j)
		err = q.runInSavepoint(j)
	}
	if err == nil {
		err = control(q.conn, "COMMIT")
	}
	if err != nil {
		_ = control(q.conn, "ROLLBACK")
	}
	return batch, err
}

func (q *commitQueue) run(j *job) {
	j.tx = sqliteTx(q.conn)
	j.tx.startWriting(j.team)
	j.err = j.tx.run(j.fn, explainSQLite)
}

func (q *commitQueue) runInSavepoint(j *job) error {
	if err := control(q.conn, "SAVEPOINT job"); err != nil {
		return err
	}
	if q.run(j); j.err != nil {
		// A full disk makes SQLite roll back the whole transaction, savepoint and all.
		if err := control(q.conn, "ROLLBACK TO job"); err != nil {
			return errors.Join(j.tx.err, err)
		}
	}
	return control(q.conn, "RELEASE job")
}

// setSync must be called between transactions.
func (q *commitQueue) setSync(durable bool) error {
	if q.unsynced != durable {
		return nil
	}
	pragma := "PRAGMA synchronous = NORMAL"
	if durable {
		pragma = "PRAGMA synchronous = FULL"
	}
	// SQLite applies this pragma when it prepares it, so it must not come from the statement cache.
	if _, err := q.conn.ExecContext(context.Background(), pragma); err != nil {
		return err
	}
	q.unsynced = !durable
	return nil
}

// begin takes the write lock. SQLite cannot wait for another process's lock but by trying again.
func (s *sqlite) begin(giveUp time.Time) error {
	for start := time.Now(); ; {
		err := control(s.queue.conn, "BEGIN IMMEDIATE")
		if !isBusy(err) || time.Now().After(giveUp) {
			return err
		}
		// Most commits end sooner than the shortest sleep, which is a millisecond.
		if waited := time.Since(start); waited < time.Millisecond {
			runtime.Gosched()
		} else {
			s.wakeForVisibleCommits()
			time.Sleep(min(waited/8, 2*time.Millisecond))
		}
	}
}
