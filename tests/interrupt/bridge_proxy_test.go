//go:build unix

package interrupt

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestBridgeOutlastsANotFoundFromAReverseProxy(t *testing.T) {
	t.Parallel()
	team, ada := newTeam(t)
	server, err := url.Parse(team.Server.URL)
	require.NoError(t, err)
	var restarting atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if restarting.Load() {
			http.NotFound(w, r)
			return
		}
		testbed.Relay(httputil.NewSingleHostReverseProxy(server)).ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	a := connect(t, withSessions, append(ada.Env(), "TEAMBOARD_URL="+front.URL), "mcp")

	restarting.Store(true)
	require.ErrorContains(t, a.call("team_status", nil).err, "404")
	restarting.Store(false)
	require.NoError(t, a.call("team_status", nil).err)
}
