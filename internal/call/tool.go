package call

import (
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/team"
)

// About is all of a tool that does not depend on its types.
type About struct {
	// Permit has its name, who may call it and what it does to a team.
	team.Permit
	Description string
	Destructive bool
	// Stores marks a tool that a full team must do without. Other writes go on for a while past the quota.
	Stores bool
	// Teamless lists the kinds of token that need no team for it.
	Teamless []wire.TokenKind
	// ForPrograms marks a route for the programs around an agent. Its result shows no steers and has no text.
	ForPrograms bool
	// Observes makes every call of it an observer's.
	Observes bool
}

// Tool is a tool's one definition. Its route, schema, MCP listing and reference entry follow from it.
type Tool struct {
	About
	arguments *args.Spec
	result    reflect.Type
	prepare   func(*call, args.Object) (*step, error)
}

// Plan is how to answer one call.
type Plan[R wire.Result] struct {
	// Wait, if set, comes before the answer.
	Wait *Wait
	// Answer runs in the call's transaction. It may run more than once, and only the last counts.
	Answer func(*db.Tx) (R, error)
	// Then, if set, is called once Answer's write has been committed, and plans the rest.
	Then func(R) (Plan[R], error)
	// WritesToo is for the plan of such a rest, which otherwise only reads.
	WritesToo bool
	// Changes, if set, reads whether a write would change anything. If not, Answer runs on a snapshot.
	Changes func(*db.Tx) bool
	// After, if set, is called once the call has succeeded, for what is kept outside the database.
	After func()
	// Finally, if set, is called when the call ends, however it does.
	Finally func()
	// LeavesInbox promises that a write changes none of the caller's own messages, which saves reading them again.
	LeavesInbox bool
	// Lock names the team that a call in no team writes to.
	Lock int64
}

// Writer writes a tool's own part of a text. Package text has one for each tool.
type Writer[A any, R wire.Result] func(*text.Page, A, R)

// Define returns a tool that answers at once, in one transaction. A is its arguments and R its result.
func Define[A any, R wire.Result](about About, answer func(Context, *db.Tx, A) (R, error), write Writer[A, R]) *Tool {
	plan := func(c Context, arguments A) (Plan[R], error) {
		return Plan[R]{Answer: func(tx *db.Tx) (R, error) { return answer(c, tx, arguments) }}, nil
	}
	return DefinePlanned(about, plan, write)
}

// DefinePlanned returns a tool that may wait, or has work to do before its transaction.
func DefinePlanned[A any, R wire.Result](about About, plan func(Context, A) (Plan[R], error), write Writer[A, R]) *Tool {
	tool := &Tool{About: about, arguments: args.For[A](), result: reflect.TypeFor[R]().Elem()}
	tool.prepare = func(c *call, object args.Object) (*step, error) {
		arguments, decoded := c.request.Decoded.(A)
		if !decoded {
			err := c.decode(object, &arguments)
			if err != nil {
				return nil, err
			}
		}
		planned, err := plan(c, arguments)
		if err != nil {
			return nil, err
		}
		return newStep(planned, about.Effect, func(p *text.Page, result wire.Result) { write(p, arguments, result.(R)) }), nil
	}
	return tool
}

// step is a [Plan] without its types, which is how the pipeline holds it.
type step struct {
	effect      team.Effect
	wait        *Wait
	answer      func(*db.Tx) (wire.Result, error)
	then        func(wire.Result) (*step, error)
	write       func(*text.Page, wire.Result)
	changes     func(*db.Tx) bool
	after       func()
	finally     func()
	leavesInbox bool
	lock        int64
}

func newStep[R wire.Result](plan Plan[R], effect team.Effect, write func(*text.Page, wire.Result)) *step {
	s := &step{
		effect:      effect,
		wait:        plan.Wait,
		answer:      func(tx *db.Tx) (wire.Result, error) { return plan.Answer(tx) },
		write:       write,
		changes:     plan.Changes,
		after:       plan.After,
		finally:     plan.Finally,
		leavesInbox: plan.LeavesInbox,
		lock:        plan.Lock,
	}
	if plan.Then != nil {
		s.then = func(written wire.Result) (*step, error) {
			rest, err := plan.Then(written.(R))
			if rest.WritesToo {
				return newStep(rest, effect, write), err
			}
			return newStep(rest, team.Reads, write), err
		}
	}
	return s
}

// firstEffect says which kind of transaction to try first.
func (s *step) firstEffect() team.Effect {
	if s.changes != nil {
		return team.Reads
	}
	return s.effect
}

// wouldWrite reports whether the step has anything to write.
func (s *step) wouldWrite(tx *db.Tx) bool {
	return s.effect != team.Reads && (s.changes == nil || s.changes(tx))
}

func (s *step) attemptBy(c *call) work {
	return func(tx *db.Tx) (need, error) { return c.attempt(tx, s) }
}

var (
	commonSpec = args.For[wire.CommonArgs]()
	writeSpec  = args.For[wire.WriteArgs]()
)

// sharedSpecs describes the arguments that the tool has in common with others.
func (t *Tool) sharedSpecs() []*args.Spec {
	if t.Effect == team.Reads {
		return []*args.Spec{commonSpec}
	}
	return []*args.Spec{commonSpec, writeSpec}
}

func (t *Tool) specs() []*args.Spec { return append([]*args.Spec{t.arguments}, t.sharedSpecs()...) }

// ResultType returns the struct that the tool answers with.
func (t *Tool) ResultType() reflect.Type { return t.result }

// OwnSchema describes all of the tool's own arguments.
func (t *Tool) OwnSchema() *jsonschema.Schema { return t.arguments.Schema(args.ForOperator) }

// FullSchema describes every argument that any token may pass.
func (t *Tool) FullSchema() *jsonschema.Schema {
	return t.withShared(t.OwnSchema(), team.Token{Kind: wire.KindHarness})
}

// Schema describes the arguments that a token has a use for. The list of tools is in every prompt, so it has no others.
func (t *Tool) Schema(token team.Token) *jsonschema.Schema {
	reader := args.ForMember
	switch {
	case token.Kind == wire.KindOperator:
		reader = args.ForOperator
	case token.MayLead():
		reader = args.ForLead
	}
	schema := t.withShared(t.arguments.Schema(reader), token)
	if schema.Properties["as"] != nil {
		schema.Required = append(schema.Required, "as")
	}
	return schema
}

func (t *Tool) withShared(schema *jsonschema.Schema, token team.Token) *jsonschema.Schema {
	// A tool is in no team if even a harness, which must always say whom it acts for, needs none.
	operatorsOwn := t.Who == team.Operators && slices.Contains(t.Teamless, wire.KindOperator)
	inTeam := !operatorsOwn && !slices.Contains(t.Teamless, wire.KindHarness)
	useful := map[string]bool{
		"team":            inTeam && token.Team == 0,
		"as":              inTeam && token.Kind == wire.KindHarness,
		"ack":             inTeam && token.Kind != wire.KindViewer,
		"idempotency_key": true,
	}
	for _, spec := range t.sharedSpecs() {
		shared := spec.Schema(args.ForOperator)
		for _, name := range shared.PropertyOrder {
			if useful[name] {
				schema.Properties[name] = shared.Properties[name]
				schema.PropertyOrder = append(schema.PropertyOrder, name)
			}
		}
	}
	return schema
}
