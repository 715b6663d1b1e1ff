//go:build unix

package robustness

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	goclient "github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/safewait"
)

// startRelay follows the keys with the Go client's Watch until the team closes. That client
// pauses before it connects again, so the next fault does not wait for it to go on.
func (r *round) startRelay(token string) {
	front := r.rig.nodes[0].front
	c := &goclient.Client{URL: front.URL, Token: token, HTTP: front.HTTP}
	watcher, err := c.Watch(r.ctx, "", r.history.start)
	require.NoError(r.t, err)
	r.running.Go(func() {
		defer watcher.Close()
		for {
			news, err := watcher.Next()
			if !assert.NoError(r.t, err, "the watch on a stream") {
				r.abort()
				return
			}
			for _, got := range news.Changes {
				if got.Type == "key.written" {
					written := change{Type: got.Type, Key: got.Key, Version: int(got.Version), Preview: got.Preview}
					r.history.relayed = append(r.history.relayed, written)
				}
			}
			if news.Reason == safewait.ReasonClosed {
				return
			}
		}
	})
}
