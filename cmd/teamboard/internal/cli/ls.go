package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
)

func init() {
	register(groupPeople, personCommand(&cobra.Command{
		Use:               "ls [PREFIX]",
		Short:             "List the blackboard's keys",
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(keyNames),
	}, func(p *person, words []string) error {
		list, err := allpages.Keys(p.ctx, p.ListBlackboard, wire.ListBlackboardArgs{Prefix: strings.Join(words, "")})
		if err != nil {
			return err
		}
		p.report(list)
		rows := [][]string{{"KEY", "VERSION", "BYTES", "BY", "WRITTEN", "PREVIEW"}}
		for _, key := range list.Keys {
			rows = append(rows, []string{
				key.Key, strconv.FormatInt(key.Version, 10), strconv.Itoa(key.Size),
				key.WrittenBy, ago(key.WrittenAt), cell(key.Preview),
			})
		}
		p.table(rows, "No keys.")
		return nil
	}))
}
