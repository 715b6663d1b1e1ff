package db

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadStopsWhenItsCallerHasGone(t *testing.T) {
	d := openForTest(t)
	ctx, cancel := context.WithCancel(t.Context())
	rows := 0
	err := d.Read(ctx, func(tx *Tx) error {
		const endless = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n`
		for range Each(tx, func(Row) bool { return true }, endless) {
			rows++
			cancel()
		}
		return nil
	})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, 1, rows)
}

func TestOneTeamCannotTakeEveryReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openForTest(t)
		released := make(chan struct{})
		for range 2 * mostReaders {
			go func() {
				assert.NoError(t, d.Read(ForTeam(t.Context(), 1), func(*Tx) error {
					<-released
					return nil
				}))
			}()
		}
		synctest.Wait()
		assert.NoError(t, d.Read(ForTeam(t.Context(), 2), func(*Tx) error { return nil }))
		close(released)
		synctest.Wait()
		require.Empty(t, d.readTurns.running.values)
	})
}
