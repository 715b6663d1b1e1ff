package db

import (
	"context"
	"iter"
	"slices"
	"time"
)

// batchTime ends a batch, so that what queues behind it waits little.
const batchTime = 3 * time.Millisecond

// batchWriter is an engine's part in group commit.
type batchWriter interface {
	// runBatch runs the batch in one transaction, and sets the error of each job that it has not committed.
	runBatch(b *batch)
	// announce tells of what a job has committed, if anything.
	announce(j *job)
	// whyGivenUp returns the error of a job that has left the queue.
	whyGivenUp(j *job) error
}

// batch is the writes that share one transaction.
type batch struct {
	queue *writeQueue
	jobs  []*job // the leader's is first
}

func newJob(ctx context.Context, team int64, lane lane, fn func(*Tx) error) *job {
	return &job{ctx: ctx, team: team, lane: lane, fn: fn, giveUp: time.Now().Add(queuePatience)}
}

// commit is group commit: the writes that queue up share one transaction and one fsync. Each can be refused alone.
func (q *writeQueue) commit(j *job, writer batchWriter) error {
	leads := q.join(j)
	if !leads {
		leads = q.awaitCall(j, writer) == callLead
	}
	if leads {
		q.lead(j, writer)
	}
	return j.err
}

// awaitCall waits in the queue. A job that gives up is done, with the reason as its error.
func (q *writeQueue) awaitCall(j *job, writer batchWriter) call {
	overdue := time.NewTimer(time.Until(j.giveUp))
	defer overdue.Stop()
	select {
	case called := <-j.called:
		return called
	case <-j.ctx.Done():
	case <-overdue.C:
	}
	left := q.leave(j)
	if !left {
		return <-j.called
	}
	j.err = writer.whyGivenUp(j)
	return callDone
}

// lead runs one batch, and tells each of its jobs how it went.
func (q *writeQueue) lead(first *job, writer batchWriter) {
	b := &batch{queue: q, jobs: []*job{first}}
	writer.runBatch(b)
	// The next batch starts while this one's writers are told.
	q.handOver()
	for _, j := range b.jobs {
		writer.announce(j)
		if j != first {
			j.called <- callDone
		}
	}
}

// joiners adds queued jobs to the batch and yields each, until none is left or the batch ends.
func (b *batch) joiners(end time.Time) iter.Seq[*job] {
	return func(yield func(*job) bool) {
		for time.Now().Before(end) {
			j := b.queue.next()
			if j == nil {
				return
			}
			b.jobs = append(b.jobs, j)
			if !yield(j) {
				return
			}
		}
	}
}

// wrote reports whether a job that succeeded has written anything.
func (b *batch) wrote() bool {
	return slices.ContainsFunc(b.jobs, func(j *job) bool { return j.err == nil && j.tx.wrote })
}

// mayHaveCommitted records that the commit's outcome is unknown, so that the waits are woken all the same.
func (b *batch) mayHaveCommitted() {
	for _, j := range b.jobs {
		j.mayHaveCommitted = j.err == nil
	}
}

// fail gives every job the same error. Even a refusal is void, since it may rest on a write that is now undone.
func (b *batch) fail(err error) {
	for _, j := range b.jobs {
		j.err = err
	}
}

// run calls the job's function, unless its caller has gone.
func (j *job) run(tx *Tx, explain func(error) error) {
	j.tx = tx
	if j.ctx.Err() != nil {
		j.err = givenUp(j.ctx)
		return
	}
	tx.startWriting(j.team)
	j.err = tx.run(j.fn, explain)
}
