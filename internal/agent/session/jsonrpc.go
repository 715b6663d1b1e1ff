package session

import (
	"encoding/json"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// Codex and ACP both speak JSON-RPC. The ACP library gives the types, but its connection is not used: that
// hangs up when a resumed conversation replays more than 1,024 updates at once, or on a line of 10 MB.

// rpcMessage is a request, a notification or an answer.
type rpcMessage struct {
	ID     json.RawMessage   `json:"id"`
	Method string            `json:"method"`
	Params json.RawMessage   `json:"params"`
	Result json.RawMessage   `json:"result"`
	Error  *acp.RequestError `json:"error"`
}

// rpcError is a program's refusal of a request.
type rpcError struct {
	code int
	text string
}

func (e *rpcError) Error() string { return e.text }

func newRPCError(refusal *acp.RequestError) *rpcError {
	text := refusal.Message
	var data struct{ Details string }
	if json.Unmarshal(refusal.Data, &data) == nil && data.Details != "" {
		text += ": " + data.Details
	}
	return &rpcError{code: refusal.Code, text: strings.TrimPrefix(text, "Internal error: ")}
}

// rpcHandler handles what a program sends unasked.
type rpcHandler interface {
	notified(method string, params json.RawMessage)
	// requested reports whether it knows the request. If so, it replies, now or later.
	requested(id json.RawMessage, method string, params json.RawMessage) bool
}

func (c *conversation) receiveRPC(line []byte, handler rpcHandler) {
	var m rpcMessage
	if json.Unmarshal(line, &m) != nil {
		return
	}
	switch {
	case m.Method == "" && m.Error != nil:
		c.answer(string(m.ID), nil, newRPCError(m.Error))
	case m.Method == "":
		c.answer(string(m.ID), m.Result, nil)
	case m.ID == nil:
		handler.notified(m.Method, m.Params)
	default:
		known := handler.requested(m.ID, m.Method, m.Params)
		if !known {
			c.write(object{"jsonrpc": "2.0", "id": m.ID, "error": acp.NewMethodNotFound(m.Method)})
		}
	}
}

func (c *conversation) requestRPC(method string, params any, answered answerFunc) {
	id := c.expect(answered)
	c.write(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

func (c *conversation) notifyRPC(method string, params any) {
	c.write(object{"jsonrpc": "2.0", "method": method, "params": params})
}

func (c *conversation) replyRPC(id json.RawMessage, result any) {
	c.write(object{"jsonrpc": "2.0", "id": id, "result": result})
}
