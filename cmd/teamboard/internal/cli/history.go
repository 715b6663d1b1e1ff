package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/teamboard/teamboard/internal/history"
)

const forever = 100 * 365 * 24 * time.Hour

// historyFlag needs a unit: 7, meant as days and taken as seconds, would erase the history.
type historyFlag time.Duration

func addHistoryFlag(flags *pflag.FlagSet, keep *time.Duration) {
	*keep = history.DefaultKeep
	flags.Var((*historyFlag)(keep), "history",
		"how long to keep changes, earlier versions and finished messages: such as 12h or 30d, or forever")
}

func (h *historyFlag) Type() string { return "duration" }

func (h *historyFlag) String() string {
	return strings.Replace(time.Duration(*h).String(), "h0m0s", "h", 1)
}

func (h *historyFlag) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	keep, _ := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		days, _ := strconv.ParseFloat(number, 64)
		keep = time.Duration(min(days*float64(24*time.Hour), float64(forever)))
	} else if text == "forever" {
		keep = forever
	}
	if keep < time.Second {
		return errors.New("give at least a second, with its unit (90m, 168h, 30d), or forever")
	}
	*h = historyFlag(min(keep, forever))
	return nil
}
