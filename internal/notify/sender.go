package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	// claimTime outlasts a post, and is how long a server that died while posting holds a notification up.
	claimTime = postPatience + 5*time.Second

	firstBackOff   = time.Second
	longestBackOff = time.Minute
	// longestRetryAfter bounds what a receiver may ask for.
	longestRetryAfter = 15 * time.Minute

	// A target gets postsInBurst at once, and then one every postEvery.
	postsInBurst = 10
	postEvery    = 5 * time.Second
	// More than mostSingly notifications that wait together are summed up, at most mostInSummary in one.
	mostSingly    = 5
	mostInSummary = 200
)

// sender posts to one target. Each has a goroutine of its own, so that a dead target delays no other.
type sender struct {
	*target
	store   *db.DB
	baseURL string
	pace    *rate.Limiter
	wake    chan struct{}
}

func newSender(t *target, store *db.DB, baseURL string) *sender {
	pace := rate.NewLimiter(rate.Every(postEvery), postsInBurst)
	return &sender{target: t, store: store, baseURL: baseURL, pace: pace, wake: make(chan struct{}, 1)}
}

func (s *sender) run(ctx context.Context) {
	var backOff time.Duration
	for ctx.Err() == nil {
		err := s.step(ctx)
		if err == nil || ctx.Err() != nil {
			backOff = 0
			continue
		}
		backOff = min(max(2*backOff, firstBackOff), longestBackOff)
		pause := backOff
		if refused, ok := errors.AsType[refusal](err); ok {
			pause = max(pause, min(refused.retryAfter, longestRetryAfter))
		}
		slog.Warn("could not post an alert yet", "host", s.url.Host, "error", err, "retry_in", pause.String())
		sleep.For(ctx, pause)
	}
}

// step makes one post, or else sleeps until there may be one to make.
func (s *sender) step(ctx context.Context) error {
	at, found, err := s.next(ctx)
	if err != nil {
		return err
	}
	if !found || at > db.Now() {
		s.sleepUntil(ctx, at)
		return nil
	}
	// What comes while this waits for its turn goes out in one summary.
	if missing := 1 - s.pace.Tokens(); missing > 0 {
		sleep.For(ctx, time.Duration(missing*float64(postEvery)))
		return nil
	}
	batch, err := s.claimBatch(ctx)
	if err != nil || len(batch) == 0 {
		return err
	}
	return s.send(ctx, batch)
}

// next returns when the next notification can be claimed, and whether there is any to send.
func (s *sender) next(ctx context.Context) (at db.Time, found bool, err error) {
	err = s.store.Read(ctx, func(tx *db.Tx) error {
		at, found = claimableAt(tx, s.id)
		return nil
	})
	return at, found, err
}

// awaitAllSent polls, since it may be another server that sends them.
func (s *sender) awaitAllSent(ctx context.Context) error {
	for {
		_, unsent, err := s.next(ctx)
		if err == nil && !unsent {
			return nil
		}
		if !sleep.For(ctx, 50*time.Millisecond) {
			return fmt.Errorf("%s has not taken them: %w", s.url.Host, ctx.Err())
		}
	}
}

// sleepUntil also ends when the sender is woken. A time of 0 is never.
func (s *sender) sleepUntil(ctx context.Context, at db.Time) {
	var alarm <-chan time.Time
	if at != 0 {
		alarm = time.After(at.Sub(db.Now()))
	}
	select {
	case <-s.wake:
	case <-alarm:
	case <-ctx.Done():
	}
}

// claimBatch takes the notifications of the next post: one, or all of a burst.
func (s *sender) claimBatch(ctx context.Context) (batch []wire.Notification, err error) {
	err = s.store.Write(ctx, db.NoTeam, func(tx *db.Tx) error {
		batch = claimable(tx, s.id, mostInSummary)
		if len(batch) > 1 && len(batch) <= min(mostSingly, int(s.pace.Tokens())) {
			batch = batch[:1]
		}
		claim(tx, s.id, batch, tx.Now.Add(claimTime))
		return nil
	})
	return batch, err
}

func (s *sender) send(ctx context.Context, batch []wire.Notification) error {
	post := batch[0]
	if len(batch) > 1 {
		post = summarise(batch, s.baseURL)
	}
	postErr := s.post(ctx, post)
	if postErr == nil {
		s.pace.Allow()
	}
	// This is recorded even if the server is stopping, or the next one would wait for the claim and post again.
	err := s.store.Write(context.WithoutCancel(ctx), db.NoTeam, func(tx *db.Tx) error {
		if postErr == nil {
			markSent(tx, s.id, batch)
		} else {
			claim(tx, s.id, batch, 0)
		}
		return nil
	})
	return errors.Join(postErr, err)
}
