package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
)

// The methods that the relay acts on.
const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodProgress    = "notifications/progress"
	methodCallTool    = "tools/call"
	methodListTools   = "tools/list"
)

// From this revision of MCP on there are no sessions: each request names its
// version, results name their type, and over HTTP hanging up is cancelling.
const sessionlessVersion = "2026-07-28"

// The JSON-RPC error codes of the relay's own answers.
const (
	codeParseError    = -32700
	codeInternalError = -32603
)

// message is the little of a JSON-RPC message that the relay needs. What it
// passes on is always the original bytes.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name          string          `json:"name"`
		URI           string          `json:"uri"`
		Task          json.RawMessage `json:"task"`
		RequestID     json.RawMessage `json:"requestId"`
		ProgressToken json.RawMessage `json:"progressToken"`
		Client        struct {
			Name string `json:"name"`
		} `json:"clientInfo"`
		Meta struct {
			ProgressToken json.RawMessage `json:"progressToken"`
			Version       string          `json:"io.modelcontextprotocol/protocolVersion"`
			Session       string          `json:"sessionId"`
		} `json:"_meta"`
	} `json:"params"`
	Result struct {
		IsError bool   `json:"isError"`
		Version string `json:"protocolVersion"`
	} `json:"result"`
	Error json.RawMessage `json:"error"`
}

func (m *message) isRequest() bool  { return m.Method != "" && present(m.ID) }
func (m *message) isResponse() bool { return m.Method == "" && present(m.ID) }
func (m *message) isFailure() bool  { return present(m.Error) || m.Result.IsError }

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

// packet is one line of the stdio transport.
type packet struct {
	line     []byte
	messages []message // several in a batch; none if the line is not JSON
	batch    bool
	header   http.Header // to send it with, over HTTP
}

func parse(line []byte) packet {
	p := packet{line: line, batch: bytes.HasPrefix(bytes.TrimSpace(line), []byte("["))}
	var err error
	if p.batch {
		err = json.Unmarshal(line, &p.messages)
	} else {
		p.messages = make([]message, 1)
		err = json.Unmarshal(line, &p.messages[0])
	}
	// Other methods may use the same field names for other types.
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		p.messages = nil
	}
	return p
}

// only returns the packet's one message, or an empty one for a batch or garbage.
func (p packet) only() *message {
	if p.batch || len(p.messages) == 0 {
		return &message{}
	}
	return &p.messages[0]
}

// keyOf gives equal ids or tokens one key, however their JSON was spelt.
func keyOf(id json.RawMessage) string {
	var text string
	if bytes.HasPrefix(id, []byte(`"`)) && json.Unmarshal(id, &text) == nil {
		return `"` + text
	}
	if bytes.ContainsAny(id, ".eE") {
		if number, err := strconv.ParseFloat(string(id), 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return string(id)
}

type object = map[string]any

// compose makes a packet of the relay's own.
func compose(fields object) packet {
	fields["jsonrpc"] = "2.0"
	return parse(encodeLine(fields))
}

func encodeLine(value any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only text, numbers and JSON that has been parsed
	return line.Bytes()
}

// failedCall is the result of a tool call that the relay answers itself. More blocks of content may follow the text.
func failedCall(request *message, text string, more ...json.RawMessage) packet {
	content := []any{object{"type": "text", "text": text}}
	for _, block := range more {
		content = append(content, block)
	}
	result := object{"content": content, "isError": true}
	if request.Params.Meta.Version >= sessionlessVersion {
		result["resultType"] = "complete"
	}
	return compose(object{"id": request.ID, "result": result})
}

func errorResponse(id json.RawMessage, text string) packet {
	return compose(object{"id": id, "error": object{"code": codeInternalError, "message": text}})
}
