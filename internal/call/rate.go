package call

import (
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// burstSeconds is how many seconds' worth of writes a member may make at once.
const burstSeconds = 5

// RetryAfter is the detail of an error that says in how many seconds to call again.
const RetryAfter = "retry_after"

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
	limiter := r.limiter(member)
	now := time.Now()
	allowed := limiter.AllowN(now, 1)
	if allowed {
		return 0
	}
	seconds := (1 - limiter.TokensAt(now)) / r.perSecond
	return max(time.Nanosecond, time.Duration(seconds*float64(time.Second)))
}

func (r *rates) limiter(member int64) *rate.Limiter {
	if known := r.limiters[member]; known != nil {
		return known
	}
	if r.limiters == nil || len(r.limiters) == mostCallers {
		r.limiters = map[int64]*rate.Limiter{}
	}
	burst := min(math.Ceil(burstSeconds*r.perSecond), math.MaxInt32)
	r.limiters[member] = rate.NewLimiter(rate.Limit(r.perSecond), int(burst))
	return r.limiters[member]
}

// checkRate refuses a member's write past the limit. What is needed to stop a
// member, and for it to say that it has stopped, is never refused.
func (c *call) checkRate() error {
	rates := &c.service.rates
	if rates.perSecond == 0 || c.tool.Effect == team.Reads || !c.actor.IsMember() {
		return nil
	}
	if c.tool.Effect == team.Speaks && (c.actor.Leads() || c.tool.EvenIfClosed) {
		return nil
	}
	wait := rates.take(c.actor.ID)
	if wait == 0 {
		return nil
	}
	seconds := int(math.Ceil(wait.Seconds()))
	return fault.New(fault.TooMany, "You are past this server's limit of %g writes a second, so nothing was written. "+
		"If you are in a loop, stop; else call again in %d s.", rates.perSecond, seconds).With(RetryAfter, seconds)
}
