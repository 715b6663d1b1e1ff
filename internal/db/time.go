package db

import (
	"database/sql/driver"
	"time"
)

// Time is a moment as both engines store it, in Unix milliseconds. Zero is never.
type Time int64

// Now returns the present.
func Now() Time { return Time(time.Now().UnixMilli()) }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Millisecond }

// Std returns t in UTC, and the zero time for never.
func (t Time) Std() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(t)).UTC()
}

// Sooner returns the earlier of two times, either of which may be never.
func Sooner(a, b Time) Time {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// String is RFC 3339 to the second, for prose.
func (t Time) String() string { return t.Std().Format(time.RFC3339) }

// MarshalText is RFC 3339 to the millisecond.
func (t Time) MarshalText() ([]byte, error) {
	return t.Std().AppendFormat(nil, "2006-01-02T15:04:05.000Z"), nil
}

// UnmarshalText reads RFC 3339.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	*t = Time(parsed.UnixMilli())
	return err
}

// Value stores t as a number.
func (t Time) Value() (driver.Value, error) { return int64(t), nil }
