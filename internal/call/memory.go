package call

import (
	"cmp"
	"context"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/paging"
)

const (
	// largeResult is the size from which a result's memory is counted.
	largeResult = 128 << 10
	// resultsAtOnce is how many bytes of large results may be on their way to becoming JSON,
	// which can take twenty times the memory. One token can have half.
	resultsAtOnce = 4 * paging.JSONBytes
	// memoryPatience is how long a read queues for that.
	memoryPatience = 8 * time.Second
)

// takeMemory takes memory for a large result of a read, and reports whether the call has all that it needs.
// If not, it queues outside any transaction, and only a large result pays for the check.
func (c *call) takeMemory(tx *db.Tx) (enough bool) {
	room := c.outcome.room
	size := min(paging.JSONBytes-room.Left(), paging.JSONBytes)
	if room.IsText() || size < largeResult || tx.Writable() || c.freeMemory != nil {
		return true
	}
	c.freeMemory = c.service.memory.TryTake(c.Token().ID, int64(size))
	return c.freeMemory != nil
}

func (c *call) waitForMemory() error {
	c.outcome = outcome{} // or it would hold the very memory that it waits for
	queueing, stop := context.WithTimeout(c.ctx, memoryPatience)
	defer stop()
	c.freeMemory = c.service.memory.Take(queueing, c.Token().ID, paging.JSONBytes)
	if c.freeMemory == nil {
		const busy = "Too many large reads are under way. Try again, with fewer at once."
		return cmp.Or[error](c.ctx.Err(), fault.New(fault.Unavailable, busy))
	}
	return nil
}

func (c *call) releaseMemory() {
	if c.freeMemory != nil {
		c.freeMemory()
		c.freeMemory = nil
	}
}
