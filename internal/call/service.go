package call

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/clock"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/flow"
	"github.com/teamboard/teamboard/internal/notify"
	"github.com/teamboard/teamboard/internal/quota"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// Config is what a [Service] is made of.
type Config struct {
	Store         *db.DB
	Hub           *watch.Hub
	Presence      *team.Presence
	Clock         *clock.Clock
	Quota         *quota.Keeper
	Notifier      *notify.Notifier
	Tools         []*Tool
	ForPrograms   []*Tool // the routes under /v1/agent
	OperatorToken string
	// RateLimit is how many writes a second each member may make, or 0 for any number.
	RateLimit float64
}

// Service runs the tools.
type Service struct {
	store    *db.DB
	hub      *watch.Hub
	presence *team.Presence
	clock    *clock.Clock
	quota    *quota.Keeper
	notifier *notify.Notifier
	tools    []*Tool
	programs []*Tool
	byName   map[string]*Tool
	reads    *blackboard.Reads
	callers  callers
	rates    rates
	slots    slots
	memory   *flow.Budget // for large results
	stopping atomic.Bool
}

// New returns a service.
func New(config Config) *Service {
	s := &Service{
		store:    config.Store,
		hub:      config.Hub,
		presence: config.Presence,
		clock:    config.Clock,
		quota:    config.Quota,
		notifier: config.Notifier,
		programs: config.ForPrograms,
		reads:    blackboard.NewReads(config.Store),
		byName:   map[string]*Tool{},
		callers:  callers{operatorHash: team.Hash(config.OperatorToken)},
		rates:    rates{perSecond: config.RateLimit},
		memory:   flow.NewBudget("result", resultsAtOnce, resultsAtOnce/2),
	}
	s.tools = slices.SortedFunc(slices.Values(config.Tools), func(a, b *Tool) int { return cmp.Compare(a.Name, b.Name) })
	for _, tool := range s.tools {
		s.byName[tool.Name] = tool
	}
	return s
}

// Stop ends every wait and stream, now and from now on, with the reason "shutdown".
func (s *Service) Stop() {
	s.stopping.Store(true)
	s.hub.WakeAll()
}

// OnSignal calls fn when any server signals name, until stop is called.
func (s *Service) OnSignal(name string, fn func()) (stop func()) { return s.store.OnSignal(name, fn) }

// Signal reaches whoever waits for name, on this server or another.
func (s *Service) Signal(name string) { s.store.Signal(name) }

// Tools returns every tool, by name.
func (s *Service) Tools() []*Tool { return s.tools }

// ForPrograms returns the routes that serve the programs around an agent.
func (s *Service) ForPrograms() []*Tool { return s.programs }

// ToolsFor returns the tools that a token may call, by name.
func (s *Service) ToolsFor(token team.Token) []*Tool {
	return slices.DeleteFunc(slices.Clone(s.tools), func(tool *Tool) bool { return !token.MayCall(tool.Permit) })
}

// Format is the form of an answer.
type Format int

// The formats.
const (
	JSON Format = iota
	Text        // as a model reads it
	Bare        // none: the caller takes the result as it is
)

// Request is one call of a tool.
type Request struct {
	Caller *Caller
	Tool   string
	// Arguments is a JSON object, or empty.
	Arguments []byte
	// Decoded, if set, is the tool's own argument struct. Arguments then has only those that any tool takes.
	Decoded any
	// DecodedSize is about how many bytes Decoded has.
	DecodedSize int
	Format      Format
	// Observe is for a program that borrows a member's token: the call is no
	// sign of life, delivers no message and uses up no change.
	Observe bool
	// DefaultTimeout replaces the usual default of a wait.
	DefaultTimeout time.Duration
	// Asleep, if set, is called once if the call goes to sleep. An error ends the call.
	Asleep func() error

	sink Sink // takes what a Relay sends
}

// Response is a call's result, and that in the format that was asked for.
type Response struct {
	Result wire.Result
	Body   []byte
}

// Call runs the tool that a request names, and returns the answer.
// If ctx ends first, a wait or a read uses nothing up.
func (s *Service) Call(ctx context.Context, request Request) ([]byte, error) {
	tool, err := s.findTool(request.Tool)
	if err != nil {
		return nil, CountRefusal(cmp.Or(s.Verify(ctx, request.Caller), err))
	}
	response, err := s.Run(ctx, tool, request)
	return response.Body, err
}

// Run is Call for a given tool, which may be in no list.
func (s *Service) Run(ctx context.Context, tool *Tool, request Request) (Response, error) {
	request.Observe = request.Observe || tool.Observes
	c := &call{service: s, ctx: ctx, request: request, tool: tool, arrived: time.Now()}
	defer c.releaseMemory()
	defer c.releaseSlot()

	err := c.run()
	if err != nil {
		err = c.completeRefusal(err)
	}
	if c.unshared {
		s.store.Publish()
	}
	c.count(err)
	if err != nil {
		return Response{}, err
	}
	return c.respond()
}

func (s *Service) findTool(name string) (*Tool, error) {
	if tool := s.byName[name]; tool != nil {
		return tool, nil
	}
	var names []string
	for _, tool := range s.tools {
		names = append(names, tool.Name)
	}
	return nil, fault.New(fault.NotFound, "There is no tool %.80q. GET /v1/tools lists them.", name).Suggest(name, names)
}

// isArgument reports whether some tool has an argument of this name.
func (s *Service) isArgument(name string) bool {
	return writeSpec.Has(name) || slices.ContainsFunc(s.tools, func(tool *Tool) bool { return tool.arguments.Has(name) })
}

// EncodeJSON writes a value as callers get it: on one line, and with no escapes that only a web page needs.
func EncodeJSON(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return out.Bytes(), err
}
