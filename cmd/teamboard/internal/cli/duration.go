package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// durationFlag takes a duration as the tools do (90, 0.5) or with a unit (90s, 5m).
type durationFlag time.Duration

func (d *durationFlag) Set(text string) error {
	text = strings.TrimSpace(text)
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		text = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return errors.New("give seconds (90) or a duration (250ms, 90s, 5m, 1h)")
	}
	*d = durationFlag(parsed)
	return nil
}

func (d *durationFlag) String() string {
	if *d == 0 {
		return "0" // which the help page knows as no default
	}
	return time.Duration(*d).String()
}

func (*durationFlag) Type() string { return "duration" }
