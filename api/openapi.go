package api

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/tools"
	"github.com/teamboard/teamboard/internal/version"
)

// node is a part of the OpenAPI document.
type node = map[string]any

// textTypes are the numbers that JSON shows as text.
var textTypes = &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[wire.Time]():      {Type: "string", Format: "date-time"},
	reflect.TypeFor[wire.TaskID]():    {Type: "string"},
	reflect.TypeFor[wire.MessageID](): {Type: "string"},
	reflect.TypeFor[wire.TokenID]():   {Type: "string"},
}}

// resultSchema allows more fields than it names, since a later version may add some.
func resultSchema(t reflect.Type) *jsonschema.Schema {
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

// ownResultSchema is resultSchema without the fields that any result has.
func ownResultSchema(t reflect.Type) *jsonschema.Schema {
	schema := resultSchema(t)
	for _, shared := range resultSchema(reflect.TypeFor[wire.Envelope]()).PropertyOrder {
		delete(schema.Properties, shared)
		schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, func(name string) bool { return name == shared })
	}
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

func toolOperation(tool *call.Tool, id string, parameters ...node) node {
	answer := content(typeJSON, node{"allOf": []any{ownResultSchema(tool.ResultType()), reference("Envelope")}})
	if !tool.ForPrograms {
		answer["text/plain"] = node{"schema": plainText}
	}
	described := operation(id, tool.Description, answer, parameters...)
	return node{"post": withBody(described, content(typeJSON, tool.FullSchema()))}
}

var (
	textAnswer   = content("text/plain", plainText)
	streamAnswer = content("text/event-stream", plainText)
	anyObject    = content(typeJSON, node{"type": "object"})

	teamParameter    = parameter("path", "team", "The team's name.")
	asParameter      = parameter("query", "as", "The member that a harness token acts for.")
	observeParameter = parameter("query", "observe",
		"true: the call is no sign of life, delivers no message and uses up no change.")
)

func describeRoutes(service *call.Service) node {
	paths := node{
		"/healthz":      node{"get": public(operation("health", "The process is running.", textAnswer))},
		"/readyz":       node{"get": public(operation("ready", "The server can take calls.", textAnswer))},
		"/openapi.json": node{"get": public(operation("openapi", "This document.", anyObject))},
		"/metrics":      node{"get": operation("metrics", "Prometheus metrics, for the operator or a viewer.", textAnswer)},
		"/mcp":          node{"post": withBody(operation("mcp", "The tools over MCP streamable HTTP.", streamAnswer), anyObject)},
		"/v1/tools":     node{"get": operation("list_tools", "The tools that this token may call.", anyObject)},
		"/v1/whoami": node{"get": operation("whoami",
			"The token's kind, a member token's team, member and role, and the server's version.", anyObject)},
		"/v1/signin-links": node{"post": operation("signin_link",
			"A path that signs one browser in to the dashboard with this token, within 15 minutes.", anyObject)},
		"/v1/events": node{"get": operation("team_events",
			"An event with team and state whenever a team is created, paused, resumed or closed.", streamAnswer)},
		"/v1/teams/{team}/events": node{"get": operation("events",
			"The team's changes. Each event's id is a cursor, and its data a Change.", streamAnswer,
			teamParameter, asParameter,
			parameter("query", "since", "A cursor to resume after."),
			parameter("header", "Last-Event-ID", "The same, and it comes first."))},
		"/v1/watch": node{"post": withBody(operation("watch", tools.Watch.Description, streamAnswer, observeParameter),
			content(typeJSON, tools.Watch.FullSchema()))},
		"/v1/teams/{team}/blackboard/{key}": describeValueRoute(),
		"/v1/alerts":                        describeAlertsRoute(),
		"/v1/alerts/test":                   describeTestNotifyRoute(),
	}
	for _, tool := range service.Tools() {
		paths["/v1/tools/"+tool.Name] = toolOperation(tool, tool.Name, observeParameter)
	}
	for _, tool := range service.ForPrograms() {
		paths["/v1/agent/"+tool.Name] = toolOperation(tool, "agent_"+tool.Name)
	}
	return paths
}

func describeValueRoute() node {
	shared := []node{
		teamParameter, parameter("path", "key", "The key, which may hold /."), asParameter, observeParameter,
		parameter("header", "If-Match", "The ETag, a quoted version, that the key must have, or else 412."),
		parameter("header", "If-None-Match",
			"ETags that the key must not have, or * for absent; else 304 for GET and 412 for PUT."),
	}
	withVersion := append(slices.Clone(shared), parameter("query", "version", "An earlier version."))
	written := content(typeJSON, ownResultSchema(tools.PutValue.ResultType()))
	return node{
		"get": operation("get_value", "A whole raw value.", textAnswer, withVersion...),
		"put": withBody(operation("put_value", "Set a key to the body.", written, shared...), textAnswer),
	}
}

func describeAPI(service *call.Service) node {
	refusal := node{"type": "object", "required": []string{"code", "message"}, "properties": node{
		"code":    node{"type": "string", "examples": slices.Sorted(maps.Keys(statuses))},
		"message": plainText,
	}}
	return node{
		"openapi":  "3.1.0",
		"info":     node{"title": "teamboard", "version": version.String()},
		"security": []node{{"token": []string{}}},
		"paths":    describeRoutes(service),
		"components": node{
			"securitySchemes": node{"token": node{"type": "http", "scheme": "bearer"}},
			"schemas": node{
				"Envelope": resultSchema(reflect.TypeFor[wire.Envelope]()),
				"Change":   resultSchema(reflect.TypeFor[wire.Change]()),
				"Error":    node{"type": "object", "required": []string{"error"}, "properties": node{"error": refusal}},
			},
		},
	}
}

func serveOpenAPI(service *call.Service) http.HandlerFunc {
	document := sync.OnceValue(func() node { return describeAPI(service) })
	return func(w http.ResponseWriter, r *http.Request) {
		err := sendJSON(w, http.StatusOK, document())
		if err != nil {
			writeError(w, r, 0, err)
		}
	}
}
