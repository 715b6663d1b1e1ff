package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
)

func listTools(p *person) error {
	tools, err := p.Tools(p.ctx)
	if err != nil {
		return err
	}
	if p.json {
		p.printJSON(toolArgs{"tools": tools})
	}
	rows := [][]string{{"TOOL", "DESCRIPTION"}}
	for _, tool := range tools {
		rows = append(rows, []string{tool.Name, firstSentence(tool.Description)})
	}
	p.table(rows, "This token may call no tool.")
	return nil
}

func describeTool(p *person, name string) error {
	tools, err := p.Tools(p.ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(tools, func(tool client.Tool) bool { return tool.Name == name })
	if at < 0 {
		return fmt.Errorf("this token has no tool %q: `teamboard call` lists its tools", name)
	}
	if p.json {
		p.printJSON(tools[at])
	}
	p.show(terminal.Text(tools[at].Description) + "\n\n")
	rows := [][]string{{"ARGUMENT", "TYPE", "DESCRIPTION"}}
	for _, arg := range argumentsOf(tools[at]) {
		rows = append(rows, []string{arg.name, arg.kind, arg.description})
	}
	p.table(rows, "It takes no arguments.")
	return nil
}

type toolArgument struct{ name, kind, description string }

// argumentsOf reads a tool's schema: the required arguments, then the others by name.
func argumentsOf(tool client.Tool) []toolArgument {
	var schema jsonschema.Schema
	if err := json.Unmarshal(tool.InputSchema, &schema); err != nil {
		return nil
	}
	var required, optional []toolArgument
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		arg := toolArgument{name, cmp.Or(property.Type, strings.Join(property.Types, " or ")), property.Description}
		if len(property.Enum) > 0 {
			arg.description += " " + fmt.Sprint(property.Enum)
		}
		if slices.Contains(schema.Required, name) {
			arg.kind += ", required"
			required = append(required, arg)
		} else {
			optional = append(optional, arg)
		}
	}
	return append(required, optional...)
}

func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(terminal.Line(text), ". ")
	return strings.TrimSuffix(sentence, ".")
}
