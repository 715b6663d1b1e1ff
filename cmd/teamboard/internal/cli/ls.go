package cli

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func init() {
	register(groupPeople, personCommand(&cobra.Command{
		Use:               "ls [PREFIX]",
		Short:             "List the blackboard's keys",
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(keyNames),
	}, func(p *person, words []string) error {
		var list struct {
			Keys []struct {
				Key, Preview  string
				Version, Size int
				By            string    `json:"written_by"`
				At            time.Time `json:"written_at"`
			}
		}
		if err := p.list("list_blackboard", "keys", toolArgs{"prefix": strings.Join(words, "")}, &list); err != nil {
			return err
		}
		rows := [][]string{{"KEY", "VERSION", "BYTES", "BY", "WRITTEN", "PREVIEW"}}
		for _, key := range list.Keys {
			rows = append(rows, []string{key.Key, strconv.Itoa(key.Version), strconv.Itoa(key.Size), key.By, ago(key.At), cell(key.Preview)})
		}
		p.table(rows, "No keys.")
		return nil
	}))
}
