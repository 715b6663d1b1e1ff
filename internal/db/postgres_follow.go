package db

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	// sweepEvery bounds how long a server that died between commit and notify goes unnoticed.
	sweepEvery     = 5 * time.Second
	reconnectAfter = 200 * time.Millisecond
	// hungAfter is how long a server may go without a sweep before PostgreSQL ends its listening session.
	hungAfter = sweepEvery + 3*time.Second
)

// selectNodes lists the servers that run. Each holds a lock in the session that it listens on.
var selectNodes = fmt.Sprintf(`SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND classid = %d
	AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) ORDER BY 1`, lockNode)

func (p *postgres) follow(ctx context.Context) error {
	outside := &outsideWriters{postgres: p, ctx: ctx, again: map[int64]bool{}}
	conn, err := p.listen(ctx, outside)
	if err != nil {
		return fmt.Errorf("cannot LISTEN on PostgreSQL: %w", err)
	}
	p.db.running.Go(func() { p.keepNotifying(ctx) })
	p.db.running.Go(func() { p.keepListening(ctx, conn, outside) })
	return nil
}

func (p *postgres) keepListening(ctx context.Context, conn *pgx.Conn, outside *outsideWriters) {
	for {
		err := p.relay(ctx, conn, outside)
		_ = conn.Close(ctx)
		if ctx.Err() != nil {
			return
		}
		slog.Warn("lost the connection that listens to PostgreSQL", "error", err)
		for err != nil {
			p.db.events.Disconnected()
			sleep.For(ctx, reconnectAfter)
			if ctx.Err() != nil {
				return
			}
			conn, err = p.listen(ctx, outside)
		}
		slog.Info("listening to PostgreSQL again")
	}
}

// listen opens the connection that notifications come on. The lock that it
// holds ends with it, which is how the others know that this server runs.
func (p *postgres) listen(ctx context.Context, outside *outsideWriters) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, transactionPatience)
	defer cancel()
	config := p.direct.Copy()
	config.RuntimeParams["application_name"] += " listener"
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	// The system keeps the connection of a server that hangs, so PostgreSQL must end it. The second
	// timeout is for a session that is not idle, but stuck in sending to a server that does not read.
	_, err = conn.Exec(ctx, fmt.Sprintf(`SET idle_session_timeout = %[1]d; SET tcp_user_timeout = %[1]d;
		LISTEN %s; SELECT pg_advisory_lock_shared(%d, %d)`, hungAfter.Milliseconds(), channel, lockNode, p.db.Node))
	var teams []int64
	if err == nil {
		teams, err = selectInts(ctx, conn, `SELECT team_id FROM outside`)
	}
	if err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	// If the last listener died in silence, so did the idle connections, and each would cost a call its patience.
	p.pool.SetMaxIdleConns(0)
	p.pool.SetMaxIdleConns(p.poolSize)
	p.db.generation.Add(1)
	p.db.events.Connected()
	p.db.events.Missed()
	for _, team := range teams {
		outside.add(team)
	}
	return conn, nil
}

// relay passes on notifications until the connection fails. The sweep's query
// also finds a connection that has died silently, and keeps PostgreSQL from ending it.
func (p *postgres) relay(ctx context.Context, conn *pgx.Conn, outside *outsideWriters) error {
	for {
		if err := p.relayUntilSweep(ctx, conn, outside); err != nil {
			return err
		}
		if err := p.sweep(ctx, conn); err != nil {
			return err
		}
	}
}

func (p *postgres) relayUntilSweep(ctx context.Context, conn *pgx.Conn, outside *outsideWriters) error {
	period, cancel := context.WithTimeout(ctx, sweepEvery)
	defer cancel()
	for period.Err() == nil {
		note, err := conn.WaitForNotification(period)
		if err == nil {
			p.hear(note.Payload, outside)
		} else if period.Err() == nil {
			return err
		}
	}
	return nil
}

func (p *postgres) sweep(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, transactionPatience)
	defer cancel()
	nodes, err := selectInts(ctx, conn, selectNodes)
	if err != nil {
		return err
	}
	p.db.running.Go(func() { p.db.events.Swept(nodes) })
	return nil
}

func selectInts(ctx context.Context, conn *pgx.Conn, query string) ([]int64, error) {
	rows, err := conn.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowTo[int64])
}
