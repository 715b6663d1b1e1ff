package proxy

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

const (
	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"
)

// session works out the headers that a client on stdio knows nothing of.
type session struct {
	fixed http.Header // the user's own

	mu      sync.Mutex
	id      string
	version string
	schemas map[string]schema // of the tools' input, by name
}

// schema is the part of a JSON Schema that asks for arguments to be repeated in headers.
type schema struct {
	Header     string            `json:"x-mcp-header"`
	Properties map[string]schema `json:"properties"`
}

func (s *session) begin(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id = id
}

func (s *session) sessionless() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version >= sessionlessVersion
}

// learn takes from a response what later headers depend on.
func (s *session) learn(request, response *message, line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case request.Method == methodInitialize:
		s.version = response.Result.Version
	case request.Method == methodListTools && s.version >= sessionlessVersion:
		var list struct {
			Result struct {
				Tools []struct {
					Name        string
					InputSchema schema
				}
			}
		}
		_ = json.Unmarshal(line, &list) // a schema may be a bare true, which has nothing for us
		if s.schemas == nil {
			s.schemas = map[string]schema{}
		}
		for _, tool := range list.Result.Tools {
			s.schemas[tool.Name] = tool.InputSchema
		}
	}
}

// header returns the headers to send p with.
func (s *session) header(p packet) http.Header {
	m := p.only()
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.Method == methodInitialize {
		s.id = ""
		s.version = ""
	}
	s.version = cmp.Or(m.Params.Meta.Version, s.version)

	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	if p.line != nil {
		header.Set("Content-Type", "application/json")
	}
	if s.id != "" {
		header.Set(headerSession, s.id)
	}
	if s.version != "" {
		header.Set(headerVersion, s.version)
	}
	if s.version >= sessionlessVersion && m.Method != "" {
		header.Set("Mcp-Method", m.Method)
		if name := cmp.Or(m.Params.Name, m.Params.URI); name != "" {
			header.Set("Mcp-Name", headerValue(name))
		}
		if m.Method == methodCallTool {
			var request struct{ Params struct{ Arguments any } }
			_ = json.Unmarshal(p.line, &request)
			s.schemas[m.Params.Name].mirror(request.Params.Arguments, header)
		}
	}
	maps.Copy(header, s.fixed)
	maps.Copy(header, p.header)
	return header
}

// mirror repeats in header the arguments that the schema marks.
func (s schema) mirror(argument any, header http.Header) {
	var text string
	switch value := argument.(type) {
	case map[string]any:
		for name, property := range s.Properties {
			property.mirror(value[name], header)
		}
		return
	case string:
		text = value
	case bool:
		text = strconv.FormatBool(value)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return
	}
	if s.Header != "" {
		header.Set("Mcp-Param-"+s.Header, headerValue(text))
	}
}

// headerValue wraps in base64, as MCP says to, what a header cannot carry as it is.
func headerValue(text string) string {
	const opening, closing = "=?base64?", "?="
	unprintable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	looksWrapped := strings.HasPrefix(text, opening) && strings.HasSuffix(text, closing)
	if unprintable || looksWrapped || strings.TrimSpace(text) != text {
		return opening + base64.StdEncoding.EncodeToString([]byte(text)) + closing
	}
	return text
}
