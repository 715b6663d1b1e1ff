// Package db opens the database, runs transactions and says when a team may
// have changed. It is the only place that knows which engine runs.
package db

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/teamboard/teamboard/internal/metrics"
)

const (
	// NoTeam is the team of a write that belongs to none.
	NoTeam = 0
	// TeamList is announced like a team when one is created, closed or given other settings.
	TeamList = -1
)

// Events are how a [DB] tells of changes. Changed, Missed, Connected and Disconnected must not block.
type Events struct {
	// Changed says that a team may have changed.
	Changed func(team int64)
	// Missed says that anything may have changed. After a failover, a log may even be shorter than it was.
	Missed func()
	// Outside applies the rules that follow from another program's writes to a team, and those of [Tx.LeaveRules].
	Outside func(tx *Tx, team int64)
	// Connected says that the database is in reach, for the first time or again.
	Connected func()
	// Disconnected says, a few times a second, that it is not.
	Disconnected func()
	// Swept names the servers that are running, every few seconds if there can be several.
	Swept func(nodes []int64)
}

// lane says how a write queues.
type lane int

const (
	urgent   lane = iota // ahead of the others
	routine              // in order
	unsynced             // like routine, but acknowledged to nobody, so it need not reach the disk at once
)

// engine is what SQLite and PostgreSQL each provide.
type engine interface {
	// read is given a context with a deadline.
	read(ctx context.Context, fn func(*Tx) error) error
	write(ctx context.Context, team int64, lane lane, fn func(*Tx) error) error
	// writeUnsynced runs statements that may be repeated, with no team's lock and no sync.
	writeUnsynced(ctx context.Context, statements []Statement) error
	// checkWritable returns why a write would fail now, if one would.
	checkWritable(ctx context.Context) error
	// follow reports other processes' commits until ctx ends. It returns once it is listening.
	follow(ctx context.Context) error
	// tellOthers announces ids on the other servers, if there can be any.
	tellOthers(ids []int64)
	close() error
}

// DB is an open database.
type DB struct {
	// Node tells this server from the others on the database.
	Node int64

	engine engine
	shared bool // other servers may use it too
	events Events

	generation  atomic.Int64
	readTurns   turns[int64] // by team
	longWork    turns[teamWork]
	bookkeeping bookkeeping
	behind      writesBehind
	hints       hints
	signals     sync.Map

	stopFollowing context.CancelFunc
	running       sync.WaitGroup // the goroutines that Close waits for
}

func newDB() *DB {
	return &DB{
		// The number must fit the 31 bits of a PostgreSQL advisory lock's key.
		Node:          1 + rand.Int64N(1<<31-1),
		events:        Events{Changed: func(int64) {}, Missed: func() {}},
		bookkeeping:   bookkeeping{flushing: semaphore.NewWeighted(1), pending: map[Slot]*Record{}},
		longWork:      turns[teamWork]{atOnce: 1},
		stopFollowing: func() {},
	}
}

// Follow starts to report changes, ours and other processes'. Call it once, before any write.
func (d *DB) Follow(events Events) error {
	d.events = events
	ctx, stop := context.WithCancel(context.Background())
	d.stopFollowing = stop
	return d.engine.follow(ctx)
}

// Close finishes the writes that are still owed and closes the database. It leaves no goroutine or timer behind.
func (d *DB) Close() error {
	d.behind.close()
	d.hints.close()
	d.closeBookkeeping()
	d.stopFollowing()
	d.running.Wait()
	return d.engine.close()
}

// IsShared reports whether other servers may use the database too.
func (d *DB) IsShared() bool { return d.shared }

// Generation rises each time that the database is in reach again. It may then be a copy that
// lacks the last writes, so what was remembered from an earlier generation must be read anew.
func (d *DB) Generation() int64 { return d.generation.Load() }

// Ready returns why the database cannot take a write now, or nil if it can.
func (d *DB) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, briefPatience)
	defer cancel()
	return d.engine.checkWritable(ctx)
}

type teamKey struct{}

// ForTeam marks the reads that use the context as a team's. One team's reads
// take at most half of the connections, so that others never queue behind them.
func ForTeam(ctx context.Context, team int64) context.Context {
	return context.WithValue(ctx, teamKey{}, team)
}

type teamWork struct {
	team int64
	work string
}

// Alone waits until no other caller on this server does the named work for the team. It is for work of many
// transactions, or of none. If ctx has no deadline, it waits as long as a write would.
func (d *DB) Alone(ctx context.Context, team int64, work string) (release func(), err error) {
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, queuePatience)
		defer cancel()
	}
	return d.longWork.take(ctx, teamWork{team, work})
}

// Read runs fn on one snapshot. Once ctx has ended, its next statement fails.
func (d *DB) Read(ctx context.Context, fn func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, transactionPatience)
	defer cancel()
	if ctx.Err() != nil {
		return givenUp(ctx)
	}
	if team, marked := ctx.Value(teamKey{}).(int64); marked {
		release, err := d.readTurns.take(ctx, team)
		if err != nil {
			return err
		}
		defer release()
	}
	return d.engine.read(ctx, fn)
}

// Write runs fn alone among the team's writers, and returns once what it wrote is durable. If fn fails,
// nothing is written. If ctx ends while the write is queued, nothing is written either; one that has begun finishes.
func (d *DB) Write(ctx context.Context, team int64, fn func(*Tx) error) error {
	return d.timedWrite(ctx, team, routine, fn)
}

// WriteUrgent is Write ahead of the queue, so that a flood of writes cannot hold up a steer.
func (d *DB) WriteUrgent(ctx context.Context, team int64, fn func(*Tx) error) error {
	return d.timedWrite(ctx, team, urgent, fn)
}

var commitSeconds = [...]prometheus.Observer{
	urgent:  metrics.CommitSeconds.WithLabelValues("urgent"),
	routine: metrics.CommitSeconds.WithLabelValues("routine"),
}

func (d *DB) timedWrite(ctx context.Context, team int64, lane lane, fn func(*Tx) error) error {
	began := time.Now()
	err := d.engine.write(ctx, team, lane, fn)
	if err == nil {
		commitSeconds[lane].Observe(time.Since(began).Seconds())
	}
	return err
}

// announce tells this server of a commit, which must be visible first. One that is not certain only wakes the waits.
func (d *DB) announce(tx *Tx, certain bool) {
	if tx.wakeAll {
		d.events.Missed()
	}
	for _, team := range tx.announced() {
		d.events.Changed(team)
	}
	if certain {
		for _, fn := range tx.onCommit {
			fn()
		}
	}
}
