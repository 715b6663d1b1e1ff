package api

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/version"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// node is a part of the OpenAPI document.
type node = map[string]any

// textTypes are the numbers that JSON shows as text.
var textTypes = &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[db.Time]():        {Type: "string", Format: "date-time"},
	reflect.TypeFor[task.ID]():        {Type: "string"},
	reflect.TypeFor[team.MessageID](): {Type: "string"},
	reflect.TypeFor[team.TokenID]():   {Type: "string"},
}}

// resultSchema allows more fields than it names, since a later version may add some.
func resultSchema(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	schema, err := jsonschema.ForType(t, textTypes)
	if err != nil {
		panic(err) // a result that is no JSON
	}
	var open func(*jsonschema.Schema)
	open = func(s *jsonschema.Schema) {
		if s.Items != nil {
			open(s.Items)
		}
		for _, property := range s.Properties {
			s.AdditionalProperties = nil
			open(property)
		}
	}
	open(schema)
	return schema
}

// fullSchema has every argument that any token may pass.
func (t *tool) fullSchema() *jsonschema.Schema {
	schema := t.schema(&Caller{Token: team.Token{Kind: team.KindHarness}})
	schema.Required = t.arguments.Schema(true).Required
	return schema
}

func reference(name string) node { return node{"$ref": "#/components/schemas/" + name} }

func content(mediaType string, schema any) node { return node{mediaType: node{"schema": schema}} }

var plainText = node{"type": "string"}

// operation describes a route that answers 200 with the content.
func operation(id, summary string, answer node, parameters ...node) node {
	return node{"operationId": id, "summary": summary, "parameters": append([]node{}, parameters...), "responses": node{
		"200":     node{"description": "The result", "content": answer},
		"default": node{"description": "A refusal", "content": content(typeJSON, reference("Error"))},
	}}
}

func parameter(in, name, description string) node {
	return node{"in": in, "name": name, "required": in == "path", "description": description, "schema": plainText}
}

func public(operation node) node {
	operation["security"] = []node{}
	return operation
}

func withBody(operation, body node) node {
	operation["requestBody"] = node{"content": body}
	return operation
}

func (t *tool) operation(id string, parameters ...node) node {
	answer := content(typeJSON, node{"allOf": []any{resultSchema(t.result), reference("Envelope")}})
	if !t.bare {
		answer["text/plain"] = node{"schema": plainText}
	}
	return node{"post": withBody(operation(id, t.description, answer, parameters...), content(typeJSON, t.fullSchema()))}
}

func describeRoutes() node {
	var (
		text, stream, anyObject = content("text/plain", plainText), content("text/event-stream", plainText), content(typeJSON, node{"type": "object"})

		teamName = parameter("path", "team", "The team's name.")
		as       = parameter("query", "as", "The member that a harness token acts for.")
		observe  = parameter("query", "observe", "true: the call is no sign of life, delivers no message and uses up no change.")
		value    = []node{teamName, parameter("path", "key", "The key, which may hold /."), as, observe,
			parameter("header", "If-Match", "The ETag, a quoted version, that the key must have, or else 412."),
			parameter("header", "If-None-Match", "ETags that the key must not have, or * for absent; else 304 for GET and 412 for PUT.")}
	)
	paths := node{
		"/healthz":         node{"get": public(operation("health", "The process is running.", text))},
		"/readyz":          node{"get": public(operation("ready", "The database is in reach.", text))},
		"/openapi.json":    node{"get": public(operation("openapi", "This document.", anyObject))},
		"/metrics":         node{"get": operation("metrics", "Prometheus metrics, for the operator or a viewer.", text)},
		"/mcp":             node{"post": withBody(operation("mcp", "The tools over MCP streamable HTTP.", stream), anyObject)},
		"/v1/whoami":       node{"get": operation("whoami", "The token's kind, a member token's team, member and role, and the server's version.", anyObject)},
		"/v1/signin-links": node{"post": operation("signin_link", "A path that signs one browser in to the dashboard with this token, within 15 minutes.", anyObject)},
		"/v1/tools":        node{"get": operation("list_tools", "The tools that this token may call.", anyObject)},
		"/v1/events":       node{"get": operation("team_events", "An event with team and state whenever a team is created, paused, resumed or closed.", stream)},
		"/v1/teams/{team}/events": node{"get": operation("events", "The team's changes. Each event's id is a cursor, and its data a Change.", stream,
			teamName, as, parameter("query", "since", "A cursor to resume after."), parameter("header", "Last-Event-ID", "The same, and it comes first."))},
		"/v1/teams/{team}/blackboard/{key}": node{
			"get": operation("get_value", "A whole raw value.", text, append(value, parameter("query", "version", "An earlier version."))...),
			"put": withBody(operation("put_value", "Set a key to the body.", content(typeJSON, resultSchema(writeKey.result)), value...), text),
		},
	}
	for _, t := range tools {
		paths["/v1/tools/"+t.name] = t.operation(t.name, observe)
	}
	for _, t := range agentRoutes {
		paths["/v1/agent/"+t.name] = t.operation("agent_" + t.name)
	}
	return paths
}

var openAPI = sync.OnceValue(func() node {
	refusal := node{"type": "object", "required": []string{"code", "message"}, "properties": node{
		"code":    node{"type": "string", "examples": slices.Sorted(maps.Keys(statuses))},
		"message": plainText,
	}}
	return node{
		"openapi":  "3.1.0",
		"info":     node{"title": "teamboard", "version": version.String()},
		"security": []node{{"token": []string{}}},
		"paths":    describeRoutes(),
		"components": node{
			"securitySchemes": node{"token": node{"type": "http", "scheme": "bearer"}},
			"schemas": node{
				"Envelope": resultSchema(reflect.TypeFor[envelope]()),
				"Change":   resultSchema(reflect.TypeFor[change]()),
				"Error":    node{"type": "object", "required": []string{"error"}, "properties": node{"error": refusal}},
			},
		},
	}
})

func serveOpenAPI(w http.ResponseWriter, r *http.Request) {
	if err := sendJSON(w, http.StatusOK, openAPI()); err != nil {
		writeError(w, r, 0, err)
	}
}
