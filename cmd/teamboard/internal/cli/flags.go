package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takesArgs checks the number of arguments, and on a mistake shows the right form.
func takesArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing. Usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q (quote text that has spaces). Usage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// flagArgs turns those of the named flags that were given into the tool
// arguments of the same names, with _ for -.
func (p *person) flagArgs(names ...string) toolArgs {
	args := toolArgs{}
	for _, name := range names {
		flag := p.cmd.Flag(name)
		if !flag.Changed {
			continue
		}
		var value any
		switch given := flag.Value.(type) {
		case pflag.SliceValue:
			value = given.GetSlice()
		case *durationFlag:
			value = time.Duration(*given).Seconds()
		default:
			value = given.String() // the server reads "30" and "true"
		}
		args[strings.ReplaceAll(name, "-", "_")] = value
	}
	return args
}

func (p *person) flagIsOn(name string) bool { return p.flagText(name) == "true" }

func (p *person) flagText(name string) string { return p.cmd.Flag(name).Value.String() }

// flagsFromEnv sets each named flag that the command line left out from
// TEAMBOARD_<FLAG>. With no names it does so for all of the command's flags.
func flagsFromEnv(cmd *cobra.Command, names ...string) error {
	flags := cmd.Flags()
	if len(names) == 0 {
		flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	}
	for _, name := range names {
		variable := "TEAMBOARD_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		value := strings.TrimSpace(os.Getenv(variable))
		if value == "" || name == "help" || flags.Lookup(name) == nil || flags.Changed(name) {
			continue
		}
		if err := flags.Set(name, value); err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
	}
	return nil
}

// trimmed returns the items of a list without their outer spaces, and leaves out the empty ones.
func trimmed(list []string) (items []string) {
	for _, item := range list {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
