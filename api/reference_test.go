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
)

var update = flag.Bool("update", false, "rewrite docs/tools.md")

const referenceIntro = `# Tools

This page is generated from the tools' definitions by ` + "`make docs`" + `. Call a tool with
` + "`POST /v1/tools/NAME`" + `, over MCP, or with ` + "`teamboard call NAME`" + `. [Concepts](concepts.md) has the rules behind
them, and a running server's ` + "`/openapi.json`" + ` has every route and type.

Every tool also takes ` + "`team`, `as` and `ack`" + `, and one that writes takes ` + "`idempotency_key`" + `. A member's result
also has ` + "`unread` and any `steers`; a wait's has `reason`; any may have `warnings`" + `. Bold arguments are required.
`

var audiences = map[audience]string{
	anyone:       "any token",
	participants: "members and the operator",
	members:      "members",
	leads:        "the lead and the operator",
	creators:     "the operator and harness tokens",
	operators:    "the operator",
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
	}{{"Message", envelope{}.Steers}, {"Task", taskList{}.Tasks}, {"Change", followed{}.Changes}, {"Member", teamStatus{}.Members}, {"Key", keyList{}.Keys}} {
		text := outline(resultSchema(reflect.TypeOf(object.value).Elem()), nil, true)
		named[text] = object.name
		page += fmt.Sprintf("| %s | `%s` |\n", object.name, text)
	}
	for _, t := range slices.Concat(tools, agentRoutes) {
		title := t.name
		if t.bare {
			title = "POST /v1/agent/" + t.name
		}
		page += fmt.Sprintf("\n## %s\n\n%s For %s.\n\n", title, t.description, audiences[t.who])
		if rows := argumentRows(t.arguments.Schema(true), ""); rows != "" {
			page += "| Argument | Type | |\n|---|---|---|\n" + rows + "\n"
		}
		page += "Result: `" + outline(resultSchema(t.result), named, true) + "`\n"
	}
	return page
}

func TestToolReferenceIsCurrent(t *testing.T) {
	const path = "../docs/tools.md"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(toolReference()), 0o644))
	}
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, toolReference(), string(saved), "run make docs")
}
