package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/proxy"
	"github.com/teamboard/teamboard/internal/agent/repopath"
	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/safewait"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "call TOOL [name=value | name@FILE | JSON]...",
		Short: "Call any tool",
		Long: `Call any tool once, and print its result. With no tool, list the tools.

Repeat a name to make a list. name@FILE reads a value from a file, and name@-
from stdin. An argument that starts with { is a JSON object of arguments.

A wait exits 0 for its condition, 75 for a steer, 124 for a timeout, and 69 if
the team is closed or the server is stopping.`,
		Example: `  teamboard call set_status status=done note='all tests pass'
  teamboard call safe_wait keys=schema keys=endpoints match=all timeout=120
  teamboard call task_create_batch tasks@plan.json
  teamboard call task_claim --describe`,
		Args:              takesArgs(0, math.MaxInt),
		ValidArgsFunction: completeCall,
	}, callTool)
	cmd.Flags().Bool("text", false, "print the result as a model reads it")
	cmd.Flags().Bool("describe", false, "show the tool's arguments instead of calling it")
	cmd.MarkFlagsMutuallyExclusive("text", "json")
	register(groupPeople, cmd)
}

// reasonLine cannot match what an agent wrote, as the server quotes each line of that.
var reasonLine = lazy.Regexp(`(?m)^reason: ([a-z]+)`)

// renamePaths gives each path its one name, as `teamboard mcp` does.
func renamePaths(args toolArgs) {
	dir, err := os.Getwd()
	if err != nil || args["paths"] == nil && args["tasks"] == nil {
		return
	}
	var call proxy.Call
	encoded, _ := json.Marshal(args) // they hold only text and JSON
	_ = json.Unmarshal(encoded, &call.Arguments)
	call.RenamePaths(repopath.At(dir).Meant)
	for name, value := range call.Arguments {
		args[name] = value
	}
}

func callTool(p *person, words []string) error {
	if len(words) == 0 {
		return listTools(p)
	}
	tool := words[0]
	if p.flagIsOn("describe") {
		return describeTool(p, tool)
	}
	args, err := parseToolArgs(words[1:])
	if err != nil {
		return err
	}
	renamePaths(args)
	if p.flagIsOn("text") {
		text, err := p.CallText(p.ctx, tool, args)
		if err != nil {
			return err
		}
		p.show(strings.TrimRight(terminal.Text(text), "\n") + "\n")
		if reason := reasonLine().FindStringSubmatch(text); reason != nil {
			return exitForReason(safewait.Reason(reason[1]))
		}
		return nil
	}
	var answer json.RawMessage
	if err := p.Call(p.ctx, tool, args, &answer); err != nil {
		return err
	}
	p.printJSON(answer)
	var ended wire.Envelope
	if err := json.Unmarshal(answer, &ended); err != nil {
		return err
	}
	return exitForReason(ended.Reason)
}

// parseToolArgs leaves values as text: the server knows each argument's type.
func parseToolArgs(words []string) (toolArgs, error) {
	args := toolArgs{}
	given := map[string][]string{}
	for _, word := range words {
		if strings.HasPrefix(strings.TrimSpace(word), "{") {
			var object map[string]json.RawMessage
			if err := json.Unmarshal([]byte(word), &object); err != nil {
				return nil, fmt.Errorf("the argument that starts with { is not a JSON object: %w", err)
			}
			for name, value := range object {
				args[name] = value
			}
			continue
		}
		at := strings.IndexAny(word, "=@")
		if at < 1 {
			return nil, fmt.Errorf("%q is not name=value: write an argument as key=plan, "+
				"and quote a value that has spaces", word)
		}
		name, value := word[:at], word[at+1:]
		if word[at] == '@' {
			text, err := readText(value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			value = text
		}
		given[name] = append(given[name], value)
	}
	for name, values := range given {
		args[name] = values
		if len(values) == 1 {
			args[name] = values[0]
		}
	}
	return args, nil
}
