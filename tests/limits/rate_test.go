//go:build linux

package limits

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestRateLimitStopsWritesButNotSteersAcksOrWaits(t *testing.T) {
	t.Parallel()
	// One write, and then none for as long as the test can last.
	s := testbed.StartWith(t, testbed.Config{Env: []string{"TEAMBOARD_RATE_LIMIT=0.001"}})
	team := s.NewTeam(t, "ada", "bob")
	ada, write := team.Member("ada"), args{"key": "k", "value": "v"}
	claim := ada.Park("task_claim", args{"watch": true})

	refused := ada.Go("write_blackboard", write).Response()
	require.Equal(t, 429, refused.Status)
	require.Equal(t, "too_many", refused.Code())
	seconds, err := strconv.Atoi(refused.Header.Get("Retry-After"))
	require.NoError(t, err)
	require.InDelta(t, 900, seconds, 100)
	require.Equal(t, seconds, refused.JSON().Int("error.retry_after"))
	ada.Fail("too_many", "send_message", args{"to": "bob", "body": "hi"})
	require.Equal(t, "too_many", ada.Request("PUT", "/v1/teams/"+team.Name+"/blackboard/k?observe=true", "v").Code())
	require.Empty(t, ada.Call("list_blackboard", nil).List("keys"))

	team.Lead.Call("task_create_batch", args{"tasks": []args{{"subject": "work"}}})
	require.Equal(t, "condition", claim.Result().Str("reason"))
	team.Lead.Fail("too_many", "write_blackboard", write)
	team.Member("bob").Call("write_blackboard", write)

	for _, sender := range []testbed.Caller{team.Lead, team.User, team.Lead, team.User} {
		wait := ada.Park("safe_wait", nil)
		id := sender.Call("send_message", args{"to": "ada", "mode": "steer", "body": "stop"}).Str("id")
		require.Equal(t, "steer", wait.Result().Str("reason"))
		require.Equal(t, id, ada.Fail("too_many", "write_blackboard", write).Str("steers.0.id"), "a loop that only writes hears it too")
		if sender.Name == "lead" {
			ada.Call("ack_messages", args{"ids": id})
		} else {
			ada.Fail("too_many", "write_blackboard", args{"key": "k", "value": "v", "ack": id})
		}
		require.Equal(t, "consumed", sender.Call("message_get", args{"id": id}).Str("recipients.0.state"))
	}
}

func TestRateLimitLiftsAfterRetryAfter(t *testing.T) {
	t.Parallel()
	ada := testbed.StartWith(t, testbed.Config{Args: []string{"--rate-limit", "1"}}).NewTeam(t, "ada").Member("ada")
	write := args{"key": "k", "value": "v"}
	var refused testbed.Response
	testbed.Until(t, "a write is refused", func() bool {
		refused = ada.Go("write_blackboard", write).Response()
		return refused.Status != 200
	})
	ada.Call("safe_wait", args{"timeout": refused.Header.Get("Retry-After")})
	require.Greater(t, ada.Call("write_blackboard", write).Int("version"), 5, "five seconds' worth may come at once")
}

// With no rate limit, and loops that never let the writer's queue run empty.
func TestRunawayWriterCannotStarveASteer(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Start(t, engine).NewTeam(t, "runaway", "ada")
		runaway, ada := team.Member("runaway"), team.Member("ada")
		flooding, stop := context.WithCancel(t.Context())
		var loops sync.WaitGroup
		defer loops.Wait()
		defer stop()
		var written atomic.Int64
		var heard atomic.Bool
		const writers = 32
		for i := range writers {
			loops.Go(func() {
				for flooding.Err() == nil {
					tool, arguments := "write_blackboard", args{"key": strconv.Itoa(i), "value": strings.Repeat("x", kib)}
					if i%4 == 0 { // these share the lane of steers
						tool, arguments = "set_status", args{"status": "busy", "note": strconv.FormatInt(written.Load(), 10)}
					}
					response, _ := runaway.Try(flooding, tool, arguments)
					if response.Status == 200 {
						written.Add(1)
					} else if response.Code() == "steer_pending" {
						heard.Store(true)
					}
				}
			})
		}
		testbed.Until(t, "the loops run", func() bool { return written.Load() > 2*writers })
		for _, sender := range []testbed.Caller{team.User, team.Lead} {
			wait := ada.Park("safe_wait", nil)
			id := sender.Call("send_message", args{"to": "ada", "mode": "steer", "body": "look"}).Str("id")
			require.Equal(t, id, wait.Result().Str("steers.0.id"))
			ada.Call("ack_messages", args{"ids": id})
		}
		team.User.Call("send_message", args{"to": "runaway", "hold": true, "body": "stop"})
		testbed.Until(t, "the hold stops the writes", heard.Load)
	})
}
