package db

import (
	"time"

	"github.com/teamboard/teamboard/api/wire"
)

// Time is a moment as both engines store it, in Unix milliseconds. Zero is never.
type Time = wire.Time

// Now returns the present.
func Now() Time { return Time(time.Now().UnixMilli()) }

// Sooner returns the earlier of two times, either of which may be never.
func Sooner(a, b Time) Time {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
