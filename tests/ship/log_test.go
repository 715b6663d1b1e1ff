//go:build unix

package ship

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// records stops a server that logs JSON, and returns its records by message.
func records(t *testing.T, s *testbed.Server) map[string][]testbed.JSON {
	t.Helper()
	require.Zero(t, s.Stop(t))
	byMessage := map[string][]testbed.JSON{}
	for line := range strings.Lines(s.Log()) {
		if !strings.HasPrefix(line, "listening on") {
			var record testbed.JSON
			require.NoError(t, json.Unmarshal([]byte(line), &record), line)
			byMessage[record.Str("msg")] = append(byMessage[record.Str("msg")], record)
		}
	}
	return byMessage
}

// Each engine is made to fail in the way that quotes the value at fault.
func TestLogHoldsNoTokenOrValue(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		s := testbed.StartWith(t, testbed.Config{Engine: engine, Args: []string{"--log-level", "debug", "--log-format", "json"}})
		team := s.NewTeamWith(t, args{"prompt": "SECRET"}, "ada")
		ada := team.Member("ada")
		ada.Call("write_blackboard", args{"key": "k", "value": "SECRET", "idempotency_key": "SECRET"})
		ada.Call("send_message", args{"to": "lead", "body": "SECRET"})
		ada.Fail("invalid_argument", "set_status", args{"status": "SECRET"})
		s.Caller(t, "SECRET").Fail("unauthenticated", "team_status", nil)
		ada.Request("POST", "/mcp?token=SECRET", `{"SECRET`)
		ada.Request("GET", "/signin?code=SECRET", "")
		dropped := filepath.Join(s.DataDir, "drop", team.Name, "ada")
		require.NoError(t, os.MkdirAll(dropped, 0o700))
		wait := ada.Park("safe_wait", nil)
		require.NoError(t, os.WriteFile(filepath.Join(dropped, "binary"), []byte("SECRET\x00"), 0o600))
		require.Equal(t, "steer", wait.Result().Str("reason"))

		damage, tool := `UPDATE messages SET sent_at = body;`, "read_messages"
		if engine == testbed.Postgres {
			damage, tool = `ALTER TABLE messages ADD CHECK (body::int > 0) NOT VALID;`, "send_message"
		}
		out, err := s.SQL(t, damage)
		require.NoError(t, err, out)
		require.Equal(t, "internal", team.Lead.Go(tool, args{"to": "ada", "body": `a " SECRET`}).Response().Code())

		logged := records(t, s)
		require.Contains(t, logged["a call failed"][0].Str("error"), "…")
		require.Equal(t, "ERROR", logged["a call failed"][0].Str("level"))
		require.Equal(t, "team_create", logged["call"][0].Str("tool"))
		for _, secret := range []string{"SECRET", s.OperatorToken, ada.Token, team.Lead.Token} {
			require.NotContains(t, s.Log(), secret)
		}
	})
}

func TestOutageShowsInMetricsAndDoesNotFloodTheLog(t *testing.T) {
	t.Parallel()
	cluster := testbed.NewCluster(t)
	database, err := url.Parse(cluster.NewDatabase(t))
	require.NoError(t, err)
	password, _ := database.User.Password()
	s := testbed.StartWith(t, testbed.Config{DB: database.String(), Env: []string{"TEAMBOARD_LOG_FORMAT=json"}})
	team := s.NewTeam(t)
	viewer := team.Viewer()
	require.Contains(t, viewer.Request("GET", "/metrics", "").Body, "teamboard_database_up 1")

	cluster.Stop(t)
	const calls = 200
	for range calls {
		team.Lead.Fail("unavailable", "write_blackboard", args{"key": "k", "value": "SECRET"})
	}
	require.Contains(t, viewer.Request("GET", "/metrics", "").Body, "teamboard_database_up 0")
	require.GreaterOrEqual(t, s.Metrics(t)[`teamboard_log_records_total{level="warn"}`], float64(calls))

	logged := records(t, s)
	failures := 0
	for _, record := range logged["a call failed"] {
		failures += max(1, record.Int("repeats"))
	}
	require.Equal(t, calls, failures, "what is left out is counted")
	require.Less(t, strings.Count(s.Log(), "\n"), 40, s.Log())
	require.NotRegexp(t, "SECRET|"+password, s.Log())
	require.Empty(t, logged["call"], "that is below the default level")
}

func TestServeExplainsABadSetting(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{
		"--log-level=loud": "debug, info, warn or error",
		"--log-format=xml": "text or json",
		"--rate-limit=-1":  "writes a second",
		"--tls-cert=c.pem": "both --tls-cert and --tls-key",

		"postgres://me:s3cret@/db":             "URL with --db",
		"--db-direct=postgres://me:s3cret@/db": "goes with --db",
	} {
		out := fails(t, testbed.Command(t, "serve", "--listen", "127.0.0.1:0", "--data", t.TempDir(), setting))
		require.Contains(t, out, want)
		require.NotContains(t, out, "s3cret")
	}
}
