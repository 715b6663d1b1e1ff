// Package cli holds the commands of the teamboard binary, one to a file.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/teamboard/teamboard/internal/terminal"
)

// The headings of the help page.
const (
	groupPeople  = "people"
	groupAgents  = "agents"
	groupOperate = "operate"
)

var root = newRoot()

func newRoot() *cobra.Command {
	cmd := &cobra.Command{
		Use:           "teamboard",
		Short:         "A server where a team of AI agents works together",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	cmd.SetFlagErrorFunc(explainFlagError)
	cmd.AddGroup(
		&cobra.Group{ID: groupPeople, Title: "Work with a team:"},
		&cobra.Group{ID: groupAgents, Title: "Connect agents:"},
		&cobra.Group{ID: groupOperate, Title: "Run the server:"},
	)
	return cmd
}

func explainFlagError(cmd *cobra.Command, err error) error {
	invalid, isInvalid := errors.AsType[*pflag.InvalidValueError](err)
	if isInvalid && errors.Is(err, strconv.ErrSyntax) && invalid.GetFlag().Value.Type() != "bool" {
		err = fmt.Errorf("--%s cannot be %q: give a plain number, with no unit or separator",
			invalid.GetFlag().Name, invalid.GetValue())
	}
	return fmt.Errorf("%w\n`%s --help` lists the flags", err, cmd.CommandPath())
}

// commandFamily is a parent that, unlike cobra's default, fails on a mistyped subcommand.
func commandFamily(name, short string) *cobra.Command {
	return &cobra.Command{Use: name + " COMMAND", Short: short, RunE: helpOrUnknownCommand}
}

func helpOrUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unknown command %q: `%s --help` lists the commands", args[0], cmd.CommandPath())
	}
	return cmd.Help()
}

// addCompletion adds cobra's command, which for an unknown shell would print its help for that shell to run.
func addCompletion() {
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Args = cobra.ArbitraryArgs
		completion.RunE = helpOrUnknownCommand
	}
}

// register adds a command. Each command's file calls it from init.
func register(group string, cmd *cobra.Command) {
	cmd.GroupID = group
	root.AddCommand(cmd)
}

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs one command and returns the process's exit status.
func Main(args []string) int {
	addCompletion()
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(os.Stderr, "teamboard:", terminal.Text(err.Error()))
	return 1
}
