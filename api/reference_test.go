package api

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/tools"
	"github.com/teamboard/teamboard/team"
)

var update = flag.Bool("update", false, "rewrite docs/agents/tools.md")

const referenceIntro = `# Tools

This page is generated from the tools' definitions by ` + "`make docs`" + `. Call a tool with
` + "`POST /v1/tools/NAME`" + `, over MCP, or with ` + "`teamboard call NAME`" + `. [Concepts](../using/concepts.md) has the rules behind
them, and a running server's ` + "`/openapi.json`" + ` has every route and type.

Every tool also takes ` + "`team`, `as` and `ack`" + `, and one that writes takes ` + "`idempotency_key`" + `. A member's result
also has ` + "`unread` and any `steers`; a wait's has `reason`; any may have `warnings`" + `. Bold arguments are required.
`

var audiences = map[team.Audience]string{
	team.Anyone:       "any token",
	team.Participants: "members and the operator",
	team.Members:      "members",
	team.Leads:        "the lead and the operator",
	team.Creators:     "the operator and harness tokens",
	team.Operators:    "the operator",
}

func typeWords(s *jsonschema.Schema) string {
	switch {
	case s.Items != nil:
		return "list of " + typeWords(s.Items)
	case s.Enum != nil:
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", ", ")
	}
	return s.Type
}

func argumentRows(s *jsonschema.Schema, prefix string) (rows string) {
	for _, name := range s.PropertyOrder {
		property, shown := s.Properties[name], "`"+prefix+name+"`"
		if slices.Contains(s.Required, name) {
			shown = "**" + shown + "**"
		}
		rows += fmt.Sprintf("| %s | %s | %s |\n", shown, typeWords(property), strings.ReplaceAll(property.Description, "*", `\*`))
		if property.Items != nil {
			rows += argumentRows(property.Items, name+"[].")
		}
	}
	return rows
}

// outline abbreviates the objects that many results hold.
func outline(s *jsonschema.Schema, named map[string]string, top bool) string {
	if s.Items != nil && s.Items.Properties != nil {
		return "[" + outline(s.Items, named, false) + "]"
	}
	var fields []string
	for _, name := range s.PropertyOrder {
		fields = append(fields, strings.TrimSuffix(name+": "+outline(s.Properties[name], named, false), ": "))
	}
	if fields == nil {
		return ""
	}
	text := "{" + strings.Join(fields, ", ") + "}"
	if name, known := named[text]; known && !top {
		return name
	}
	return text
}

func toolReference() string {
	page, named := referenceIntro+"\n| Object | Fields |\n|---|---|\n", map[string]string{}
	for _, object := range []struct {
		name  string
		value any
	}{{"Message", wire.Message{}}, {"Task", wire.Task{}}, {"Change", wire.Change{}}, {"Member", wire.Member{}}, {"Key", wire.KeySummary{}}} {
		text := outline(resultSchema(reflect.TypeOf(object.value)), nil, true)
		named[text] = object.name
		page += fmt.Sprintf("| %s | `%s` |\n", object.name, text)
	}
	listed := call.New(call.Config{Tools: tools.List(nil, nil, nil)}).Tools()
	for _, t := range slices.Concat(listed, tools.ForPrograms(nil)) {
		title := t.Name
		if t.ForPrograms {
			title = "POST /v1/agent/" + t.Name
		}
		page += fmt.Sprintf("\n## %s\n\n%s For %s.\n\n", title, t.Description, audiences[t.Who])
		if rows := argumentRows(t.OwnSchema(), ""); rows != "" {
			page += "| Argument | Type | |\n|---|---|---|\n" + rows + "\n"
		}
		page += "Result: `" + outline(ownResultSchema(t.ResultType()), named, true) + "`\n"
	}
	return page
}

func TestToolReferenceIsCurrent(t *testing.T) {
	const path = "../docs/agents/tools.md"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(toolReference()), 0o644))
	}
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, toolReference(), string(saved), "run make docs")
}
