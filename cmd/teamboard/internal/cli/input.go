package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/api/wire"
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

func (p *person) flagIsOn(name string) bool { return p.cmd.Flag(name).Value.String() == "true" }

// textOrStdin joins words into a text. With none, or just "-", it reads stdin.
func (p *person) textOrStdin(words []string) (string, error) {
	if len(words) > 1 || len(words) == 1 && words[0] != "-" {
		return strings.Join(words, " "), nil
	}
	if isTerminal(os.Stdin) {
		p.note("Type the text, then Ctrl-D.")
	}
	return readText("-")
}

// maxInput is the server's limit on a request. Each tool's own is lower.
const maxInput = wire.MaxRequest

// readText reads a file, or stdin for "-", as UTF-8 or, with a byte order mark, UTF-16.
func readText(path string) (string, error) {
	file := os.Stdin
	if path == "-" {
		path = "the input"
	} else {
		opened, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer opened.Close()
		file = opened
	}
	saved, err := io.ReadAll(io.LimitReader(file, maxInput+1))
	if err != nil {
		return "", err
	}
	if len(saved) > maxInput {
		return "", fmt.Errorf("%s is too large: a value holds 1 MiB and a message 64 KiB. Split it, or store its path", path)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), saved)
	if err != nil || !utf8.Valid(text) || strings.ContainsRune(string(text), 0) {
		return "", fmt.Errorf("%s is not text: save it as UTF-8, or encode it as base64", path)
	}
	return string(text), nil
}
