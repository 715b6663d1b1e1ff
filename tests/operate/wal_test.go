package operate

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// SQLite by itself starts its WAL over only at a moment when nobody reads, and a busy server has none.
func TestWALStopsGrowingThoughSomeoneIsAlwaysReading(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	lead := s.NewTeam(t).Lead
	readers, err := sql.Open("sqlite3", "file:"+databaseOf(s)+"?mode=ro")
	require.NoError(t, err)
	defer readers.Close()
	read := func() *sql.Tx {
		tx, err := readers.Begin()
		if assert.NoError(t, err) {
			assert.NoError(t, tx.QueryRow("SELECT count(*) FROM teams").Scan(new(int)))
		}
		return tx
	}
	walSize := func() int64 {
		info, err := os.Stat(databaseOf(s) + "-wal")
		require.NoError(t, err)
		return info.Size()
	}

	// One long read, as a backup is, makes it grow and holds up no writer.
	const limit = 32 << 20
	reading := read()
	for i := 0; walSize() <= limit; i++ {
		put(lead, "big", strings.Repeat(fmt.Sprintf("%4d", i), 1<<18))
	}
	var over atomic.Bool
	var relay sync.WaitGroup
	defer relay.Wait()
	defer over.Store(true)
	relay.Go(func() {
		for !over.Load() {
			next := read()
			assert.NoError(t, reading.Rollback())
			reading = next
			time.Sleep(2 * time.Millisecond)
		}
		assert.NoError(t, reading.Rollback())
	})
	stop := writeSteadily(t, lead, 4)
	defer stop()
	testbed.Until(t, "the WAL has started over", func() bool { return walSize() < limit })
}
