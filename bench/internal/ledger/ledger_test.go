package ledger

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWriteIsTimedToItsLastReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(2)
		l.Sending("a")
		time.AfterFunc(time.Millisecond, func() { l.Saw(1, "a") })
		time.AfterFunc(5*time.Millisecond, func() { l.Saw(0, "a") })

		delays, err := l.Settle(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []time.Duration{5 * time.Millisecond}, delays)

		delays, err = l.Settle(t.Context())
		require.NoError(t, err)
		assert.Empty(t, delays, "a delay is handed out once")
	})
}

func TestAWrongRunFails(t *testing.T) {
	for want, misbehave := range map[string]func(*Ledger){
		`1 of 2 readers lack "b"`:        func(l *Ledger) { l.Sending("b"); l.Saw(0, "b") },
		`reader 1 saw "a" twice`:         func(l *Ledger) { l.Saw(1, "a") },
		`saw "z", which was not written`: func(l *Ledger) { l.Saw(0, "z") },
		`"a" was written twice`:          func(l *Ledger) { l.Sending("a") },
		"connection reset":               func(l *Ledger) { l.Sending("b"); l.Fail(errors.New("connection reset")) },
	} {
		t.Run(want, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := New(2)
				l.Sending("a")
				l.Saw(0, "a")
				l.Saw(1, "a")
				misbehave(l)

				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				_, err := l.Settle(ctx)
				assert.ErrorContains(t, err, want)
			})
		})
	}
}
