package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/client"
)

type args = map[string]any

const (
	pageSize     = 1000
	callTimeout  = 15 * time.Second
	firstRetry   = 50 * time.Millisecond
	longestRetry = 2 * time.Second
)

// observer returns a client whose calls deliver no message and are no sign of
// life. The runner borrows the lead's and the members' tokens, and must not use
// up what is meant for them.
func observer(c client.Client) *client.Client {
	c.Observe = true
	return &c
}

// refused says whether the server has answered no, so that trying again is useless. A rate limit only says "not yet".
func refused(err error) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests
}

// persist repeats a request until the server answers it or ctx ends.
func persist(ctx context.Context, log *slog.Logger, request func(context.Context) error) error {
	for delay := firstRetry; ; delay = min(2*delay, longestRetry) {
		bounded, cancel := context.WithTimeout(ctx, callTimeout)
		err := request(bounded)
		cancel()
		if err == nil || refused(err) {
			return err
		}
		if delay == firstRetry && ctx.Err() == nil {
			log.Warn("waiting for the server", "error", err)
		}
		if !sleep(ctx, delay) {
			return context.Cause(ctx)
		}
	}
}

func call(ctx context.Context, c *client.Client, log *slog.Logger, tool string, in args, result any) error {
	return persist(ctx, log, func(ctx context.Context) error { return c.Call(ctx, tool, in, result) })
}

func peek(ctx context.Context, c *client.Client, log *slog.Logger, req client.PeekRequest) (result *client.PeekResult, err error) {
	err = persist(ctx, log, func(ctx context.Context) (err error) {
		result, err = c.Peek(ctx, req)
		return err
	})
	return result, err
}

// event is as much of a change as the runner needs. It is only ever a reason to look again.
type event struct{ Type string }

// gap is the type of the event that stands for all that a broken stream may have missed.
const gap = "gap"

// follow hands over a stream's events until ctx ends, connecting again whenever it breaks.
func follow(ctx context.Context, c *client.Client, log *slog.Logger, path string, handle func(event)) {
	for delay := firstRetry; ; delay = min(2*delay, longestRetry) {
		began := time.Now()
		if err := stream(ctx, c, path, handle); err != nil && ctx.Err() == nil {
			if delay == 4*firstRetry {
				log.Warn("cannot follow events, and will keep trying", "error", err)
			}
			handle(event{Type: gap}) // the look that follows finds out if the token or the team has gone
		}
		if time.Since(began) > longestRetry {
			delay = firstRetry
		}
		if !sleep(ctx, delay) {
			return
		}
	}
}

func stream(ctx context.Context, c *client.Client, path string, handle func(event)) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	resp, err := http.DefaultTransport.RoundTrip(req) // which follows no redirect
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, resp.Status)
	}
	handle(event{Type: gap})
	lines := bufio.NewScanner(resp.Body)
	for lines.Scan() {
		var change event
		if data, ok := strings.CutPrefix(lines.Text(), "data:"); ok && json.Unmarshal([]byte(data), &change) == nil {
			handle(change)
			if change.Type == "team.closed" {
				break // the name may already be a new team's
			}
		}
	}
	return lines.Err()
}
