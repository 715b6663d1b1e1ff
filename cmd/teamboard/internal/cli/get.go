package cli

import (
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "get KEY",
		Short: "Print a key's value",
		Long: `Print a key's value: byte for byte into a pipe or file, and with control
characters spelled out at a terminal.`,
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
		value, err = readWhole(p, words[0])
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

// readWhole calls read_blackboard, which unlike the raw route
// knows earlier versions and who wrote them.
func readWhole(p *person, key string) (string, error) {
	version, _ := p.cmd.Flags().GetInt64("version")
	args := wire.ReadBlackboardArgs{Key: key, Version: version, Limit: math.MaxInt32}
	read, err := p.ReadBlackboard(p.ctx, args)
	if err != nil {
		return "", err
	}
	p.report(read)
	return read.Value, nil
}
