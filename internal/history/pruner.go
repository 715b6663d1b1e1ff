// Package history forgets: it prunes what has outlived the kept history, and
// erases purged teams. One timer is set to when the oldest thing expires, so an
// idle server does no work. Each step follows from stored state under a lock,
// so any number of servers may take them, and any may be the last before a crash.
package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	// DefaultKeep is how long history is kept unless the operator says otherwise.
	DefaultKeep = 7 * 24 * time.Hour
	// ReplayWindow is how long an idempotency key holds.
	ReplayWindow = 24 * time.Hour

	// A step is one transaction. It deletes a few rows at a time until its time is up.
	rowsAtOnce  = 50
	stepTime    = 2 * time.Millisecond
	longestRest = 20 * time.Millisecond

	// mostSlack is how late a round may be, so that under steady load each has a batch to do.
	mostSlack  = time.Minute
	retryAfter = 5 * time.Second
)

// Pruner keeps a database from growing with its age.
type Pruner struct {
	store *db.DB
	keep  time.Duration
	// Each of these holds a value once it has been asked for.
	changed, hurried chan struct{}
	stop             context.CancelFunc
	running          sync.WaitGroup

	// Only the background goroutine uses these.
	clock   *steadyClock
	started time.Time
}

// NewPruner returns a pruner that will keep this much history, or for zero [DefaultKeep].
func NewPruner(store *db.DB, keep time.Duration) *Pruner {
	return &Pruner{
		store:   store,
		keep:    cmp.Or(keep, DefaultKeep),
		changed: make(chan struct{}, 1),
		hurried: make(chan struct{}, 1),
		stop:    func() {},
	}
}

// Start prunes in the background until Stop. ctx bounds only the start.
func (p *Pruner) Start(ctx context.Context) error {
	var latestChange db.Time
	err := p.store.Read(ctx, func(tx *db.Tx) error {
		const query = `SELECT max((SELECT at FROM log WHERE team_id = t.id ORDER BY rev DESC LIMIT 1)) FROM teams t`
		latestChange = db.Time(tx.Int(query))
		return nil
	})
	if err != nil {
		return err
	}
	p.clock = startSteadyClock(db.Now(), latestChange)
	p.started = time.Now()
	background, stop := context.WithCancel(context.Background())
	p.stop = stop
	p.running.Go(func() { p.run(background) })
	return nil
}

func (p *Pruner) run(ctx context.Context) {
	for ctx.Err() == nil {
		next, err := p.round(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("could not prune the history yet", "error", err)
			next = p.now().Add(retryAfter)
		}
		p.sleep(ctx, next)
	}
}

func (p *Pruner) now() db.Time { return p.clock.read(db.Now(), time.Since(p.started)) }

// Stop returns once no step is running or will.
func (p *Pruner) Stop() {
	p.stop()
	p.running.Wait()
}

// Notice says that something was written, which will expire in its turn.
func (p *Pruner) Notice() { sleep.Wake(p.changed) }

// Reconsider asks for a round now.
func (p *Pruner) Reconsider() { sleep.Wake(p.hurried) }

func (p *Pruner) slack() time.Duration { return min(p.keep/8, mostSlack) }

// sleep lasts until next, which may be never, or until the first thing written meanwhile can have expired.
func (p *Pruner) sleep(ctx context.Context, next db.Time) {
	changed := p.changed
	for {
		left := time.Duration(math.MaxInt64)
		if next != 0 {
			left = next.Sub(p.now())
		}
		if p.clock.doubting {
			left = min(left, doubtFor)
		}
		select {
		case <-changed:
			next = db.Sooner(next, p.now().Add(min(p.keep, ReplayWindow)+p.slack()))
			changed = nil // Later writes expire later.
		case <-time.After(left):
			return
		case <-p.hurried:
			return
		case <-ctx.Done():
			return
		}
	}
}

// round prunes all that has expired, and returns when to look again.
func (p *Pruner) round(ctx context.Context) (next db.Time, failed error) {
	unfinished, failed := p.erasePurged(ctx)
	if unfinished {
		next = p.now().Add(lateWrites)
	}
	for _, c := range p.chores() {
		again, err := p.do(ctx, c)
		next = db.Sooner(next, again)
		failed = errors.Join(failed, err)
	}
	return next, failed
}

// do does a chore for every team, and returns when it is next due.
func (p *Pruner) do(ctx context.Context, c chore) (next db.Time, failed error) {
	var oldest map[int64]db.Time
	failed = p.store.Read(ctx, func(tx *db.Tx) error {
		oldest = db.Map[int64, db.Time](tx,
			`SELECT id, coalesce((`+c.oldest+`), 0) FROM (SELECT id FROM teams UNION ALL SELECT 0) t`, c.oldestArgs...)
		return nil
	})
	for team, at := range oldest {
		if at == 0 {
			continue
		}
		now := p.now()
		cutoff := now.Add(-c.keep)
		if at <= cutoff {
			err := p.inSteps(ctx, team, c.prune(team, cutoff))
			failed = errors.Join(failed, err)
		}
		// What is oldest after this pruning is left for the next round to find.
		next = db.Sooner(next, max(at.Add(c.keep), now).Add(p.slack()))
	}
	return next, failed
}

// inSteps deletes until there is no more. A step goes ahead of routine
// writes, or a flood could outrun it, and then rests as long as it took.
func (p *Pruner) inSteps(ctx context.Context, team int64, deleteSome deleter) error {
	for more := true; more; {
		began := time.Now()
		err := p.store.WriteUrgent(ctx, team, func(tx *db.Tx) error {
			more = step(tx, team, deleteSome)
			return nil
		})
		if err != nil {
			return err
		}
		time.Sleep(min(time.Since(began), longestRest))
	}
	return nil
}

func step(tx *db.Tx, team int64, deleteSome deleter) (more bool) {
	tx.WakeNobody()
	// A team that has been purged meanwhile has no lock to hold.
	if team != db.NoTeam && tx.Int(`SELECT 1 FROM teams WHERE id = $1`, team) == 0 {
		return false
	}
	end := time.Now().Add(stepTime)
	for {
		more = deleteSome(tx)
		if !more || tx.Failed() || time.Now().After(end) {
			return more
		}
	}
}
