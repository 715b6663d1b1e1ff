//go:build linux

package limits

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/testbed"
)

func TestAMembersEventStreamsAreCapped(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	team := s.NewTeam(t, "ada")
	ada := team.Member("ada")
	path := "/v1/teams/" + team.Name + "/events"
	open := func(ctx context.Context, caller testbed.Caller) int {
		response, err := caller.Open(ctx, http.MethodGet, path, "")
		require.NoError(t, err)
		t.Cleanup(func() { response.Body.Close() })
		return response.StatusCode
	}
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	for range wire.MaxStreams {
		require.Equal(t, http.StatusOK, open(ctx, ada))
	}

	secondToken := s.Caller(t, team.Lead.Call("token_create", args{"member": "ada"}).Str("token"))
	require.Equal(t, http.StatusTooManyRequests, open(ctx, secondToken))
	require.Contains(t, ada.Request(http.MethodGet, "/v1/events", "").Body, "256 event streams")
	require.Contains(t, ada.Request(http.MethodPost, "/v1/watch", "").Body, "256 event streams")
	livePage := ada.Request(http.MethodGet, "/teams/"+team.Name, "", "Accept", "text/event-stream")
	require.Contains(t, livePage.Body, "256 event streams")
	require.Equal(t, http.StatusOK, open(ctx, team.Lead))
	stillSteers(t, s)

	hangUp()
	testbed.Until(t, "a stream can be opened again", func() bool { return open(t.Context(), ada) == http.StatusOK })
}

func TestConnectionsNeverUseUpTheDescriptors(t *testing.T) {
	t.Parallel()
	const descriptors = 200
	s := testbed.Start(t, testbed.SQLite)
	team := s.NewTeam(t)
	s.Limit(t, "--nofile=200:")
	var crowd []net.Conn
	for range descriptors {
		crowd = append(crowd, stall(t, s, ""))
	}

	answer, err := io.ReadAll(stall(t, s, ""))
	require.NoError(t, err)
	require.Regexp(t, `(?s)^HTTP/1.1 503.*as many connections`, string(answer))
	// A caller that has a connection goes on.
	team.Lead.Call("write_blackboard", args{"key": "k", "value": "v"})
	require.NotContains(t, s.Log(), "too many open files")

	for _, conn := range crowd {
		conn.Close()
	}
	s.HTTP.CloseIdleConnections()
	testbed.Until(t, "new connections are taken", func() bool {
		response, err := team.Lead.Try(t.Context(), "team_status", nil)
		return err == nil && response.Status == http.StatusOK
	})
}
