package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAWellFormedCallOfOneToolIsKeptFromTheSDK(t *testing.T) {
	const (
		start       = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"briefing"`
		usual       = start + `}}`
		version     = start + `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
		sessionless = version + `,"io.modelcontextprotocol/clientCapabilities":{}}}}`
		repeated    = "Mcp-Protocol-Version=2026-07-28 Mcp-Method=tools/call Mcp-Name=briefing"
	)
	changed := func(from, to string) string { return strings.Replace(usual, from, to, 1) }
	for name, c := range map[string]struct {
		body, headers string
		kept          bool
	}{
		"with no version":         {usual, "", true},
		"with a version":          {usual + "\n", "Mcp-Protocol-Version=2025-11-25", true},
		"sessionless":             {sessionless, repeated, true},
		"an unknown version":      {usual, "Mcp-Protocol-Version=2027-01-01", false},
		"a version only in one":   {usual, repeated, false},
		"another tool's header":   {sessionless, repeated + " Mcp-Name=team_delete", false},
		"no capabilities":         {version + `}}}`, repeated, false},
		"a form":                  {usual, "Content-Type=text/plain", false},
		"no events accepted":      {usual, "Accept=application/json", false},
		"another method":          {changed("tools/call", "prompts/get"), "", false},
		"a name in capitals":      {changed(`"name"`, `"Name"`), "", false},
		"a notification":          {changed(`"id":1,`, ""), "", false},
		"an id that is an object": {changed(`"id":1`, `"id":{}`), "", false},
		"a batch":                 {"[" + usual + "]", "", false},
		"two messages":            {usual + usual, "", false},
		"cut short":               {start, "", false},
		"deeply nested":           {start + `,"arguments":` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + `}}`, "", false},
	} {
		r := httptest.NewRequest(http.MethodPost, "/mcp", nil)
		r.Header.Set("Content-Type", "application/json; charset=utf-8")
		r.Header.Set("Accept", "application/json, text/event-stream")
		for header := range strings.FieldsSeq(c.headers) {
			key, value, _ := strings.Cut(header, "=")
			r.Header.Set(key, value)
		}
		_, kept := readToolCall(r, []byte(c.body))
		require.Equal(t, c.kept, kept, name)
	}
}
