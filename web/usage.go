package web

import (
	"fmt"
	"strconv"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/prose"
)

// cost never shows a cost that is not known as zero, nor a part as the whole.
func cost(used wire.Usage) string {
	if used.CostUSD == nil {
		return "cost unknown"
	}
	return prose.Cost(used.CostUSD, used.CostPartial)
}

func tokens(count int64) string {
	switch {
	case count < 10_000:
		return fmt.Sprintf("%d tokens", count)
	case count < 1_000_000:
		return fmt.Sprintf("%dk tokens", count/1000)
	}
	return fmt.Sprintf("%.1fM tokens", float64(count)/1e6)
}

// spent is cost and tokens together, or "" if nothing has been reported.
func spent(used wire.Usage) string {
	if used.Tokens() == 0 && used.CostUSD == nil {
		return ""
	}
	return cost(used) + " · " + tokens(used.Tokens())
}

// decimal writes a number as a field takes it, with no exponent.
func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }
