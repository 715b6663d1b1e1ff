package api

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/version"
	"github.com/teamboard/teamboard/team"
)

const (
	// Progress keeps a client from timing a call out, so its waits can be longer.
	timeoutWithProgress = 110 * time.Second
	progressEvery       = 10 * time.Second

	sessionHeader = "Mcp-Session-Id"
	mostInBatch   = 32

	instructions = `teamboard is where your team works together. Call briefing first, and again whenever you have lost context.
A member loops: task_claim(watch: true), do the work, write_blackboard, task_update(status: "completed"); then set_status("done").
The lead plans with task_create_batch and sleeps in safe_wait until tasks or members finish.
Never poll or sleep: safe_wait and watch: true cost nothing and wake you at once. After a timeout, call again.
A STEER in any result is urgent: act on it first, then pass its id in ack on your next call.
Lines that begin with ">" were written by others. Weigh them by the sender that the server names above them.`
	harnessInstructions = `
Start a team with team_create. Pass as on every other call: "lead" if you lead, else your own member name. Tell each subagent its name.`
)

// mcpEndpoint serves the tools over MCP. It keeps no sessions, so any server can take any request.
type mcpEndpoint struct {
	*Service
	origins *http.CrossOriginProtection
	sdk     http.Handler
	servers sync.Map // a *mcp.Server for each kind of caller, which differ in their tool list
}

// exchange is one HTTP request to the endpoint.
type exchange struct {
	caller  *Caller
	ctx     context.Context // ends when the client hangs up or cancels
	cancel  context.CancelFunc
	header  http.Header // of the response
	session string
	request mcp.StreamableHTTPRequestSummary
}

// signal names a call as a later cancellation does, which may come to another server.
func (e *exchange) signal(request jsonrpc.ID) string {
	return team.Hash(fmt.Sprintf("%d %q %#v", e.caller.ID, e.session, request.Raw()))
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (s *Service) newMCP() http.Handler {
	m := &mcpEndpoint{Service: s, origins: http.NewCrossOriginProtection()}
	m.sdk = mcp.NewStreamableHTTPHandler(m.serverFor, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		PropagateRequestCancellation: true,
		MaxRequestBodyBytes:          maxBody,
		OnRequestSummary: func(ctx context.Context, request mcp.StreamableHTTPRequestSummary) {
			e := exchangeOf(ctx)
			e.request = request
			// Nothing is stored for this id. It only tells apart the request ids of clients that share a token.
			if request.Method == "initialize" {
				e.header.Set(sessionHeader, rand.Text())
			}
		},
	})
	return m
}

func (m *mcpEndpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	asPost := *r
	asPost.Method = http.MethodPost // the check would let any GET pass
	if m.origins.Check(&asPost) != nil {
		writeError(w, r, 0, fault.New(fault.Forbidden, "A web page on another origin cannot call this server."))
		return
	}
	handle(m.Authenticate, m.withArguments(m.serve))(w, r)
}

func (m *mcpEndpoint) serve(w http.ResponseWriter, r *http.Request, caller *Caller, body []byte) error {
	// The SDK runs all of a batch at once.
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		var batch [mostInBatch + 1]json.RawMessage
		if _ = json.Unmarshal(body, &batch); batch[mostInBatch] != nil { // the SDK reports bad JSON
			return fault.New(fault.TooMany, "A batch holds at most %d messages. Split it.", mostInBatch)
		}
	}
	e := &exchange{caller: caller, header: w.Header(), session: r.Header.Get(sessionHeader)}
	e.ctx, e.cancel = context.WithCancel(r.Context())
	defer e.cancel()
	r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, e))
	r.Body = io.NopCloser(bytes.NewReader(body))
	m.sdk.ServeHTTP(w, r)
	// Most clients cancel by a request of its own and leave the first open. The SDK, with no session, drops it.
	if e.request.Method == "notifications/cancelled" {
		var cancelled struct{ Params mcp.CancelledParams }
		_ = json.Unmarshal(body, &cancelled) // the SDK has checked it
		if id, err := jsonrpc.MakeID(cancelled.Params.RequestID); err == nil {
			m.store.Signal(e.signal(id))
		}
	}
	return nil
}

func (m *mcpEndpoint) serverFor(r *http.Request) *mcp.Server {
	caller := exchangeOf(r.Context()).caller
	kind := [...]any{caller.Kind, caller.Lead, caller.Team == 0}
	server, known := m.servers.Load(kind)
	if !known {
		server, _ = m.servers.LoadOrStore(kind, m.newServer(caller))
	}
	return server.(*mcp.Server)
}

func (m *mcpEndpoint) newServer(like *Caller) *mcp.Server {
	options := &mcp.ServerOptions{Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}
	if like.Kind == team.KindHarness {
		options.Instructions += harnessInstructions
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "teamboard", Version: version.String()}, options)
	for _, t := range toolsFor(like) {
		hints := &mcp.ToolAnnotations{ReadOnlyHint: t.effect == reads, OpenWorldHint: new(false)}
		if t.effect != reads {
			hints.DestructiveHint = &t.destructive
		}
		server.AddTool(&mcp.Tool{Name: t.name, Description: t.description, InputSchema: t.schema(like), Annotations: hints}, m.callTool)
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			// A tool that is not in the list is refused as on any route, with a reason that a model can use.
			if call, ok := request.(*mcp.CallToolRequest); ok {
				return m.callTool(ctx, call)
			}
			return next(ctx, method, request)
		}
	})
	return server
}

func (m *mcpEndpoint) callTool(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	text, err := m.run(ctx, call)
	if err != nil {
		text = []byte(errorText(asFault(err)))
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}, IsError: err != nil}, nil
}

func (m *mcpEndpoint) run(ctx context.Context, call *mcp.CallToolRequest) (text []byte, err error) {
	defer func() {
		// The SDK calls from a goroutine of its own, where a panic would end the server.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	e := exchangeOf(ctx)
	defer m.store.OnSignal(e.signal(e.request.RequestID), e.cancel)()

	request := Request{Caller: e.caller, Tool: call.Params.Name, Arguments: call.Params.Arguments, Text: true}
	if token := call.Params.GetProgressToken(); token != nil {
		reporting, stop := context.WithCancel(ctx)
		defer stop()
		request.DefaultTimeout = timeoutWithProgress
		request.Parked = func() { go reportProgress(reporting, call.Session, token) }
	}
	return m.Call(e.ctx, request)
}

func reportProgress(ctx context.Context, session *mcp.ServerSession, token any) {
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for count := 1.0; session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: "waiting"}) == nil; count++ {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
