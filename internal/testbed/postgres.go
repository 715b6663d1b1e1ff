package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Cluster is a throwaway PostgreSQL on a loopback port. It asks for a password, and does not fsync.
type Cluster struct {
	// URL reaches its database "postgres" as the superuser.
	URL string

	programs, dir, port string
	log                 Output
	process             *process
}

// NewCluster starts a cluster for one test, which may stop and start it.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	cluster, err := newCluster(Need(t, "initdb"))
	require.NoError(t, err)
	t.Cleanup(cluster.remove)
	return cluster
}

// NewDatabase returns the URL of an empty database in this cluster.
func (c *Cluster) NewDatabase(t testing.TB) string {
	t.Helper()
	database, _ := createDatabase(t, c.URL)
	return database
}

// Stop shuts the cluster down, cutting every connection.
func (c *Cluster) Stop(t testing.TB) {
	t.Helper()
	require.NoError(t, c.process.end(syscall.SIGINT))
}

// Crash ends the cluster with no checkpoint, so that its next start must recover.
func (c *Cluster) Crash(t testing.TB) {
	t.Helper()
	require.NoError(t, c.process.end(syscall.SIGQUIT))
}

// Copy restarts the cluster and keeps a copy of it, like a standby that from now on falls behind.
// failOver crashes the cluster and starts that copy at its address.
func (c *Cluster) Copy(t testing.TB) (failOver func()) {
	t.Helper()
	data := filepath.Join(c.dir, "data")
	standby := filepath.Join(c.dir, "standby")
	c.Stop(t)
	out, err := exec.Command("cp", "-Rp", data, standby).CombinedOutput()
	require.NoError(t, err, string(out))
	c.Start(t)
	return func() {
		c.Crash(t)
		require.NoError(t, os.RemoveAll(data))
		require.NoError(t, os.Rename(standby, data))
		c.Start(t)
	}
}

// FillDisk makes every write to a file fail in the busiest sessions. The first that
// cannot write its log ends them all, so the caller must look for the effect. Restart the cluster afterwards.
func (c *Cluster) FillDisk(t testing.TB) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), c.URL)
	if err != nil {
		return
	}
	defer conn.Close(t.Context())
	rows, _ := conn.Query(t.Context(), `SELECT pid::text FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND pid <> pg_backend_pid() ORDER BY state_change DESC LIMIT 4`)
	busiest, _ := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, pid := range busiest {
		cmd := exec.Command(Need(t, "prlimit"), "--pid", pid, "--fsize=0:")
		require.NoError(t, unprivileged(cmd, c.dir))
		_ = cmd.Run() // The session may have ended.
	}
}

// Start brings a stopped cluster back on the same port.
func (c *Cluster) Start(t testing.TB) {
	t.Helper()
	require.NoError(t, c.start())
}

func newCluster(initdb string) (c *Cluster, err error) {
	// Not under t.TempDir: the cluster's user must be able to reach it.
	dir, err := os.MkdirTemp("", "teamboard-postgres-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			os.RemoveAll(dir)
		}
	}()
	password := rand.Text()
	if err := os.WriteFile(filepath.Join(dir, "password"), []byte(password), 0o644); err != nil {
		return nil, err
	}
	cmd := exec.Command(initdb, "--pgdata=data", "--username=postgres", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if err := unprivileged(cmd, dir); err != nil {
		return nil, err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, out)
	}
	c = &Cluster{programs: filepath.Dir(initdb), dir: dir}
	// Another process may take the port before PostgreSQL does.
	for range 3 {
		c.port, err = freePort()
		if err != nil {
			return nil, err
		}
		c.URL = "postgres://postgres:" + password + "@127.0.0.1:" + c.port + "/postgres?sslmode=disable"
		err = c.start()
		if err == nil {
			return c, nil
		}
	}
	return nil, err
}

func (c *Cluster) start() error {
	cmd := exec.Command(filepath.Join(c.programs, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", c.port,
		"--unix_socket_directories=", "--fsync=off", "--full_page_writes=off", "--max_connections=400",
		"--shared_buffers=64MB", "--dynamic_shared_memory_type=mmap")
	cmd.Stdout, cmd.Stderr = &c.log, &c.log
	err := unprivileged(cmd, c.dir)
	if err != nil {
		return err
	}
	c.process, err = startProcess(cmd)
	if err != nil {
		return err
	}
	poll(func() bool {
		err = execSQL(c.URL, "SELECT 1")
		return err == nil || !c.process.running()
	})
	if err != nil {
		return errors.Join(fmt.Errorf("PostgreSQL did not start: %w\n%s", err, &c.log), c.process.end(syscall.SIGQUIT))
	}
	return nil
}

func (c *Cluster) remove() {
	_ = c.process.end(syscall.SIGQUIT) // Its data is about to go, so how it ends does not matter.
	os.RemoveAll(c.dir)
}

var sharedCluster = sync.OnceValues(func() (*Cluster, error) {
	initdb, _ := find("initdb")
	cluster, err := newCluster(initdb)
	if err == nil {
		AtExit(cluster.remove)
	}
	return cluster, err
})

// NewDatabase returns the URL of an empty database in the PostgreSQL that this run shares.
func NewDatabase(t testing.TB) string {
	t.Helper()
	needMain(t)
	if admin := os.Getenv("TEAMBOARD_TEST_POSTGRES"); admin != "" {
		database, name := createDatabase(t, admin)
		AtExit(func() {
			if err := execSQL(admin, "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
				fmt.Fprintln(os.Stderr, "testbed:", err)
			}
		})
		return database
	}
	Need(t, "initdb")
	cluster, err := sharedCluster()
	require.NoError(t, err)
	return cluster.NewDatabase(t)
}

func createDatabase(t testing.TB, admin string) (database, name string) {
	t.Helper()
	name = "teamboard_test_" + strings.ToLower(rand.Text())
	require.NoError(t, execSQL(admin, "CREATE DATABASE "+name))
	address, err := url.Parse(admin)
	require.NoError(t, err)
	address.Path = "/" + name
	return address.String(), name
}

func execSQL(database, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
