//go:build unix

package interrupt

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/safewait"
)

func steersOf(member testbed.Caller) safewait.Source {
	return (&client.Client{URL: member.Server.URL, Token: member.Token}).Steers()
}

func untilStopped(ctx context.Context) (any, error) {
	select {
	case <-ctx.Done():
	case <-time.After(testbed.Patience):
	}
	return nil, ctx.Err()
}

func TestAGoAgentsToolIsInterrupted(t *testing.T) {
	t.Parallel()
	team, ada := newTeam(t)
	var id string
	guard := &safewait.Guard{Steers: steersOf(ada)}
	_, err := safewait.Run(t.Context(), guard, "build", func(ctx context.Context) (any, error) {
		id = steer(team.Lead, "ada", "wrong branch")
		return untilStopped(ctx)
	})
	var stopped *safewait.InterruptedError
	require.ErrorAs(t, err, &stopped)
	require.Equal(t, []string{id, "lead", "wrong branch"}, []string{stopped.Steers[0].ID, stopped.Steers[0].From, stopped.Steers[0].Content})
	require.Equal(t, "delivered", stateOf(team, id))
}

func TestAGoAgentsWait(t *testing.T) {
	t.Parallel()
	team, ada := newTeam(t)
	steers := steersOf(ada)
	wait := func(then func()) safewait.Result[any] {
		ended := make(chan safewait.Result[any])
		go func() {
			result, _ := safewait.Wait[any](t.Context(), testbed.Patience, steers)
			ended <- result
		}()
		ada.AwaitPresence("waiting")
		then()
		return <-ended
	}

	result := wait(func() {
		team.Lead.Call("send_message", testbed.Args{"to": "ada", "body": "a followup"})
		team.Lead.Call("ask", testbed.Args{"to": "ada", "body": "how far?", "timeout": 0.001})
	})
	require.Equal(t, safewait.ReasonSteer, result.Reason)
	require.Len(t, result.Steers, 1)
	require.Equal(t, "how far?", result.Steers[0].Content)
	require.Equal(t, "delivered", stateOf(team, result.Steers[0].ID))

	require.Equal(t, safewait.ReasonClosed, wait(func() { team.Lead.Call("team_delete", nil) }).Reason)
}

// The wait delivers the steer, and may do so before the tool's watch has looked.
func TestOneSteerEndsBothAWaitAndEveryTool(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	team := server.NewTeam(t, "ada")
	ada := team.Member("ada")
	const tools = 40
	wait := ada.Park("safe_wait", nil)
	ended := make(chan error, tools)
	for range tools {
		go func() {
			_, err := safewait.Run(t.Context(), &safewait.Guard{Steers: steersOf(ada), Grace: -1}, "build", untilStopped)
			ended <- err
		}()
	}
	testbed.Until(t, "every watch to park", func() bool {
		parked, err := server.SQL(t, "SELECT count(*) FROM waits WHERE kind = 'tool';")
		return err == nil && strings.TrimSpace(parked) == strconv.Itoa(tools)
	})
	steer(team.Lead, "ada", "stop")
	require.Equal(t, "steer", wait.Result().Str("reason"))
	for range tools {
		require.ErrorIs(t, <-ended, safewait.ErrInterrupted)
	}
}

func TestAReportDoesNotRepeatAWithdrawnSteer(t *testing.T) {
	t.Parallel()
	team, ada := newTeam(t)
	guard := &safewait.Guard{Steers: steersOf(ada), Grace: -1}
	for _, withdraw := range []func(id string){
		func(id string) {
			team.Lead.Call("send_message", testbed.Args{"to": "ada", "body": "never mind", "replaces": id})
		},
		func(id string) {
			ada.Call("team_status", nil)
			ada.Call("ack_messages", testbed.Args{"ids": id})
		},
	} {
		id := steer(team.Lead, "ada", "delete the branch")
		_, err := safewait.Run(t.Context(), guard, "build", func(ctx context.Context) (any, error) {
			defer withdraw(id)
			return untilStopped(ctx)
		})
		require.ErrorContains(t, err, id+" has since been acked or replaced")
		require.NotContains(t, err.Error(), "delete the branch")
	}
}
