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
type mcpEndpoint struct {
	*server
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

// signal names a call as a later cancellation does, which may come to another server.
func (e *exchange) signal(request jsonrpc.ID) string {
	return team.Hash(fmt.Sprintf("%d %q %#v", e.caller.ID, e.session, request.Raw()))
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (s *server) newMCP() http.Handler {
	m := &mcpEndpoint{server: s, origins: http.NewCrossOriginProtection()}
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
	withCaller(m.service.Authenticate)(m.withArguments(m.serve))(w, r)
}

// isRebound finds a web page whose own name has been made to lead to this machine. The SDK refuses every
// foreign name on a loopback connection, and so also a proxy on this machine. But only a page sends Origin.
func isRebound(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	onLoopback := local != nil && local.IP.IsLoopback()
	return onLoopback && r.Header.Get("Origin") != "" && !endpoint.IsLocal("http://"+r.Host)
}

func (m *mcpEndpoint) serve(w http.ResponseWriter, r *http.Request, caller *call.Caller, body []byte) error {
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
			m.service.Signal(e.signal(id))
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
	server := mcp.NewServer(&mcp.Implementation{Name: "teamboard", Version: version.String()}, &mcp.ServerOptions{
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
			if toolCall, ok := request.(*mcp.CallToolRequest); ok {
				return m.callTool(ctx, toolCall)
			}
			return next(ctx, method, request)
		}
	})
	return server
}

func (m *mcpEndpoint) callTool(ctx context.Context, toolCall *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	answer, err := m.run(ctx, toolCall)
	content := &mcp.TextContent{Text: string(answer)}
	if err != nil {
		content.Text = text.Refusal(asFault(err))
	}
	return &mcp.CallToolResult{Content: []mcp.Content{content}, IsError: err != nil}, nil
}

func (m *mcpEndpoint) run(ctx context.Context, toolCall *mcp.CallToolRequest) (answer []byte, err error) {
	defer func() {
		// The SDK calls from a goroutine of its own, where a panic would end the server.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	e := exchangeOf(ctx)
	stopListening := m.service.OnSignal(e.signal(e.request.RequestID), e.cancel)
	defer stopListening()
	reporting, stopReporting := context.WithCancel(ctx)
	defer stopReporting()

	request := call.Request{Caller: e.caller, Tool: toolCall.Params.Name, Arguments: toolCall.Params.Arguments, Format: call.Text}
	progressToken := toolCall.Params.GetProgressToken()
	if progressToken != nil {
		request.DefaultTimeout = timeoutWithProgress
	}
	request.Asleep = func() error {
		if progressToken != nil {
			go reportProgress(reporting, toolCall.Session, progressToken)
		}
		if body := largeBodyOf(e.ctx); body != nil {
			return body.moveToSleeping()
		}
		return nil
	}
	return m.service.Call(e.ctx, request)
}

func reportProgress(ctx context.Context, session *mcp.ServerSession, token any) {
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for count := 1.0; ; count++ {
		progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: "waiting"}
		err := session.NotifyProgress(ctx, progress)
		if err != nil {
			return
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
