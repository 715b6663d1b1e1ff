package cli

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/terminal"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:               "get KEY",
		Short:             "Print a key's value",
		Long:              "Print a key's value: byte for byte into a pipe or file, and with control characters spelled out at a terminal.",
		Args:              takesArgs(1, 1),
		ValidArgsFunction: completeFirst(keyNames),
	}, getValue)
	cmd.Flags().Int64("version", 0, "an earlier version")
	register(groupPeople, cmd)
}

func getValue(p *person, words []string) error {
	var value string
	var err error
	if p.json || p.cmd.Flags().Changed("version") {
		value, err = readAllLines(p, words[0])
	} else {
		value, _, err = p.Get(p.ctx, words[0])
	}
	if err != nil {
		return err
	}
	if isTerminal(os.Stdout) {
		value = strings.TrimSuffix(terminal.Text(value), "\n") + "\n"
	}
	p.show(value)
	return nil
}

// readAllLines joins the pages of read_blackboard, which unlike the raw route
// knows earlier versions and who wrote them.
func readAllLines(p *person, key string) (string, error) {
	args := p.flagArgs("version")
	args["key"], args["limit"] = key, 1000
	var value strings.Builder
	for {
		var page toolArgs
		if err := p.Call(p.ctx, "read_blackboard", args, &page); err != nil {
			return "", err
		}
		text, _ := page["value"].(string)
		value.WriteString(text)
		whole := page["next_page"] == nil
		if !whole && args["page"] == nil { // the latest version comes in one request, not up to a thousand
			if latest, version, err := p.Get(p.ctx, key); err == nil && page["version"] == float64(version) {
				value.Reset()
				value.WriteString(latest)
				whole = true
			}
		}
		if whole {
			delete(page, "next_page")
			page["value"] = value.String()
			answer, err := json.Marshal(page)
			if err != nil {
				return "", err
			}
			return value.String(), p.report(answer, nil)
		}
		args["page"], args["version"] = page["next_page"], page["version"]
	}
}
