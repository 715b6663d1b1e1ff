package safewait_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/safewait"
)

// Every test here runs in a synctest bubble: times are exact, and a goroutine
// that is left behind fails the test.

// takes is a condition or tool that succeeds after d, and heeds its context.
func takes(d time.Duration, value string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		select {
		case <-time.After(d):
			return value, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func sendAfter(d time.Duration, inbox *safewait.Inbox, m safewait.Message) {
	time.AfterFunc(d, func() { inbox.Send(m) })
}

// remote is an inbox whose answers take time, or fail.
type remote struct {
	safewait.Inbox
	delay               time.Duration
	peekErr, receiptErr error
}

func (r *remote) Peek(ctx context.Context, q safewait.Query) ([]safewait.Message, error) {
	if _, err := takes(r.delay, "")(ctx); err != nil {
		return nil, err
	}
	if r.peekErr != nil {
		return nil, r.peekErr
	}
	return r.Inbox.Peek(ctx, q)
}

func (r *remote) Delivered(ctx context.Context, ids ...string) error {
	if r.receiptErr != nil {
		return r.receiptErr
	}
	return r.Inbox.Delivered(ctx, ids...)
}

func TestWaitEndings(t *testing.T) {
	for name, tc := range map[string]struct {
		mode      safewait.Mode
		condition time.Duration
		reason    safewait.Reason
		after     time.Duration
		value     string
		queued    int
	}{
		"a steer":                 {safewait.ModeSteer, time.Hour, safewait.ReasonSteer, time.Second, "", 0},
		"a question":              {safewait.ModeQuestion, time.Hour, safewait.ReasonSteer, time.Second, "", 0},
		"a followup, a condition": {safewait.ModeFollowup, 2 * time.Second, safewait.ReasonCondition, 2 * time.Second, "met", 1},
		"a followup, the timeout": {safewait.ModeFollowup, time.Hour, safewait.ReasonTimeout, time.Minute, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var inbox safewait.Inbox
				sendAfter(time.Second, &inbox, safewait.Message{Mode: tc.mode, Content: "hello"})
				start := time.Now()
				result, err := safewait.Wait(t.Context(), time.Minute, &inbox, takes(2*time.Hour, "late"), takes(tc.condition, "met"))
				require.NoError(t, err)
				require.Equal(t, tc.reason, result.Reason)
				require.Equal(t, tc.after, time.Since(start))
				require.Equal(t, tc.value, result.Value)
				require.Len(t, result.Steers, 1-tc.queued)
				require.Len(t, inbox.Take(), tc.queued)
			})
		})
	}
}

func TestWaitWithoutSourceOrTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, err := safewait.Wait(t.Context(), 0, nil, takes(48*time.Hour, "slow"), takes(24*time.Hour, "fast"))
		require.NoError(t, err)
		require.Equal(t, safewait.Result[string]{Reason: safewait.ReasonCondition, Value: "fast", Met: map[int]string{1: "fast"}}, result)
	})
}

func TestWaitRanksASteerOverAConditionOverANotice(t *testing.T) {
	for source, reason := range map[string]safewait.Reason{
		safewait.SourceLead:    safewait.ReasonSteer,
		safewait.SourceSettled: safewait.ReasonCondition,
	} {
		synctest.Test(t, func(t *testing.T) {
			slow := &remote{delay: 20 * time.Millisecond}
			slow.Send(safewait.Message{Source: source, Content: "hello"})
			result, err := safewait.Wait(t.Context(), time.Minute, slow, takes(0, "met"))
			require.NoError(t, err)
			require.Equal(t, reason, result.Reason)
			require.Equal(t, "met", result.Value, "the value is kept whatever the reason")
			require.Equal(t, "hello", result.Steers[0].Content)
		})
	}
}

func TestWaitIsNotHeldByASourceThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		result, err := safewait.Wait(t.Context(), time.Minute, &remote{delay: time.Hour}, takes(0, "met"))
		require.NoError(t, err)
		require.Equal(t, safewait.ReasonCondition, result.Reason)
		require.Equal(t, time.Second, time.Since(start))
	})
}

func TestWaitLosesNoValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 100 {
			a, b := make(chan int, 1), make(chan int, 1)
			a <- 1
			b <- 2
			result, err := safewait.Wait(t.Context(), time.Minute, nil, safewait.Receive(a), safewait.Receive(b))
			require.NoError(t, err)
			require.Equal(t, 2, len(result.Met)+len(a)+len(b))
		}
	})
}

func TestASteerEndsEveryWaitOfItsSessionOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ada, bob safewait.Inbox
		sendAfter(time.Second, &ada, safewait.Message{})
		reasons := make(chan safewait.Reason)
		for _, inbox := range []*safewait.Inbox{&ada, &ada, &bob} {
			go func() {
				result, _ := safewait.Wait[any](t.Context(), time.Minute, inbox)
				reasons <- result.Reason
			}()
		}
		require.Equal(t, []safewait.Reason{"steer", "steer", "timeout"}, []safewait.Reason{<-reasons, <-reasons, <-reasons})
	})
}

func TestWaitFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := errors.New("broken")
		var inbox safewait.Inbox
		_, err := safewait.Wait(t.Context(), time.Minute, &inbox, takes(time.Hour, ""), func(context.Context) (string, error) { return "", broken })
		require.ErrorIs(t, err, broken)

		_, err = safewait.Wait(t.Context(), time.Minute, &remote{peekErr: broken}, takes(time.Hour, ""))
		require.ErrorIs(t, err, broken)

		result, err := safewait.Wait(t.Context(), time.Minute, &remote{peekErr: safewait.ErrClosed}, takes(time.Hour, ""))
		require.NoError(t, err)
		require.Equal(t, safewait.ReasonClosed, result.Reason)

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		inbox.Send(safewait.Message{})
		result, err = safewait.Wait(ctx, time.Minute, &inbox, takes(time.Hour, ""))
		require.ErrorIs(t, err, context.Canceled)
		require.Empty(t, result.Steers)
		require.Len(t, inbox.Take(), 1, "a wait that fails delivers nothing")
	})
}
