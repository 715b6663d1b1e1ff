package cli

import (
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
)

func init() {
	var args wire.SearchBlackboardArgs
	cmd := personCommand(&cobra.Command{
		Use:   "search WORD...",
		Short: "Search the blackboard, best match first",
		Args:  takesArgs(1, math.MaxInt),
	}, func(p *person, words []string) error {
		args.Query = strings.Join(words, " ")
		found, err := p.SearchBlackboard(p.ctx, args)
		if err != nil {
			return err
		}
		p.report(found)
		rows := [][]string{{"KEY", "VERSION", "SNIPPET"}}
		for _, match := range found.Matches {
			rows = append(rows, []string{match.Key, strconv.FormatInt(match.Version, 10), match.Snippet})
		}
		p.table(rows, "No matches.")
		if found.NextPage != "" && !p.json {
			p.note("There are more: add words, or raise --limit.")
		}
		return nil
	})
	cmd.Flags().StringVar(&args.Prefix, "prefix", "", "only keys that start with this")
	cmd.Flags().IntVar(&args.Limit, "limit", wire.DefaultLimit, "the most matches to show, up to 1000")
	register(groupPeople, cmd)
}
