package api

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/segmentio/encoding/json"

	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/text"
)

// serveToolCall answers a call as the SDK would, but at the cost of a call on the plain route. The SDK makes a session
// with several goroutines for each request, and keeps them while a wait sleeps.
func (m *mcpEndpoint) serveToolCall(w http.ResponseWriter, r *http.Request, caller *call.Caller, c *toolCall) {
	signal := cancelSignal(caller, r.Header.Get(sessionHeader), c.id)
	m.serveSleeper(w, r, func(ctx context.Context, w http.ResponseWriter, asleep func() error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stopListening := m.service.OnSignal(signal, cancel)
		defer stopListening()

		events := &callEvents{w: w, toolCall: c}
		defer events.heartbeat.stop()
		request := c.request(caller)
		request.Asleep = func() error {
			err := asleep()
			if err == nil {
				events.keepOpen()
			}
			return err
		}
		answer, err := m.service.Call(ctx, request)
		events.finish(answer, err, m.about)
	})
}

// request takes the arguments with it, so that a sleeping call does not keep them in memory.
func (c *toolCall) request(caller *call.Caller) call.Request {
	request := call.Request{Caller: caller, Tool: c.tool, Arguments: c.arguments, Format: call.Text}
	c.arguments = nil
	if c.progressToken != nil {
		request.DefaultTimeout = timeoutWithProgress
	}
	return request
}

// callEvents is the stream of server-sent events that answers one call.
type callEvents struct {
	*toolCall
	w         http.ResponseWriter
	heartbeat heartbeat
	slept     bool
	begun     bool // the headers have been sent
}

// keepOpen shows the client, and any proxy between, that a sleeping call is alive.
func (e *callEvents) keepOpen() {
	e.slept = true
	if e.progressToken == nil {
		e.heartbeat.start(mcp.DefaultStreamKeepAlive, mcp.DefaultStreamKeepAlive, func(int) error {
			return e.flush([]byte(":\n\n"))
		})
		return
	}
	e.heartbeat.start(0, progressEvery, func(count int) error {
		return e.flush(eventOf(rpcMessage{Method: "notifications/progress", Params: progressOf(e.progressToken, count)}))
	})
}

func (e *callEvents) flush(event []byte) error {
	if !e.begun {
		e.begun = true
		setEventHeaders(e.w.Header())
	}
	_, err := e.w.Write(event)
	if err != nil {
		return err
	}
	return http.NewResponseController(e.w).Flush()
}

// finish sends the call's answer or its refusal.
func (e *callEvents) finish(answer []byte, err error, server *mcp.Implementation) {
	e.heartbeat.stop()
	if fault.Is(err, fault.Unauthenticated) && !e.slept { // MCP refuses a token with HTTP's status
		sendError(e.w, call.JSON, 0, err)
		return
	}
	result := &toolResult{Content: [1]textBlock{{Type: "text", Text: resultText(answer, err)}}, IsError: err != nil}
	if e.sessionless {
		result.Type = "complete"
		result.Meta = &resultMeta{Server: server}
	}
	event := eventOf(rpcMessage{ID: e.id.Raw(), Result: result})
	if !e.begun {
		send(e.w, http.StatusOK, typeEvents, event)
		return
	}
	_, _ = e.w.Write(event) // it fails only if the client is gone
}

// resultText is what a model reads of a call.
func resultText(answer []byte, err error) string {
	if err != nil {
		return text.Refusal(asFault(err))
	}
	return string(answer)
}

// rpcMessage is a notification or a response.
type rpcMessage struct {
	JSONRPC string                          `json:"jsonrpc"`
	Method  string                          `json:"method,omitempty"`
	Params  *mcp.ProgressNotificationParams `json:"params,omitempty"`
	ID      any                             `json:"id,omitempty"`
	Result  *toolResult                     `json:"result,omitempty"`
}

// toolResult is the SDK's CallToolResult, which lets nobody else set its type.
type toolResult struct {
	Meta    *resultMeta  `json:"_meta,omitempty"`
	Content [1]textBlock `json:"content"`
	IsError bool         `json:"isError,omitempty"`
	Type    string       `json:"resultType,omitempty"`
}

type resultMeta struct {
	Server *mcp.Implementation `json:"io.modelcontextprotocol/serverInfo"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func eventOf(message rpcMessage) []byte {
	message.JSONRPC = "2.0"
	event := append(make([]byte, 0, 512), "event: message\ndata: "...)
	event, _ = json.Append(event, &message, 0) // it holds only text, numbers and JSON that has been parsed
	return append(event, "\n\n"...)
}
