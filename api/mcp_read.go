package api

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/segmentio/encoding/json"
)

const methodCallTool = "tools/call"

// From this revision of MCP on, each request says its version and repeats its method and tool in headers,
// and each result names its type and its server.
const sessionlessVersion = "2026-07-28"

// earlierVersions are what Mcp-Protocol-Version may say before that. A later revision is left to the SDK.
var earlierVersions = []string{"", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}

// mostBrackets bounds how deep a message can be nested, since the parser recurses.
const mostBrackets = 1000

// toolCall is a request that is one call of a tool.
type toolCall struct {
	id            jsonrpc.ID
	tool          string
	arguments     []byte
	progressToken any
	sessionless   bool
}

// callMessage is such a request's body.
type callMessage struct {
	JSONRPC string `json:"jsonrpc"`
	ID      any    `json:"id"`
	Method  string `json:"method"`
	Params  struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Meta      struct {
			ProgressToken any       `json:"progressToken"`
			Version       string    `json:"io.modelcontextprotocol/protocolVersion"`
			Capabilities  *struct{} `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	} `json:"params"`
}

// readToolCall recognises a well-formed call of one tool. It refuses nothing: the SDK serves every other request,
// and says what is wrong with it.
func readToolCall(r *http.Request, body []byte) (*toolCall, bool) {
	brackets := bytes.Count(body, []byte("{")) + bytes.Count(body, []byte("["))
	if !isUsualPost(r) || brackets > mostBrackets {
		return nil, false
	}
	// This is the SDK's own parser. encoding/json would take "Name" for "name", which a gateway in front would not.
	var m callMessage
	rest, err := json.Parse(body, &m, json.DontMatchCaseInsensitiveStructFields|json.DontCopyRawMessage|json.UseNumber)
	if err != nil || len(rest) > 0 || m.JSONRPC != "2.0" || m.Method != methodCallTool || m.Params.Name == "" {
		return nil, false
	}
	id, err := jsonrpc.MakeID(m.ID)
	if err != nil || !id.IsValid() || !m.agreesWith(r.Header) {
		return nil, false
	}
	return &toolCall{
		id:            id,
		tool:          m.Params.Name,
		arguments:     m.Params.Arguments,
		progressToken: m.Params.Meta.ProgressToken,
		sessionless:   m.Params.Meta.Version == sessionlessVersion,
	}, true
}

func isUsualPost(r *http.Request) bool {
	sent, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	accepted := r.Header.Get("Accept")
	takesBoth := strings.Contains(accepted, typeJSON) && strings.Contains(accepted, typeEvents)
	return r.Method == http.MethodPost && sent == typeJSON && takesBoth && r.Header["Last-Event-Id"] == nil
}

// agreesWith reports whether the headers say what the message's revision of MCP asks of them.
func (m *callMessage) agreesWith(header http.Header) bool {
	meta := m.Params.Meta
	version := strings.Join(header["Mcp-Protocol-Version"], ",")
	if meta.Version == "" {
		return slices.Contains(earlierVersions, version)
	}
	return meta.Version == sessionlessVersion && version == sessionlessVersion && meta.Capabilities != nil &&
		slices.Equal(header["Mcp-Method"], []string{m.Method}) &&
		slices.Equal(header["Mcp-Name"], []string{m.Params.Name})
}
