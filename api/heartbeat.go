package api

import (
	"sync"
	"time"
)

// heartbeat sends something at intervals. It has no goroutine between beats, since thousands may be asleep.
type heartbeat struct {
	mu      sync.Mutex
	timer   *time.Timer
	count   int
	stopped bool
}

// start calls beat after first, and then at each interval until that fails. The count begins at 1.
func (h *heartbeat) start(first, interval time.Duration, beat func(count int) error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.timer = time.AfterFunc(first, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.stopped {
			return
		}
		h.count++
		err := beat(h.count)
		if err == nil {
			h.timer.Reset(interval)
		}
	})
}

// stop returns once no beat is under way. None follows.
func (h *heartbeat) stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopped = true
	if h.timer != nil {
		h.timer.Stop()
	}
}
