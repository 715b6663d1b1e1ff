//go:build agents && linux

package agents

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// The suite's other server scenarios need tools, prompts or resources that it defines itself.
func TestConformance(t *testing.T) {
	if !chosen("conformance") {
		t.Skip("AGENTS leaves it out")
	}
	t.Parallel()
	r := newRig(t)
	token := r.server.NewTeam(t).Lead.Token
	server, err := url.Parse(r.server.URL)
	require.NoError(t, err)
	// The suite cannot send a token. This adds one, and leaves Host and Origin as they came.
	front := httptest.NewServer(testbed.Relay(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		p.SetURL(server)
		p.Out.Host = p.In.Host
		p.Out.Header.Set("Authorization", "Bearer "+token)
	}}))
	defer front.Close()

	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "dns-rebinding-protection"} {
		suite := r.spawn(nil, need(t, "conformance"), "server", "--url", front.URL+"/mcp", "--scenario", scenario)
		suite.wait()
		require.Regexp(t, `Passed: [1-9]\d*/\d+, 0 failed`, suite.output.String(), scenario)
	}
}
