package api

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// audience is who may call a tool.
type audience int

const (
	anyone       audience = iota // viewers too
	participants                 // members and the operator
	members
	leads // and the operator
	creators
	operators
)

// effect is what a tool does to a team.
type effect int

const (
	reads  effect = iota
	speaks        // writes messages or its own status, which a hold or a pause allows
	writes
)

// about is all of a tool that does not depend on its types.
type about struct {
	name        string
	description string
	who         audience
	effect      effect
	destructive bool
	// whenClosed lets a write through to a closed team.
	whenClosed bool
	// teamless lists the kinds of token that need no team for it.
	teamless []string
	// bare marks a route of its own: it is in no list, and its result shows no steers and delivers nothing.
	bare bool
}

// result is what a tool returns. Its JSON is an object.
type result interface {
	// write is the result as a model reads it.
	write(*page)
}

// plan is how to answer one call.
type plan[R result] struct {
	wait   *wait // nil: answer at once
	answer func(*db.Tx) (R, error)
}

// tool is a tool's one definition. Its route, schema, MCP listing and reference entry derive from it.
type tool struct {
	about
	arguments *args.Spec
	result    reflect.Type
	run       func(*call, args.Object) error
}

var tools []*tool

// define adds a tool that answers at once, in one transaction. A's fields are its arguments: see package args.
func define[A any, R result](a about, answer func(*call, *db.Tx, A) (R, error)) *tool {
	return definePlanned(a, func(c *call, arguments A) (plan[R], error) {
		return plan[R]{answer: func(tx *db.Tx) (R, error) { return answer(c, tx, arguments) }}, nil
	})
}

// definePlanned adds a tool that may wait, or has work to do before its transaction.
func definePlanned[A any, R result](a about, prepare func(*call, A) (plan[R], error)) *tool {
	t := &tool{about: a, arguments: args.For[A](), result: reflect.TypeFor[R]()}
	t.run = func(c *call, object args.Object) error {
		var arguments A
		if err := c.decode(object, &arguments); err != nil {
			return err
		}
		p, err := prepare(c, arguments)
		if err != nil {
			return err
		}
		if w, ok := any(arguments).(interface{ hasTimeout() bool }); ok && p.wait == nil && w.hasTimeout() {
			c.decoder.Warnings = append(c.decoder.Warnings, "timeout was ignored: to wait, pass watch: true.")
		}
		return execute(c, p)
	}
	if !a.bare {
		at, _ := slices.BinarySearchFunc(tools, a.name, compareName)
		tools = slices.Insert(tools, at, t)
	}
	return t
}

func compareName(t *tool, name string) int { return cmp.Compare(t.name, name) }

func findTool(name string) (*tool, error) {
	if at, found := slices.BinarySearchFunc(tools, name, compareName); found {
		return tools[at], nil
	}
	var names []string
	for _, t := range tools {
		names = append(names, t.name)
	}
	return nil, fault.New(fault.NotFound, "There is no tool %.80q. GET /v1/tools lists them.", name).Suggest(name, names)
}

// The arguments that any tool takes, and any tool that writes.
type (
	commonArguments struct {
		Team string   `json:"team" doc:"Needed if you have several."`
		As   string   `json:"as" doc:"Your member name; lead for the lead."`
		Ack  []string `json:"ack" doc:"Ids of steers you have acted on."`
	}
	writeArguments struct {
		IdempotencyKey string `json:"idempotency_key" doc:"Makes a retry safe."`
	}
)

var (
	commonSpec = args.For[commonArguments]()
	writeSpec  = args.For[writeArguments]()
)

func (t *tool) specs() []*args.Spec {
	if t.effect == reads {
		return []*args.Spec{t.arguments, commonSpec}
	}
	return []*args.Spec{t.arguments, commonSpec, writeSpec}
}

func isArgumentOfSomeTool(name string) bool {
	return writeSpec.Has(name) || slices.ContainsFunc(tools, func(t *tool) bool { return t.arguments.Has(name) })
}

// admits reports whether a kind of token may call the tool, when it acts as the lead or when it does not.
func (t *tool) admits(kind string, lead bool) bool {
	switch t.who {
	case participants:
		return kind != team.KindViewer
	case members:
		return kind == team.KindMember || kind == team.KindHarness
	case leads:
		return lead
	case creators:
		return kind == team.KindOperator || kind == team.KindHarness
	case operators:
		return kind == team.KindOperator
	}
	return true
}

func (t *tool) errForbidden(kind string) error {
	switch {
	case t.who == creators:
		return fault.New(fault.Forbidden, "%s needs the operator's token or a harness token.", t.name)
	case t.who == operators:
		return fault.New(fault.Forbidden, "Only the operator can call %s. Ask the user.", t.name)
	case kind == team.KindViewer:
		return fault.New(fault.Forbidden, "A viewer token only reads, so it cannot call %s.", t.name)
	case t.who == members:
		return fault.New(fault.Forbidden, "%s is for a member. Call it with that member's token.", t.name)
	}
	return fault.New(fault.Forbidden, "Only the lead can call %s. Ask the lead with send_message.", t.name)
}

// mayLead reports whether the token can act as a lead.
func (c *Caller) mayLead() bool {
	return c.Lead || c.Kind == team.KindOperator || c.Kind == team.KindHarness
}

// toolsFor returns the tools that a token may call.
func toolsFor(caller *Caller) []*tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t *tool) bool { return !t.admits(caller.Kind, caller.mayLead()) })
}

// schema leaves out the common arguments that the token has no use for: the list sits in every prompt.
func (t *tool) schema(caller *Caller) *jsonschema.Schema {
	inTeam := t.who != creators && t.who != operators && (t.who != anyone || t.teamless == nil)
	useful := map[string]bool{
		"team":            inTeam && caller.Team == 0,
		"as":              inTeam && caller.Kind == team.KindHarness,
		"ack":             inTeam && caller.Kind != team.KindViewer,
		"idempotency_key": true,
	}
	schema := t.arguments.Schema(caller.mayLead())
	for _, spec := range t.specs()[1:] {
		common := spec.Schema(true)
		for _, name := range common.PropertyOrder {
			if useful[name] {
				schema.Properties[name] = common.Properties[name]
				schema.PropertyOrder = append(schema.PropertyOrder, name)
			}
		}
	}
	if useful["as"] {
		schema.Required = append(schema.Required, "as")
	}
	return schema
}
