package operate

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMCPWorksBehindAProxyOnTheSameMachineButNotForAReboundPage(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	status := func(origin string) int {
		const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/mcp", strings.NewReader(list))
		require.NoError(t, err)
		request.Host = "board.example.com" // The connection still goes to the server's own address.
		request.Header.Set("Authorization", "Bearer "+s.OperatorToken)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		if origin != "" {
			request.Header.Set("Origin", origin)
		}
		response, err := s.HTTP.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	require.Equal(t, http.StatusOK, status(""))
	require.Equal(t, http.StatusForbidden, status("http://board.example.com"))
}

func TestTokenForThisMachineNeverGoesToAProxy(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	team := s.NewTeam(t)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the proxy got a request for %s", r.URL)
		w.WriteHeader(http.StatusTeapot)
	}))
	defer proxy.Close()
	env := append(team.Lead.Env(), "HTTP_PROXY="+proxy.URL, "http_proxy="+proxy.URL, "NO_PROXY=", "no_proxy=",
		"TEAMBOARD_URL="+strings.Replace(s.URL, "127.0.0.1", "0.0.0.0", 1))

	succeeds(t, env, "status")
	bridge := testbed.Command(t, "mcp")
	bridge.Env = env
	var answer testbed.Output
	bridge.Stdout = &answer
	input, err := bridge.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, bridge.Start())
	_, err = input.Write([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n"))
	require.NoError(t, err)
	testbed.Until(t, "the bridge answers", func() bool { return strings.HasSuffix(answer.String(), "\n") })
	require.Contains(t, answer.String(), "write_blackboard")
	require.NoError(t, input.Close())
	require.NoError(t, bridge.Wait())
}

func TestCommandOutlastsARestart(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	team := s.NewTeam(t)
	s.Stop(t)
	command := testbed.Command(t, "put", "k", "v")
	command.Env = team.Lead.Env()
	require.NoError(t, command.Start())
	time.Sleep(300 * time.Millisecond) // Nothing shows that it has tried.
	s.Restart(t)
	require.NoError(t, command.Wait())
	require.Equal(t, 1, team.Lead.Call("read_blackboard", args{"key": "k"}).Int("version"))
}

func TestOperatorTokenThatCanBeGuessedIsRefused(t *testing.T) {
	t.Parallel()
	refuses(t, "16 characters or more", testbed.Environ("TEAMBOARD_OPERATOR_TOKEN=x"), serveOn(t.TempDir())...)
}
