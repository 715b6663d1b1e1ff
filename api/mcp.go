package api

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/internal/version"
	"github.com/teamboard/teamboard/team"
)

const (
	// Progress keeps a client from timing a call out, so its waits can be longer.
	timeoutWithProgress = 110 * time.Second
	progressEvery       = 10 * time.Second

	sessionHeader = "Mcp-Session-Id"
	mostInBatch   = 32
)

// mcpEndpoint serves the tools over MCP. It keeps no sessions, so any server can take any request.
// Nearly every request is one call of a tool, which mcp_call.go answers. This file gives all others to the SDK.
type mcpEndpoint struct {
	*server
	about   *mcp.Implementation
	origins *http.CrossOriginProtection
	sdk     http.Handler
	servers sync.Map // a *mcp.Server for each kind of caller, which differ in their tool list
}

// exchange is one HTTP request to the endpoint.
type exchange struct {
	caller  *call.Caller
	ctx     context.Context // ends when the client hangs up or cancels
	cancel  context.CancelFunc
	header  http.Header // of the response
	session string
	request mcp.StreamableHTTPRequestSummary
}

// cancelSignal names a call as a later cancellation does, which may come to another server.
func cancelSignal(caller *call.Caller, session string, request jsonrpc.ID) string {
	return team.Hash(fmt.Sprintf("%d %q %#v", caller.ID, session, request.Raw()))
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (s *server) newMCP() http.Handler {
	m := &mcpEndpoint{server: s, origins: http.NewCrossOriginProtection()}
	m.about = &mcp.Implementation{Name: "teamboard", Version: version.String()}
	m.sdk = mcp.NewStreamableHTTPHandler(m.serverFor, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		DisableLocalhostProtection:   true, // isRebound takes its place
		PropagateRequestCancellation: true,
		MaxRequestBodyBytes:          wire.MaxRequest,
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
	if m.origins.Check(&asPost) != nil || isRebound(r) {
		writeError(w, r, 0, fault.New(fault.Forbidden, "A web page on another origin cannot call this server."))
		return
	}
	withCaller(m.service.Identify)(m.withArguments(m.serve))(w, r)
}

// isRebound finds a web page whose own name has been made to lead to this machine. The SDK refuses every
// foreign name on a loopback connection, and so also a proxy on this machine. But only a page sends Origin.
func isRebound(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	onLoopback := local != nil && local.IP.IsLoopback()
	return onLoopback && r.Header.Get("Origin") != "" && !endpoint.IsLocal("http://"+r.Host)
}

func (m *mcpEndpoint) serve(w http.ResponseWriter, r *http.Request, caller *call.Caller, body []byte) error {
	if c, ok := readToolCall(r, body); ok {
		m.serveToolCall(w, r, caller, c)
		return nil
	}
	err := m.service.Verify(r.Context(), caller)
	if err != nil {
		return err
	}
	if isLargeBatch(body) {
		return fault.New(fault.TooMany, "A batch holds at most %d messages. Split it.", mostInBatch)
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
		id, err := jsonrpc.MakeID(cancelled.Params.RequestID)
		if err == nil {
			m.service.Signal(cancelSignal(caller, e.session, id))
		}
	}
	return nil
}

// isLargeBatch finds a batch that is too large for the SDK, which runs all of its calls at once.
func isLargeBatch(body []byte) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		return false
	}
	var batch [mostInBatch + 1]json.RawMessage
	_ = json.Unmarshal(body, &batch) // the SDK reports bad JSON
	return batch[mostInBatch] != nil
}

func (m *mcpEndpoint) serverFor(r *http.Request) *mcp.Server {
	token := exchangeOf(r.Context()).caller.Token
	kind := [...]any{token.Kind, token.Lead, token.Team == 0}
	server, known := m.servers.Load(kind)
	if !known {
		server, _ = m.servers.LoadOrStore(kind, m.newServer(token))
	}
	return server.(*mcp.Server)
}

// newServer returns the server for every token that is like this one.
func (m *mcpEndpoint) newServer(like team.Token) *mcp.Server {
	server := mcp.NewServer(m.about, &mcp.ServerOptions{
		Instructions: text.Instructions(like.Kind),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, tool := range m.service.ToolsFor(like) {
		hints := &mcp.ToolAnnotations{ReadOnlyHint: tool.Effect == team.Reads, OpenWorldHint: new(false)}
		if tool.Effect != team.Reads {
			hints.DestructiveHint = &tool.Destructive
		}
		listed := &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema(like), Annotations: hints}
		server.AddTool(listed, m.callTool)
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			// A tool that is not in the list is refused as on any route, with a reason that a model can use.
			if asked, ok := request.(*mcp.CallToolRequest); ok {
				return m.callTool(ctx, asked)
			}
			return next(ctx, method, request)
		}
	})
	return server
}

// callTool serves the calls that come through the SDK, such as those in a batch.
func (m *mcpEndpoint) callTool(ctx context.Context, asked *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	answer, err := m.run(ctx, asked)
	content := &mcp.TextContent{Text: resultText(answer, err)}
	return &mcp.CallToolResult{Content: []mcp.Content{content}, IsError: err != nil}, nil
}

func (m *mcpEndpoint) run(ctx context.Context, asked *mcp.CallToolRequest) (answer []byte, err error) {
	defer func() {
		// The SDK calls from a goroutine of its own, where a panic would end the server.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	e := exchangeOf(ctx)
	stopListening := m.service.OnSignal(cancelSignal(e.caller, e.session, e.request.RequestID), e.cancel)
	defer stopListening()
	var progress heartbeat
	defer progress.stop()

	c := toolCall{tool: asked.Params.Name, arguments: asked.Params.Arguments, progressToken: asked.Params.GetProgressToken()}
	request := c.request(e.caller)
	request.Asleep = func() error {
		if c.progressToken != nil {
			progress.start(0, progressEvery, func(count int) error {
				return asked.Session.NotifyProgress(ctx, progressOf(c.progressToken, count))
			})
		}
		if body := largeBodyOf(e.ctx); body != nil {
			return body.moveToSleeping()
		}
		return nil
	}
	return m.service.Call(e.ctx, request)
}

func progressOf(token any, count int) *mcp.ProgressNotificationParams {
	return &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(count), Message: "waiting"}
}
