// Package db opens the database, runs transactions and says when a team may
// have changed. It is the only place that knows which engine runs.
package db

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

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
	// Missed says that anything may have changed.
	Missed func()
	// Outside applies the rules that follow from another program's writes to a team.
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
	urgent  lane = iota // ahead of the others
	routine             // in order
	lazy                // acknowledged to nobody, so not synced
)

type engine interface {
	read(fn func(*Tx) error) error
	write(team int64, lane lane, fn func(*Tx) error) error
	// jot runs statements that may be repeated, with no team's lock and no sync.
	jot(statements []*statement) error
	// follow reports other processes' commits until ctx ends. It returns once it is listening.
	follow(ctx context.Context, running *sync.WaitGroup) error
	// tellOthers announces ids on the other servers, if there can be any.
	tellOthers(ids []int64)
	close() error
}

// DB is an open database.
type DB struct {
	// Node tells this server from the others on the database.
	Node int64

	engine   engine
	shared   bool // other servers may use it too
	events   Events
	deferred deferred
	hints    hints
	stop     context.CancelFunc
	running  sync.WaitGroup
	signals  sync.Map
	// committed holds a value if there has been a commit since one was last taken.
	committed chan struct{}

	mu       sync.Mutex
	trailing map[int64][]chan struct{}
}

func newDB() *DB {
	return &DB{
		Node:      newNode(),
		events:    Events{Changed: func(int64) {}, Missed: func() {}},
		stop:      func() {},
		committed: make(chan struct{}, 1),
		trailing:  map[int64][]chan struct{}{},
	}
}

// Follow starts to report changes, ours and other processes'. Call it once, before any write.
func (d *DB) Follow(events Events) error {
	d.events = events
	ctx, stop := context.WithCancel(context.Background())
	d.stop = stop
	if s, ok := d.engine.(*sqlite); ok {
		d.running.Go(func() { s.boundWAL(ctx) })
	}
	return d.engine.follow(ctx, &d.running)
}

// Close finishes the writes that are still owed and closes the database.
func (d *DB) Close() error {
	d.Flush()
	d.stop()
	d.running.Wait()
	return d.engine.close()
}

// IsShared reports whether other servers may use the database too.
func (d *DB) IsShared() bool { return d.shared }

// Read runs fn on one snapshot.
func (d *DB) Read(_ context.Context, fn func(*Tx) error) error { return d.engine.read(fn) }

// Write runs fn alone among the team's writers, and returns once what it wrote
// is durable. If fn fails, nothing is written.
func (d *DB) Write(_ context.Context, team int64, fn func(*Tx) error) error {
	return d.timedWrite(team, routine, fn)
}

// WriteUrgent is Write ahead of the queue, so that a flood of writes cannot hold up a steer.
func (d *DB) WriteUrgent(_ context.Context, team int64, fn func(*Tx) error) error {
	return d.timedWrite(team, urgent, fn)
}

var commitSeconds = [lazy]prometheus.Observer{
	urgent:  metrics.CommitSeconds.WithLabelValues("urgent"),
	routine: metrics.CommitSeconds.WithLabelValues("routine"),
}

func (d *DB) timedWrite(team int64, lane lane, fn func(*Tx) error) error {
	began := time.Now()
	err := d.engine.write(team, lane, fn)
	if err == nil {
		commitSeconds[lane].Observe(time.Since(began).Seconds())
	}
	return err
}

// WriteBehind is WriteUrgent for a write whose loss is harmless, and that need
// not delay an answer. Whoever calls CatchUp afterwards sees it.
func (d *DB) WriteBehind(team int64, fn func(*Tx) error) {
	write := func() {
		if err := d.WriteUrgent(context.TODO(), team, fn); err != nil {
			slog.Warn("could not record a receipt", "error", err)
		}
	}
	if d.shared { // the next call may go to another server
		write()
		return
	}
	done := make(chan struct{})
	d.mu.Lock()
	d.trailing[team] = append(d.trailing[team], done)
	d.mu.Unlock()
	d.running.Go(func() {
		write()
		close(done)
		d.mu.Lock()
		defer d.mu.Unlock()
		left := slices.DeleteFunc(slices.Clone(d.trailing[team]), func(other chan struct{}) bool { return other == done })
		if d.trailing[team] = left; len(left) == 0 {
			delete(d.trailing, team)
		}
	})
}

// CatchUp waits for the team's writes that WriteBehind has begun.
func (d *DB) CatchUp(team int64) {
	d.mu.Lock()
	begun := d.trailing[team]
	d.mu.Unlock()
	for _, done := range begun {
		<-done
	}
}

// announce tells this server of a commit. The commit must be visible first.
func (d *DB) announce(tx *Tx) {
	select {
	case d.committed <- struct{}{}:
	default:
	}
	if tx.wakeAll {
		d.events.Missed()
	}
	for _, team := range tx.announced() {
		d.events.Changed(team)
	}
	if tx.err == nil {
		for _, fn := range tx.onCommit {
			fn()
		}
	}
}

// newNode fits the 31 bits of a PostgreSQL advisory lock's key.
func newNode() int64 { return 1 + rand.Int64N(1<<31-1) }
