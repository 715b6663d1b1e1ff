package cli

import (
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "search WORD...",
		Short: "Search the blackboard, best match first",
		Args:  takesArgs(1, math.MaxInt),
	}, func(p *person, words []string) error {
		args := p.flagArgs("prefix", "limit")
		args["query"] = strings.Join(words, " ")
		var found wire.MatchList
		if err := p.call("search_blackboard", args, &found); err != nil {
			return err
		}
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
	cmd.Flags().String("prefix", "", "only keys that start with this")
	cmd.Flags().Int("limit", 100, "the most matches to show, up to 1000")
	register(groupPeople, cmd)
}
