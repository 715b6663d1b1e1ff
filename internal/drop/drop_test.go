package drop

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/quota"
	"github.com/teamboard/teamboard/team"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestWatchReturnsBeforeABacklogIsTakenAndStopWaitsForTheBatch(t *testing.T) {
	const files = 3 * batchesAtStart * filesPerBatch
	store, err := db.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	defer store.Close()
	founding, err := team.Found(team.Token{Kind: wire.KindOperator}, wire.TeamCreateArgs{Name: "apollo"})
	require.NoError(t, err)
	require.NoError(t, store.Write(t.Context(), db.NoTeam, func(tx *db.Tx) error {
		_, err := founding.Create(tx)
		return err
	}))
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, "apollo", "lead"), 0o700))
	for i := range files {
		path := filepath.Join(root, "apollo", "lead", fmt.Sprint(i))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
	}

	// The first batch after those at the start is held just after its commit.
	held := make(chan struct{})
	release := make(chan struct{})
	batches := 0
	changed := func(int64) {
		batches++
		if batches == batchesAtStart+1 {
			close(held)
			<-release
		}
	}
	require.NoError(t, store.Follow(db.Events{Changed: changed, Connected: func() {}, Swept: func([]int64) {}}))
	stop, err := Watch(root, store, team.NewPresence(store), quota.New(store, 0))
	require.NoError(t, err)
	<-held

	stopped, markStopped := context.WithCancel(t.Context())
	go func() {
		stop()
		markStopped()
	}()
	require.Never(t, func() bool { return stopped.Err() != nil }, 100*time.Millisecond, 10*time.Millisecond)
	close(release)
	<-stopped.Done()
}
