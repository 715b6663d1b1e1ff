package wire

import (
	"database/sql/driver"
	"time"
)

// Time is a moment in Unix milliseconds, written as RFC 3339 in UTC. Zero is never.
type Time int64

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

// String is RFC 3339 to the second, for prose.
func (t Time) String() string { return t.Std().Format(time.RFC3339) }

// MarshalText is RFC 3339 to the millisecond.
func (t Time) MarshalText() ([]byte, error) {
	return t.Std().AppendFormat(nil, "2006-01-02T15:04:05.000Z"), nil
}

// UnmarshalText reads RFC 3339.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		return err
	}
	*t = 0
	if !parsed.IsZero() {
		*t = Time(parsed.UnixMilli())
	}
	return nil
}

// Value makes a database store the number, not the text.
func (t Time) Value() (driver.Value, error) { return int64(t), nil }
