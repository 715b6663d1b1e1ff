package testbed

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// NewPgBouncer pools a database in transaction mode until the test ends, and returns the URL that leads through it.
func NewPgBouncer(t testing.TB, database string) string {
	t.Helper()
	program := Need(t, "pgbouncer")
	address, err := url.Parse(database)
	require.NoError(t, err)
	port, err := freePort()
	require.NoError(t, err)
	dir, err := os.MkdirTemp("", "teamboard-pgbouncer-") // Its user must be able to reach it.
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	password, _ := address.User.Password()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "users"), fmt.Appendf(nil, "%q %q\n", address.User.Username(), password), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), fmt.Appendf(nil, `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
`, address.Hostname(), cmp.Or(address.Port(), "5432"), port), 0o644))

	cmd := exec.Command(program, "pgbouncer.ini")
	require.NoError(t, unprivileged(cmd, dir))
	process, err := startProcess(cmd)
	require.NoError(t, err)
	t.Cleanup(func() { _ = process.end(os.Kill) })
	address.Host = "127.0.0.1:" + port
	Until(t, "PgBouncer answers", func() bool { return execSQL(address.String(), "SELECT 1") == nil })
	return address.String()
}
