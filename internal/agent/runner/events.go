package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/sleep"
)

var streamClient = endpoint.NewHTTPClient(0)

// gap is the type of the change that stands for all that a broken stream may have missed.
const gap = "gap"

// follow hands over the type of each change in a stream until ctx ends, and connects again whenever
// the stream breaks. A change is only ever a reason to look again.
func (c caller) follow(ctx context.Context, path string, handle func(changeType string)) {
	for delay := firstRetry; ; delay = min(2*delay, longestRetry) {
		began := time.Now()
		err := c.stream(ctx, path, handle)
		if err != nil && ctx.Err() == nil {
			if delay == 4*firstRetry {
				c.log.Warn("cannot follow events, and will keep trying", "error", err)
			}
			handle(gap) // the look that follows finds out if the token or the team has gone
		}
		if time.Since(began) > longestRetry {
			delay = firstRetry
		}
		if !sleep.For(ctx, delay) {
			return
		}
	}
}

func (c caller) stream(ctx context.Context, path string, handle func(changeType string)) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.client.URL+path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.client.Token)
	resp, err := streamClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, resp.Status)
	}
	handle(gap)
	lines := bufio.NewScanner(resp.Body)
	for lines.Scan() {
		data, isData := strings.CutPrefix(lines.Text(), "data:")
		if !isData {
			continue
		}
		var change wire.Change
		err := json.Unmarshal([]byte(data), &change)
		if err != nil {
			change.Type = gap
		}
		handle(change.Type)
		if change.Type == "team.closed" {
			break // the name may already be a new team's
		}
	}
	return lines.Err()
}
