//go:build unix

package interrupt

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func jobsOnStdio(t *testing.T) []string {
	self, err := os.Executable()
	require.NoError(t, err)
	return []string{"--", self, jobServerArgument}
}

// jobsOnHTTP serves only requests that have its own key, and never teamboard's token.
func jobsOnHTTP(options mcp.StreamableHTTPOptions) func(*testing.T) []string {
	return func(t *testing.T) []string {
		jobs := newJobServer()
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return jobs }, &options)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Key") != "open: sesame" || r.Header.Get("Authorization") != "" {
				http.Error(w, "wrong key", http.StatusUnauthorized)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return []string{"--url", server.URL, "--header", "X-Key: open: sesame"}
	}
}

func TestProxyEndsAWaitOnASteerWhileAnExcludedToolFinishes(t *testing.T) {
	for name, tc := range map[string]struct {
		version string
		server  func(*testing.T) []string
	}{
		"stdio":             {withSessions, jobsOnStdio},
		"stdio sessionless": {sessionless, jobsOnStdio},
		"HTTP":              {withSessions, jobsOnHTTP(mcp.StreamableHTTPOptions{})},
		"HTTP sessionless":  {sessionless, jobsOnHTTP(mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			team, ada := newTeam(t)
			a := connect(t, tc.version, ada.Env(), append([]string{"proxy", "--exclude", "deploy,finish_job"}, tc.server(t)...)...)
			wait, deploy := a.park(a.ctx, "wait_for_job", nil), a.park(a.ctx, "deploy", nil)
			id := steer(team.User, "ada", "the job is the wrong one")

			requireInterrupted(t, <-wait, id, "the job is the wrong one")
			require.Equal(t, answer{text: "rested"}, a.call("nap", nil), "a steer that was handed over does not stop the next call")
			require.Empty(t, deploy)
			require.Equal(t, answer{text: "finished"}, a.call("finish_job", nil))
			require.Equal(t, answer{text: "the job is done"}, <-deploy)
			testbed.Until(t, "the receipt", func() bool { return stateOf(team, id) == "delivered" })
			require.NoError(t, a.Close())
			require.Empty(t, a.stderr.String())
		})
	}
}

func TestProxyRidesOutARestart(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	team := server.NewTeam(t, "ada")
	a := connect(t, withSessions, testbed.Environ(),
		append([]string{"proxy", "--server", server.URL, "--token", team.Member("ada").Token}, jobsOnStdio(t)...)...)
	wait := a.park(a.ctx, "wait_for_job", nil)
	server.Kill(t)
	require.Equal(t, answer{text: "rested"}, a.call("nap", nil))
	server.Restart(t)
	id := steer(team.Lead, "ada", "after the restart")
	requireInterrupted(t, <-wait, id, "after the restart")
	require.Equal(t, 1, strings.Count(a.stderr.String(), "warning"))
}

func TestMoreCallsThanAMemberMayParkAllHearTheSteer(t *testing.T) {
	t.Parallel()
	team, ada := newTeam(t)
	a := connect(t, withSessions, ada.Env(), append([]string{"proxy"}, jobsOnStdio(t)...)...)
	const calls = 300
	answers := make(chan answer, calls)
	for i := range calls {
		params := &mcp.CallToolParams{Name: "wait_for_job"}
		params.SetProgressToken("." + strings.Repeat("x", i))
		go func() { answers <- answerOf(a.CallTool(a.ctx, params)) }()
	}
	testbed.Until(t, "every call to park", func() bool { return strings.Count(a.progress.String(), ".") == calls })
	id := steer(team.Lead, "ada", "stop them all")
	for range calls {
		requireInterrupted(t, <-answers, id, "stop them all")
	}
}

func TestAWrappedServerThatDiesFailsItsOpenCalls(t *testing.T) {
	t.Parallel()
	a := connect(t, withSessions, testbed.Environ(), append([]string{"proxy"}, jobsOnStdio(t)...)...)
	wait := a.park(a.ctx, "wait_for_job", nil)
	for _, got := range []answer{a.call("crash", nil), <-wait} {
		require.ErrorContains(t, got.err, "before it answered")
	}
	require.ErrorContains(t, a.Close(), "exit status 3")
}

func TestProxyPassesBytesThrough(t *testing.T) {
	t.Parallel()
	_, ada := newTeam(t)
	// cat sends each line back, so every one makes the trip both ways, and a
	// response from the client comes back as the answer to its own request.
	input := "\uFEFFnot JSON \xff\n\n" +
		`{ "method":"tools/call", "id":9007199254740993, "params":{"name":"\u0061<", "x":1.50, "x":2} }` + "\r\n" +
		`{"id":9007199254740993,"result":{"big":"` + strings.Repeat("x", 5<<20) + `"}}` + "\n" +
		`[{"id":"\u0061","method":"ping"},{"method":"odd","params":[1]}]` + "\n" +
		`[{"id":"a","result":7}]` + "\n" +
		`{"method":"no line end"}`
	p := prepare(t, ada.Env(), "proxy", "--", "sh", "-c", "echo a log >&2; cat; exit 4")
	p.Stdin = strings.NewReader(input)
	require.Equal(t, "exit status 4", p.start().wait())
	require.True(t, input == p.stdout.String(), "%.500q", p.stdout.String())
	require.Equal(t, "a log\n", p.stderr.String())
}

func TestProxyPassesSignalsOnAndOutlivesNoServer(t *testing.T) {
	t.Parallel()
	p := prepare(t, testbed.Environ(), "proxy", "--", "sh", "-c", `sleep 120 2>&- & echo pid=$!; wait`)
	_, err := p.StdinPipe()
	require.NoError(t, err)
	awaitText(t, &p.start().stdout, "\n")
	defer syscall.Kill(pidsIn(p.stdout.String())[0], syscall.SIGKILL) //nolint:errcheck // it still holds the server's output
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	require.Equal(t, "signal: terminated", p.wait())
}

func TestProxyRefusals(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		args       []string
		end, error string
	}{
		{[]string{"--", "no-such-program"}, "exit status 127", `cannot run "no-such-program"`},
		{nil, "exit status 1", "name one MCP server"},
		{[]string{"--url", "http://127.0.0.1:7700", "--", "cat"}, "exit status 1", "--server"},
		{[]string{"--header", "A: b", "cat"}, "exit status 1", "--header needs --url"},
		{[]string{"--url", "localhost:3001/secret"}, "exit status 1", "not an HTTP address"},
		{[]string{"--url", "http://127.0.0.1", "--header", "Bearer secret"}, "exit status 1", "'Name: value'"},
	} {
		p := prepare(t, testbed.Environ(), append([]string{"proxy"}, tc.args...)...).start()
		require.Equal(t, tc.end, p.wait(), tc.args)
		require.Contains(t, p.stderr.String(), tc.error)
		require.NotContains(t, p.stderr.String(), "secret")
	}
}

func TestProxyKeepsTokensFromTheWrappedProgram(t *testing.T) {
	t.Parallel()
	_, ada := newTeam(t)
	p := prepare(t, append(ada.Env(), "TEAMBOARD_OPERATOR_TOKEN=secret", "CI_KEY=its own"),
		"proxy", "--", "sh", "-c", `echo "$TEAMBOARD_TOKEN$TEAMBOARD_OPERATOR_TOKEN$CI_KEY"`).start()
	require.Equal(t, "exit status 0", p.wait())
	require.Equal(t, "its own\n", p.stdout.String())

	own := connect(t, withSessions, ada.Env(), "proxy", "--", testbed.Binary(t), "mcp")
	require.Contains(t, own.call("briefing", nil).text, "ada")
}
