package db

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// urgentRun is how many urgent writes may go ahead of a routine one that is first in its line.
	urgentRun = 4
	// longWait is when a routine write lets only one go ahead, so that its line is served before it gives up.
	longWait = 500 * time.Millisecond
)

// job is one caller's write.
type job struct {
	ctx    context.Context
	team   int64
	lane   lane
	fn     func(*Tx) error
	giveUp time.Time // when it stops waiting for its turn or the lock

	called chan call // set if the job had to queue
	tx     *Tx
	err    error
	// mayHaveCommitted says that the outcome of its commit is unknown.
	mayHaveCommitted bool
}

// letsAhead returns how many urgent writes in a row may go before this routine one.
func (j *job) letsAhead() int {
	waited := queuePatience - time.Until(j.giveUp)
	if waited > longWait {
		return 1
	}
	return urgentRun
}

// call is what a queued job is told.
type call int

const (
	callDone call = iota // a leader has run it
	callLead             // it is to lead the next batch
)

// writeQueue decides whose write is next. It has no goroutine: one of the
// writers leads, and runs the others' jobs. So a lone write pays for no hand-over.
type writeQueue struct {
	mu            sync.Mutex
	hasLeader     bool
	urgent, other teamLines
	urgentInARow  int // since the last other job, while one waited
}

func newWriteQueue() *writeQueue { return &writeQueue{} }

// join makes the job the leader if there is none, and else queues it.
func (q *writeQueue) join(j *job) (leads bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.hasLeader {
		q.hasLeader = true
		return true
	}
	j.called = make(chan call, 1)
	q.linesOf(j).push(j)
	return false
}

// leave takes a job out of the queue. It fails if a leader has taken it, which will then call it.
func (q *writeQueue) leave(j *job) (left bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.linesOf(j).remove(j)
}

// next takes the job whose turn it is, for the leader to run. It returns nil if none waits.
func (q *writeQueue) next() *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.pop()
}

// handOver ends a leadership, and passes it to the job whose turn it is.
func (q *writeQueue) handOver() {
	q.mu.Lock()
	defer q.mu.Unlock()
	next := q.pop()
	if next == nil {
		q.hasLeader = false
		return
	}
	next.called <- callLead
}

func (q *writeQueue) isActive() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.hasLeader
}

func (q *writeQueue) linesOf(j *job) *teamLines {
	if j.lane == urgent {
		return &q.urgent
	}
	return &q.other
}

func (q *writeQueue) pop() *job {
	switch {
	case q.other.isEmpty():
		q.urgentInARow = 0
		return q.urgent.pop()
	case q.urgent.isEmpty() || q.urgentInARow >= q.other.first().letsAhead():
		q.urgentInARow = 0
		return q.other.pop()
	}
	q.urgentInARow++
	return q.urgent.pop()
}

// teamLines keeps each team's jobs in order, and lets the teams take turns.
// So however many writes one team has queued, another's waits for one of them.
type teamLines struct {
	order []int64 // the teams that have jobs; it is the first one's turn
	jobs  map[int64][]*job
}

func (l *teamLines) isEmpty() bool { return len(l.order) == 0 }

// first returns the job that pop would. There must be one.
func (l *teamLines) first() *job { return l.jobs[l.order[0]][0] }

func (l *teamLines) push(j *job) {
	if l.jobs == nil {
		l.jobs = map[int64][]*job{}
	}
	if len(l.jobs[j.team]) == 0 {
		l.order = append(l.order, j.team)
	}
	l.jobs[j.team] = append(l.jobs[j.team], j)
}

func (l *teamLines) pop() *job {
	if l.isEmpty() {
		return nil
	}
	team := l.order[0]
	l.order = l.order[1:]
	line := l.jobs[team]
	first := line[0]
	line[0] = nil // or the array would keep the job alive
	if len(line) == 1 {
		delete(l.jobs, team)
	} else {
		l.jobs[team] = line[1:]
		l.order = append(l.order, team)
	}
	return first
}

func (l *teamLines) remove(j *job) (found bool) {
	line := l.jobs[j.team]
	place := slices.Index(line, j)
	switch {
	case place < 0:
		return false
	case len(line) == 1:
		delete(l.jobs, j.team)
		l.order = slices.DeleteFunc(l.order, func(team int64) bool { return team == j.team })
	default:
		l.jobs[j.team] = slices.Delete(line, place, place+1)
	}
	return true
}
