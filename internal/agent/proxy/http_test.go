package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

func serve(t *testing.T, handler http.Handler) *url.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL + "/mcp?key=secret")
	require.NoError(t, err)
	return address
}

func sdkHandler(server *mcp.Server, options mcp.StreamableHTTPOptions) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options)
}

// connect puts the SDK's client on a relay. ended yields what HTTP returned.
func connect(t *testing.T, address *url.URL, version string, options *mcp.ClientOptions) (session *mcp.ClientSession, ended <-chan error) {
	near, far := net.Pipe()
	end := make(chan error, 1)
	go func() { end <- HTTP(Client{In: far, Out: far}, address, nil) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, options).
		Connect(t.Context(), &mcp.IOTransport{Reader: near, Writer: near}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(t, err)
	t.Cleanup(func() { session.Close() })
	require.Equal(t, version, session.InitializeResult().ProtocolVersion)
	return session, end
}

func said(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

var anyObject = json.RawMessage(`{"type":"object"}`)

func TestHTTPSessionCarriesTheServersOwnMessages(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	server.AddTool(&mcp.Tool{Name: "confirm", InputSchema: anyObject}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		reply, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: "sure?"})
		if err != nil {
			return nil, err
		}
		return said(reply.Action), nil
	})
	changed := make(chan struct{}, 1)
	session, ended := connect(t, serve(t, sdkHandler(server, mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)})), "2025-11-25", &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
	})
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "confirm"})
	require.NoError(t, err)
	require.Equal(t, said("decline").Content, result.Content)

	server.RemoveTools("confirm")
	<-changed // outside any call

	require.NoError(t, session.Close())
	require.NoError(t, <-ended)
	for left := range server.Sessions() {
		_ = left.Wait() // returns only if the relay ended the session
	}
}

func TestHTTPEndsWithItsSession(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	session, ended := connect(t, serve(t, sdkHandler(server, mcp.StreamableHTTPOptions{JSONResponse: true})), "2025-06-18", nil)
	require.NoError(t, session.Ping(t.Context(), nil))
	for open := range server.Sessions() {
		require.NoError(t, open.Close())
	}
	require.ErrorContains(t, session.Ping(t.Context(), nil), "ended the session")
	require.ErrorIs(t, <-ended, errSessionEnded)
}

// The SDK's server refuses a call whose headers do not match its body.
func TestHTTPSessionlessHeaders(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	server.AddTool(&mcp.Tool{Name: "route", InputSchema: json.RawMessage(`{"type":"object","properties":{
		"any":true, "region":{"type":"string","x-mcp-header":"Region"}, "unset":{"type":"boolean","x-mcp-header":"Unset"},
		"disk":{"type":"object","properties":{"size":{"type":"integer","x-mcp-header":"Size"}}}}}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return said("routed"), nil })
	session, _ := connect(t, serve(t, sdkHandler(server, mcp.StreamableHTTPOptions{Stateless: true})), "2026-07-28", nil)
	_, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "route", Arguments: object{"region": "Zürich\r\n", "disk": object{"size": 1 << 40}}})
	require.NoError(t, err)
	require.Equal(t, said("routed").Content, result.Content)
}

// ping pipes one request through a relay, and returns all that came back.
func ping(t *testing.T, address *url.URL) string {
	var out bytes.Buffer
	require.NoError(t, HTTP(Client{In: strings.NewReader(`{"id":1,"method":"ping"}` + "\n"), Out: &out}, address, nil))
	return out.String()
}

func TestHTTPAnswers(t *testing.T) {
	const events = "text/event-stream"
	for name, tc := range map[string]struct {
		status           int
		kind, body, want string
	}{
		"JSON on many lines":  {200, "application/json", "{\r\n \"id\": 1,\n \"result\": {\"n\": 1.50}\n}\n", `^{ "id": 1, "result": {"n": 1.50}}\n$`},
		"events":              {200, events, ": hello\n\nevent: other\ndata: x\n\ndata:\n\ndata: {\"id\":1,\r\ndata:\"result\":{}}\r\n\r\n", `^{"id":1,"result":{}}\n$`},
		"a stream that stops": {200, events, "data: {\"id\":1,", `^{"error".*outcome is unknown.*"id":1.*\n$`},
		"a refusal":           {401, "application/json", `{"error":{"code":"unauthenticated","message":"get a token"}}`, `HTTP 401 Unauthorized: get a token`},
		"a JSON-RPC refusal":  {400, "application/json", `{"id":null,"error":{"code":-32022,"message":"too new"}}`, `^{"error":{"code":-32022,"message":"too new"},"id":1,`},
		"a web page":          {200, "text/html", "<h1>Hello\n</h1>", `HTTP 200 OK: <h1>Hello </h1>`},
	} {
		got := ping(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", tc.kind)
			w.WriteHeader(tc.status)
			_, _ = io.WriteString(w, tc.body)
		})))
		require.Regexp(t, tc.want, got, name)
		require.NotContains(t, got, "secret", name)
	}
}

func TestHTTPInputAsPeopleSaveIt(t *testing.T) {
	address := serve(t, sdkHandler(mcp.NewServer(&mcp.Implementation{Name: "server"}, nil), mcp.StreamableHTTPOptions{Stateless: true}))
	for input, want := range map[string]string{
		"\uFEFF" + `{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\r\n\r\n": `^{"jsonrpc":"2.0","id":1,"result":{}}\n$`,
		"ping\n": `^{"error":{"code":-32700,.*"id":null.*\n$`,
	} {
		var out bytes.Buffer
		require.NoError(t, HTTP(Client{In: strings.NewReader(input), Out: &out}, address, nil))
		require.Regexp(t, want, out.String())
	}
}

func TestHTTPResumesAStream(t *testing.T) {
	got := ping(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		if r.Method == http.MethodPost {
			fmt.Fprint(w, "id: first\nretry: 1\ndata:\n\nid: unfinished\n")
			return
		}
		fmt.Fprintf(w, "data: {\"id\":1,\"result\":%q}\n\n", r.Header.Get("Last-Event-ID"))
	})))
	require.Equal(t, `{"id":1,"result":"first"}`+"\n", got)
}

func TestHTTPFollowsNoRedirectToAnotherServer(t *testing.T) {
	var reached atomic.Bool
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	require.Contains(t, ping(t, serve(t, http.RedirectHandler(other.String(), http.StatusTemporaryRedirect))), "redirects to")
	require.False(t, reached.Load())
}
