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
)

const (
	// DefaultKeep is how long history is kept unless the operator says otherwise.
	DefaultKeep = 7 * 24 * time.Hour
	// ReplayWindow is how long an idempotency key holds.
	ReplayWindow = 24 * time.Hour

	// A step is one transaction. It takes bites of a few rows until its time is up.
	rowsPerBite = 50
	stepTime    = 2 * time.Millisecond
	longestRest = 20 * time.Millisecond

	// mostSlack is how late a round may be, so that under steady load each has a batch to do.
	mostSlack  = time.Minute
	retryAfter = 5 * time.Second
)

// Pruner keeps a database from growing with its age.
type Pruner struct {
	store   *db.DB
	keep    time.Duration
	changed chan struct{}
	hurried chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup
}

// NewPruner returns a pruner that will keep this much history, or for zero [DefaultKeep].
func NewPruner(store *db.DB, keep time.Duration) *Pruner {
	return &Pruner{store: store, keep: cmp.Or(keep, DefaultKeep), changed: make(chan struct{}, 1), hurried: make(chan struct{}, 1), stop: func() {}}
}

// Start prunes in the background until Stop.
func (p *Pruner) Start() {
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	p.running.Go(func() {
		for ctx.Err() == nil {
			next, err := p.round(ctx)
			if err != nil && ctx.Err() == nil {
				slog.Warn("could not prune the history yet", "error", err)
				next = db.Now().Add(retryAfter)
			}
			p.sleep(ctx, next)
		}
	})
}

// Stop returns once no step is running or will.
func (p *Pruner) Stop() {
	p.stop()
	p.running.Wait()
}

// Notice says that something was written, which will expire in its turn.
func (p *Pruner) Notice() { raise(p.changed) }

// Reconsider asks for a round now.
func (p *Pruner) Reconsider() { raise(p.hurried) }

func raise(flag chan struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}

func (p *Pruner) slack() time.Duration { return min(p.keep/8, mostSlack) }

// sleep lasts until next, which may be never, or until the first thing written meanwhile can have expired.
func (p *Pruner) sleep(ctx context.Context, next db.Time) {
	for changed := p.changed; ; changed = nil {
		left := time.Duration(math.MaxInt64)
		if next != 0 {
			left = next.Sub(db.Now())
		}
		select {
		case <-changed:
			next = db.Sooner(next, db.Now().Add(min(p.keep, ReplayWindow)+p.slack()))
			continue
		case <-time.After(left):
		case <-p.hurried:
		case <-ctx.Done():
		}
		return
	}
}

// round prunes all that has expired, and returns when to look again.
func (p *Pruner) round(ctx context.Context) (next db.Time, failed error) {
	next, failed = p.erasePurged(ctx)
	for _, c := range p.chores() {
		var oldest map[int64]db.Time
		err := p.store.Read(context.TODO(), func(tx *db.Tx) error {
			oldest = db.Map[int64, db.Time](tx, `SELECT id, coalesce((`+c.oldest+`), 0) FROM (SELECT id FROM teams UNION ALL SELECT 0) t`)
			return nil
		})
		for team, at := range oldest {
			if at == 0 {
				continue
			}
			// Its pruning is not followed up: the next round finds what is oldest then.
			now := db.Now()
			if cutoff := now.Add(-c.keep); at <= cutoff {
				err = errors.Join(err, p.inSteps(ctx, team, c.prune(team, cutoff)))
			}
			next = db.Sooner(next, max(at.Add(c.keep), now).Add(p.slack()))
		}
		failed = errors.Join(failed, err)
	}
	return next, failed
}

// inSteps takes bites until one says that there is no more. A step goes ahead of
// routine writes, or a flood could outrun it, and then rests as long as it took.
func (p *Pruner) inSteps(ctx context.Context, team int64, take bite) error {
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return err
		}
		began := time.Now()
		err := p.store.WriteUrgent(context.TODO(), team, func(tx *db.Tx) error {
			tx.WakeNobody()
			if more = team == db.NoTeam || tx.Int(`SELECT 1 FROM teams WHERE id = $1`, team) == 1; !more {
				return nil // purged meanwhile, so it has no lock to hold
			}
			for end := time.Now().Add(stepTime); ; {
				if more = take(tx); !more || tx.Failed() || time.Now().After(end) {
					return nil
				}
			}
		})
		if err != nil {
			return err
		}
		time.Sleep(min(time.Since(began), longestRest))
	}
	return nil
}
