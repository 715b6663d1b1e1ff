package cli

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
)

// completeFromServer offers the names that find returns. Pressing Tab must not
// hang, print an error or change anything.
func completeFromServer(find func(p *person, args []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		// The shell captures both outputs, so only the input shows that a person is typing.
		c, err := personClientAt(cmd, isTerminal(os.Stdin))
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		c.Observe = true // or a member's steers would be delivered to nobody
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		var offers []string
		directive := cobra.ShellCompDirectiveNoFileComp
		for _, name := range find(&person{Client: c, ctx: ctx, cmd: cmd}, args) {
			// Agents choose names, and bash's completion expands what it is offered.
			if !strings.HasPrefix(name, typed) || name != terminal.Line(name) || strings.ContainsAny(name, "$`\\\"'<>") {
				continue
			}
			offers = append(offers, name)
			if strings.HasSuffix(name, "=") {
				directive |= cobra.ShellCompDirectiveNoSpace
			}
		}
		return offers, directive
	}
}

// completeFirst completes only a command's first argument.
func completeFirst(find func(p *person) []string) cobra.CompletionFunc {
	return completeFromServer(func(p *person, args []string) []string {
		if len(args) > 0 {
			return nil
		}
		return find(p)
	})
}

func completeConnection(cmd *cobra.Command) {
	completeFlag(cmd, "team", completeFromServer(func(p *person, _ []string) []string { return teamNames(p) }))
	completeFlag(cmd, "as", completeMembers)
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // there is no such flag
	}
}

func completeChoices(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

var completeMembers = completeFromServer(func(p *person, _ []string) []string { return memberNames(p) })

var completeCall = completeFromServer(func(p *person, args []string) []string {
	tools, _ := p.Tools(p.ctx)
	var names []string
	for _, tool := range tools {
		if len(args) == 0 {
			names = append(names, tool.Name)
		} else if tool.Name == args[0] {
			for _, arg := range argumentsOf(tool) {
				names = append(names, arg.name+"=")
			}
		}
	}
	return names
})

func teamNames(p *person) []string   { return listedNames(p, "team_list", "teams", "name") }
func memberNames(p *person) []string { return listedNames(p, "team_status", "members", "name") }
func keyNames(p *person) []string    { return listedNames(p, "list_blackboard", "keys", "key") }
func taskIDs(p *person) []string     { return listedNames(p, "task_list", "tasks", "id") }
func tokenIDs(p *person) []string    { return listedNames(p, "token_list", "tokens", "id") }

// listedNames returns one field of each item of a tool's first page.
func listedNames(p *person, tool, list, field string) []string {
	var page map[string]json.RawMessage
	if err := p.Call(p.ctx, tool, wire.Paging{Limit: wire.MaxLimit}, &page); err != nil {
		return nil
	}
	var items []map[string]any
	if err := json.Unmarshal(page[list], &items); err != nil {
		return nil
	}
	var names []string
	for _, item := range items {
		if name, ok := item[field].(string); ok && item["status"] != "removed" {
			names = append(names, name)
		}
	}
	return names
}
