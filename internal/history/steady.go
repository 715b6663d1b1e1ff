package history

import (
	"log/slog"
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

const (
	// A clock that gains more than smallJump on the time that the server has run has jumped, or the machine has slept.
	smallJump = time.Minute
	// longestAbsence is how much later than the last change a server may start, and still trust its clock.
	longestAbsence = 30 * 24 * time.Hour
	// doubtFor is how long the server must run before it believes a jump.
	doubtFor = 24 * time.Hour
	// fromTheFuture is how far ahead a change's time must be to show that the clock was wrong then.
	fromTheFuture = time.Hour
)

// steadyClock is the time that history ages by. What is pruned does not come back when a clock
// is set right, so for a day after a jump ahead it goes on from the time before the jump.
type steadyClock struct {
	believed db.Time       // the last time that was believed
	ranThen  time.Duration // and how long the server had run by then
	doubting bool
	doubted  time.Duration // how long the server had run when the doubt began
}

// startSteadyClock takes the time of the latest change, which is 0 if there has been none.
func startSteadyClock(wall, latestChange db.Time) *steadyClock {
	if latestChange != 0 && wall.Sub(latestChange) > longestAbsence {
		return &steadyClock{believed: latestChange}
	}
	return &steadyClock{believed: wall}
}

// read takes the system's time, and how long the server has run, which no setting of that changes.
func (c *steadyClock) read(wall db.Time, ran time.Duration) db.Time {
	expected := c.believed.Add(ran - c.ranThen)
	hasJumped := wall.Sub(expected) > smallJump
	if hasJumped && !c.doubting {
		slog.Info("the clock has jumped ahead or the machine has slept; for a day, history ages by the time before that",
			"by", wall.Sub(expected).Round(time.Second).String())
		c.doubting = true
		c.doubted = ran
	}
	if hasJumped && ran-c.doubted < doubtFor {
		return expected
	}
	*c = steadyClock{believed: wall, ranThen: ran}
	return wall
}
