package cli

import (
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "search WORD...",
		Short: "Search the blackboard, best match first",
		Args:  takesArgs(1, math.MaxInt),
	}, func(p *person, words []string) error {
		args := p.flagArgs("prefix", "limit")
		args["query"] = strings.Join(words, " ")
		var found struct {
			Matches []struct {
				Key, Snippet string
				Version      int
			}
			NextPage any `json:"next_page"`
		}
		if err := p.call("search_blackboard", args, &found); err != nil {
			return err
		}
		rows := [][]string{{"KEY", "VERSION", "SNIPPET"}}
		for _, match := range found.Matches {
			rows = append(rows, []string{match.Key, strconv.Itoa(match.Version), match.Snippet})
		}
		p.table(rows, "No matches.")
		if found.NextPage != nil && !p.json {
			p.note("There are more: add words, or raise --limit.")
		}
		return nil
	})
	cmd.Flags().String("prefix", "", "only keys that start with this")
	cmd.Flags().Int("limit", 100, "the most matches to show, up to 1000")
	register(groupPeople, cmd)
}
