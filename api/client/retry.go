package client

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"time"
)

// Write calls a tool that writes, and tries again until ctx ends while the
// server is away or overloaded. Every attempt carries one idempotency key, so
// the write happens once even if an answer is lost. Put your own
// "idempotency_key" in args to keep that true across runs of your program.
func (c *Client) Write(ctx context.Context, tool string, args, result any) error {
	fields, err := toFields(args)
	if err != nil {
		return err
	}
	fields.setDefault("idempotency_key", rand.Text())
	retries := backoff{notify: c.OnRetry}
	for {
		err := c.Call(ctx, tool, fields, result)
		if !transient(err) {
			return err
		}
		if err := retries.pause(ctx, err); err != nil {
			return err
		}
	}
}

// transient reports whether the same request may succeed later.
func transient(err error) bool {
	if refused, ok := errors.AsType[*Error](err); ok {
		switch refused.Status {
		case http.StatusServiceUnavailable, http.StatusBadGateway, http.StatusGatewayTimeout: // a load balancer's too
			return true
		}
		return refused.retryAfter > 0
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unanswered := errors.AsType[*noAnswer](err)
	// A server in this process never comes back once it is closed.
	hopeless := untrusted || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, http.ErrServerClosed)
	return unanswered && !hopeless
}

const (
	firstPause   = 25 * time.Millisecond
	longestPause = 2 * time.Second
)

// backoff spaces the attempts at one request.
type backoff struct {
	notify func(error)
	told   bool
	last   time.Duration
}

func (b *backoff) reset() { *b = backoff{notify: b.notify} }

// pause sleeps after an attempt that failed for cause. If ctx ends first, its
// error holds both reasons.
func (b *backoff) pause(ctx context.Context, cause error) error {
	if b.notify != nil && !b.told {
		b.notify(cause)
	}
	b.told = true
	return b.pauseQuietly(ctx, cause)
}

func (b *backoff) pauseQuietly(ctx context.Context, cause error) error {
	b.last = min(max(2*b.last, firstPause), longestPause)
	// The jitter keeps a restarted server's clients from all arriving together.
	sleep := b.last/2 + mathrand.N(b.last/2)
	if refused, ok := errors.AsType[*Error](cause); ok {
		sleep += refused.retryAfter
	}
	select {
	case <-time.After(sleep):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ctx.Err(), cause)
	}
}
