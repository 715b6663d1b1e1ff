package system

import (
	"context"
	"net"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/teamboard/teamboard/bench/internal/proc"
)

// startCluster starts a new PostgreSQL and returns its URL. Its defaults sync
// each commit.
func startCluster(ctx context.Context, b *base) (string, error) {
	program, err := b.opts.Programs.postgres()
	if err != nil {
		return "", err
	}
	data := filepath.Join(b.dir, "cluster")
	initdb := proc.Command(ctx, filepath.Join(filepath.Dir(program), "initdb"),
		"--pgdata", data, "--username", "bench", "--auth", "trust", "--encoding", "UTF8", "--no-locale", "--no-sync")
	if err := proc.DropRoot(initdb, b.dir); err != nil {
		return "", err
	}
	if err := proc.Run(initdb); err != nil {
		return "", err
	}
	address, err := proc.FreeAddress()
	if err != nil {
		return "", err
	}
	host, port, _ := net.SplitHostPort(address)
	cmd := daemon(program, "-D", data, "-h", host, "-p", port, "-k", "", "-c", "max_connections=1200")
	if err := proc.DropRoot(cmd, b.dir); err != nil {
		return "", err
	}
	url := "postgres://bench@" + address + "/postgres?sslmode=disable"
	return url, b.launch(ctx, cmd, func(ctx context.Context) error {
		conn, err := pgx.Connect(ctx, url)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
}

// notify is one table, and a NOTIFY with each write. A connection is a process
// here, so writers share a pool, as they would in any real program.
type notify struct {
	*base
	url  string
	pool *pgxpool.Pool
}

func startPostgres(ctx context.Context, b *base) (System, error) {
	url, err := startCluster(ctx, b)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.New(ctx, url+"&pool_max_conns=65")
	if err != nil {
		return nil, err
	}
	b.onStop(pool.Close)
	_, err = pool.Exec(ctx, `CREATE TABLE kv (space text, key text, value text, PRIMARY KEY (space, key))`)
	return &notify{b, url, pool}, err
}

func (n *notify) Space(_ context.Context, name string, _ int) (Space, error) {
	return &notifySpace{db: n, name: name}, nil
}

type notifySpace struct {
	streamed
	db   *notify
	name string
}

func (s *notifySpace) Writer(context.Context, int) (Writer, error) { return s, nil }

func (s *notifySpace) Put(ctx context.Context, key, value string) error {
	_, err := s.db.pool.Exec(ctx, `
		WITH written AS (
			INSERT INTO kv VALUES ($1, $2, $3) ON CONFLICT (space, key) DO UPDATE SET value = $3
		) SELECT pg_notify($1, $3)`, s.name, key, value)
	return err
}

func (s *notifySpace) Watcher(ctx context.Context, _ int) (Watcher, error) {
	conn, err := pgx.Connect(ctx, s.db.url)
	if err != nil {
		return nil, err
	}
	socket := conn.PgConn().Conn() // unlike conn, safe to close during a wait
	s.db.onStop(func() { _ = socket.Close() })
	_, err = conn.Exec(ctx, "LISTEN "+pgx.Identifier{s.name}.Sanitize())
	return func(ctx context.Context) ([]string, error) {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return nil, err
		}
		return []string{notification.Payload}, nil
	}, err
}

func (s *notifySpace) Values(ctx context.Context) ([]string, error) {
	rows, err := s.db.pool.Query(ctx, `SELECT value FROM kv WHERE space = $1`, s.name)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
