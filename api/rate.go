package api

import (
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/teamboard/teamboard/internal/fault"
)

// burstSeconds is how many seconds' worth of writes a member may make at once.
const burstSeconds = 5

// retryAfter is the detail of an error that says in how many seconds to call again.
const retryAfter = "retry_after"

// rates limits each member's writes.
type rates struct {
	perSecond float64 // 0: no limit

	mu       sync.Mutex
	limiters map[int64]*rate.Limiter
}

// take returns 0 if the member may write now, and else how long until it may.
func (r *rates) take(member int64) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	limiter := r.limiters[member]
	if limiter == nil {
		if r.limiters == nil || len(r.limiters) == mostCallers {
			r.limiters = map[int64]*rate.Limiter{}
		}
		limiter = rate.NewLimiter(rate.Limit(r.perSecond), int(min(math.Ceil(burstSeconds*r.perSecond), math.MaxInt32)))
		r.limiters[member] = limiter
	}
	now := time.Now()
	if limiter.AllowN(now, 1) {
		return 0
	}
	return max(1, time.Duration((1-limiter.TokensAt(now))/r.perSecond*float64(time.Second)))
}

// checkRate refuses a member's write past the limit. What is needed to stop a
// member, and for it to say that it has stopped, is never refused.
func (c *call) checkRate() error {
	if c.rates.perSecond == 0 || c.effect == reads || c.actor == nil || !c.actor.IsMember() {
		return nil
	}
	if c.effect == speaks && (c.actor.Leads() || c.tool.whenClosed) {
		return nil
	}
	wait := c.rates.take(c.actor.ID)
	if wait == 0 {
		return nil
	}
	seconds := int(math.Ceil(wait.Seconds()))
	return fault.New(fault.TooMany, "You are past this server's limit of %g writes a second, so nothing was written. If you are in a loop, stop; else call again in %d s.",
		c.rates.perSecond, seconds).With(retryAfter, seconds)
}
