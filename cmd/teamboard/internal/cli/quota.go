package cli

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/teamboard/teamboard/internal/quota"
)

// quotaFlag is a size in bytes, or -1 for no limit.
type quotaFlag int64

func addQuotaFlag(flags *pflag.FlagSet, bytes *int64) {
	*bytes = quota.Default
	flags.Var((*quotaFlag)(bytes), "team-quota", "how much one team may store, with its history: such as 500MB, or none")
}

func (q *quotaFlag) Type() string { return "size" }

func (q *quotaFlag) String() string {
	if *q < 0 {
		return "none"
	}
	return humanize.IBytes(uint64(*q))
}

func (q *quotaFlag) Set(text string) error {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "none") || text == "0" {
		*q = -1
		return nil
	}
	// The parser skips commas, and so would read 1,5GB as 15GB. A bare 10 was hardly meant as bytes.
	bytes, err := humanize.ParseBytes(text)
	if err != nil || strings.Contains(text, ",") || bytes < 1000 {
		return errors.New("give a size with its unit (500MB, 1.5GiB), or none")
	}
	*q = quotaFlag(min(bytes, math.MaxInt64/2))
	return nil
}
