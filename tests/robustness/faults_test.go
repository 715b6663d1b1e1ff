//go:build unix

package robustness

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// fault breaks something and mends it.
type fault struct {
	name   string
	inject func(*testing.T, *rig, *node)
}

func faultsOf(engine testbed.Engine) []fault {
	faults := []fault{
		{"kill -9", kill},
		{"SIGTERM", terminate},
		{"a hung server", hang},
		{"dropped clients", func(_ *testing.T, _ *rig, n *node) { n.clients.Cut() }},
		{"lost answers", func(_ *testing.T, r *rig, n *node) { r.loseAnswers(n.clients) }},
		{"a foreign lock", holdTheLock},
		{"used-up descriptors", useUpDescriptors},
	}
	if engine == testbed.SQLite {
		return append(faults,
			fault{"a full disk", fillSQLiteDisk},
			fault{"files that are gone", func(t *testing.T, r *rig, n *node) { takeFilesAway(t, r, n, false) }},
			fault{"replaced files", func(t *testing.T, r *rig, n *node) { takeFilesAway(t, r, n, true) }})
	}
	return append(faults,
		fault{"a dropped database", func(_ *testing.T, _ *rig, n *node) { n.database.Cut() }},
		fault{"lost answers of the database", func(_ *testing.T, r *rig, n *node) { r.loseAnswers(n.database) }},
		fault{"a PostgreSQL restart", restartPostgres},
		fault{"a PostgreSQL crash", crashPostgres},
		fault{"a failover that loses writes", failOverToAnOldCopy},
		fault{"a full disk", fillPostgresDisk})
}

func kill(t *testing.T, r *rig, n *node) {
	n.Kill(t)
	r.linger()
	n.Restart(t)
}

func terminate(t *testing.T, _ *rig, n *node) {
	require.Zero(t, n.Stop(t))
	n.Restart(t)
}

func hang(t *testing.T, r *rig, n *node) {
	require.NoError(t, n.Process().Signal(syscall.SIGSTOP))
	r.linger()
	if r.postgres != nil && r.drawsOut("hang") {
		testbed.Until(t, "PostgreSQL takes the node's locks away", func() bool {
			const countListeners = `SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE '%listener'`
			var listeners int
			return r.foreign.QueryRow(countListeners).Scan(&listeners) == nil && listeners < len(r.nodes)
		})
	}
	if r.postgres == nil && r.drawsOut("hang") {
		time.Sleep(2 * time.Second) // It takes this for a sleep, and makes up for it.
	}
	require.NoError(t, n.Process().Signal(syscall.SIGCONT))
}

func (r *rig) loseAnswers(proxy *testbed.Proxy) {
	proxy.Mute()
	r.linger()
	proxy.Cut()
}

// holdTheLock has another program keep a transaction open.
func holdTheLock(t *testing.T, r *rig, _ *node) {
	var tx *sql.Tx
	testbed.Until(t, "the other program has the lock", func() bool {
		var err error
		tx, err = r.foreign.Begin() // On SQLite this takes the lock.
		if err != nil || r.postgres == nil {
			return err == nil
		}
		_, err = tx.Exec(`SELECT FROM teams FOR NO KEY UPDATE`)
		if err != nil {
			_ = tx.Rollback()
		}
		return err == nil
	})
	r.linger()
	if r.drawsOut("lock") {
		r.untilACallFails(t, nil)
	}
	require.NoError(t, tx.Rollback())
}

// useUpDescriptors also cuts the connections, so that the server needs new ones.
func useUpDescriptors(t *testing.T, r *rig, n *node) {
	restore := n.UseUpDescriptors(t)
	r.linger()
	if n.database != nil {
		n.database.Cut()
		r.linger()
	}
	n.clients.Cut()
	r.linger()
	restore()
}

// fillSQLiteDisk limits the size of the server's files to less than the WAL has, so that a commit may be cut off midway.
func fillSQLiteDisk(t *testing.T, r *rig, n *node) {
	wal, err := os.Stat(filepath.Join(n.DataDir, "teamboard.db-wal"))
	require.NoError(t, err)
	r.untilACallFails(t, func() { n.Limit(t, fmt.Sprintf("--fsize=%d:", r.random.Int64N(wal.Size()/2+1))) })
	n.Limit(t, "--fsize=unlimited:")
}

// takeFilesAway moves the data folder away, and may put one with other files in its place.
func takeFilesAway(t *testing.T, r *rig, n *node, replace bool) {
	// A program that opened the files in the middle of this would mix the two folders, which no server can prevent.
	r.foreignTurn.Lock()
	defer r.foreignTurn.Unlock()
	away := n.DataDir + ".away"
	require.NoError(t, os.Rename(n.DataDir, away))
	if replace {
		require.NoError(t, os.Mkdir(n.DataDir, 0o700))
		for _, name := range []string{"teamboard.db", "teamboard.db-wal", "teamboard.db-shm"} {
			require.NoError(t, os.WriteFile(filepath.Join(n.DataDir, name), nil, 0o600))
		}
	}
	r.untilACallFails(t, nil)
	require.NoError(t, os.RemoveAll(n.DataDir))
	require.NoError(t, os.Rename(away, n.DataDir))
}

func restartPostgres(t *testing.T, r *rig, _ *node) {
	r.postgres.Stop(t)
	r.postgres.Start(t)
}

func crashPostgres(t *testing.T, r *rig, _ *node) {
	r.postgres.Crash(t)
	r.postgres.Start(t)
}

// failOverToAnOldCopy takes back writes that the nodes have seen, so the team's log goes backwards under them.
// The clients hear no answer meanwhile: all that they were told is in the copy, and the checkers stay exact.
func failOverToAnOldCopy(t *testing.T, r *rig, n *node) {
	r.foreignTurn.Lock()
	defer r.foreignTurn.Unlock()
	for _, each := range r.nodes {
		each.clients.MuteUntilCut()
	}
	failOver := r.postgres.Copy(t)
	user := r.team.User.On(n.Server)
	for range 20 + r.random.IntN(20) {
		require.Empty(t, answerOf(t, user, "write_blackboard", args{"key": "lost", "value": "lost"}).Str("error.code"))
	}
	lost := answerOf(t, user, "list_blackboard", nil).Str("cursor")
	r.linger()

	failOver()
	for _, each := range r.nodes {
		each.clients.Cut()
	}
	for _, each := range r.nodes {
		user := user.On(each.Server)
		require.Equal(t, "not_found", answerOf(t, user, "read_blackboard", args{"key": "lost"}).Str("error.code"))
		require.Equal(t, "cursor_invalid", answerOf(t, user, "list_blackboard", args{"since": lost}).Str("error.code"))
	}
}

// answerOf calls until the node has its database again.
func answerOf(t *testing.T, caller testbed.Caller, tool string, given args) (answer obj) {
	testbed.Until(t, tool+" is answered", func() bool {
		response, err := caller.Try(t.Context(), tool, given)
		answer = response.JSON()
		return err == nil && response.Status != http.StatusServiceUnavailable
	})
	return answer
}

func fillPostgresDisk(t *testing.T, r *rig, n *node) {
	r.untilACallFails(t, func() { r.postgres.FillDisk(t) })
	crashPostgres(t, r, n)
}
