package api

import (
	"errors"

	"github.com/teamboard/teamboard/internal/db"
)

const (
	// A result is bulky from this size on.
	bulky = 128 << 10
	// bulkAtOnce is how much of bulky results may be on its way to becoming JSON,
	// which can take twenty times the memory. One token can have half.
	bulkAtOnce = 4 * jsonPage
)

// errMustQueue asks for the same again once there is room for the result. So a
// call that queues holds nothing, and only a bulky one pays for the check.
var errMustQueue = errors.New("must queue")

// checkBulk takes room for a read's result, if that is bulky.
func (c *call) checkBulk(tx *db.Tx) error {
	size := int64(min(jsonPage-c.room, jsonPage))
	if c.Text || size < bulky || tx.Writable() || c.bulk != nil {
		return nil
	}
	if c.bulk = c.encoding.TryTake(c.Caller.ID, size); c.bulk == nil {
		return errMustQueue
	}
	return nil
}

func (c *call) queueForBulk() error {
	c.attempt = attempt{}
	if c.bulk = c.encoding.Take(c.ctx, c.Caller.ID, jsonPage); c.bulk == nil {
		return c.ctx.Err()
	}
	return nil
}

func (c *call) releaseBulk() {
	if c.bulk != nil {
		c.bulk()
		c.bulk = nil
	}
}
