//go:build unix

package ship

import (
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMetricsFollowWhatHappens(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		s := testbed.Start(t, engine)
		reach := func(want map[string]float64) {
			t.Helper()
			for series, value := range want {
				testbed.Until(t, series+" is right", func() bool {
					got, present := s.Metrics(t)["teamboard_"+series]
					return present && got == value
				})
			}
		}
		team := doMainJob(t, s)
		ada := team.Member("ada")
		ada.Fail("not_found", "read_blackboard", args{"key": "private-key"})
		ada.Fail("not_found", "private-tool", nil)
		s.Caller(t, "private-token").Fail("unauthenticated", "team_status", nil)
		ada.Call("ask", args{"to": "user", "body": "private-question", "timeout": 0.001})
		wait := ada.Park("safe_wait", nil)
		reach(map[string]float64{
			`calls_total{code="ok",tool="list_blackboard"}`:        2,
			`calls_total{code="not_found",tool="read_blackboard"}`: 1,
			`calls_total{code="not_found",tool="none"}`:            1,
			`call_seconds_count{tool="write_blackboard"}`:          1,
			`waits_total{reason="condition"}`:                      1,
			`waits_total{reason="steer"}`:                          1,
			`waits_total{reason="timeout"}`:                        1,
			`steer_delivered_seconds_count{source="user"}`:         1,

			"waits_parked": 1, "wake_seconds_count": 2, "bad_tokens_total": 1, "database_up": 1,
			"teams_open": 1, "members": 2, "members_offline": 0, "steers_unconsumed": 1, "questions_for_user": 1,
		})
		before := s.Metrics(t)
		for _, series := range []string{`commit_seconds_sum{lane="urgent"}`, `commit_seconds_sum{lane="routine"}`, "wake_seconds_sum", "oldest_steer_seconds", "database_bytes"} {
			require.Positive(t, before["teamboard_"+series], series)
		}

		wait.HangUp()
		// A reply acks. This one is rolled back, and must not count.
		team.Lead.Fail("not_found", "send_message", args{"reply_to": "m1", "to": "nobody-here", "body": "ok"})
		require.Zero(t, s.Metrics(t)[`teamboard_steer_consumed_seconds_count{source="user"}`])
		team.Lead.Call("ack_messages", args{"ids": []string{"m1", "m1"}})
		reach(map[string]float64{
			`steer_consumed_seconds_count{source="user"}`: 1, `waits_total{reason="hung_up"}`: 1,
			"waits_parked": 0, "steers_unconsumed": 0, "oldest_steer_seconds": 0,
		})
		require.GreaterOrEqual(t, s.Metrics(t)[`teamboard_steer_consumed_seconds_sum{source="user"}`], before["teamboard_oldest_steer_seconds"])

		viewer := team.User.Call("token_create", args{"kind": "viewer"})
		text := s.Caller(t, viewer.Str("token")).Request("GET", "/metrics", "").Body
		require.NotRegexp(t, `private|ada\b|schema|`+team.Name, text)
		problems, err := promlint.New(strings.NewReader(text)).Lint()
		require.NoError(t, err)
		require.Empty(t, problems)
		page := read(t, repository, "docs/operating/monitoring.md")
		for _, name := range regexp.MustCompile(`# TYPE teamboard_(\w+)`).FindAllStringSubmatch(text, -1) {
			require.True(t, strings.Contains(page, "`"+name[1]+"`"), "docs/operating/monitoring.md lacks %s", name[1])
		}
		team.User.Call("token_revoke", args{"id": viewer.Str("id")})
		require.Equal(t, 401, s.Caller(t, viewer.Str("token")).Request("GET", "/metrics", "").Status)
		require.Equal(t, 403, team.Lead.Request("GET", "/metrics", "").Status)
	})
}
