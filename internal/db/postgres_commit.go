package db

import (
	"context"
	"time"
)

// write queues in memory. Queued in the database, one team's writes would take every connection.
func (p *postgres) write(ctx context.Context, team int64, lane lane, fn func(*Tx) error) error {
	queue := p.queues.enter(team, newWriteQueue)
	defer p.queues.leave(team)
	return queue.commit(newJob(ctx, team, lane, fn), p)
}

func (*postgres) whyGivenUp(j *job) error {
	if j.ctx.Err() != nil {
		return givenUp(j.ctx)
	}
	return tooBusy(context.DeadlineExceeded)
}

// runBatch locks the team's row first. That gives each team the serial order that
// SQLite has, so its log is numbered in commit order.
func (p *postgres) runBatch(b *batch) {
	first := b.jobs[0]
	queued, cancel := context.WithDeadline(first.ctx, first.giveUp)
	defer cancel()
	if queued.Err() != nil {
		first.err = givenUp(queued)
		return
	}
	session := p.newPipeline(queued, deadlineOf(first), "BEGIN ISOLATION LEVEL READ COMMITTED")
	defer session.release()
	session.hold(lockOf(first.team))

	// The first job needs no savepoint: there is nothing before it to keep.
	session.run(first)
	if first.err == nil {
		first.err = session.begin()
	}
	if first.err != nil {
		return
	}
	for j := range b.joiners(time.Now().Add(p.batchTime)) {
		session.runInSavepoint(j)
		if j.tx.err != nil {
			b.fail(failedTogether(j.tx.err))
			return
		}
	}

	mayHaveCommitted, err := session.commit(b.wrote())
	if err == nil {
		return
	}
	if len(b.jobs) > 1 && !mayHaveCommitted {
		err = failedTogether(session.tx.err)
	}
	if mayHaveCommitted {
		b.mayHaveCommitted()
	}
	b.fail(err)
}

// failedTogether is the error of a batch that any of its jobs may have failed. The others will succeed without it.
func failedTogether(cause error) error {
	return unavailable("The database failed, so nothing was written. Try again in a moment.", cause)
}

func deadlineOf(j *job) time.Time { return j.giveUp.Add(transactionPatience - queuePatience) }

func lockOf(team int64) Statement {
	if team == NoTeam {
		return SQL(`SELECT pg_advisory_xact_lock($1, 0)`, lockNoTeam)
	}
	return SQL(`SELECT FROM teams WHERE id = $1 FOR NO KEY UPDATE`, team)
}

func (p *postgres) announce(j *job) {
	if j.err == nil || j.mayHaveCommitted {
		p.db.announce(j.tx, j.err == nil)
		p.unannounced.add(j.tx.announced()...)
	}
}

func (p *pipeline) run(j *job) {
	j.run(p.newTx(), explainPostgres)
	// To wake all leaves no trace in a log for a sweep to find, so the other servers are told with the commit.
	if j.err == nil && j.tx.wakeAll {
		p.hold(notification(noteAll))
	}
}

// runInSavepoint undoes a job that is refused. An error of the database ends the
// whole transaction, since it may be that of a statement which an earlier job has held back.
func (p *pipeline) runInSavepoint(j *job) {
	if deadlineOf(j).Before(p.deadline) {
		p.deadline = deadlineOf(j)
	}
	earlier := p.held
	trips := p.roundTrips
	p.hold(SQL("SAVEPOINT job"))
	p.run(j)
	switch {
	case j.err == nil:
	case p.roundTrips == trips:
		p.held = earlier
	default:
		p.held = []Statement{SQL("ROLLBACK TO job")}
	}
}
