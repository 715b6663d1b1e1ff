package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/teamboard/teamboard/internal/fault"
)

// link is a connection out of the pool.
type link struct {
	pooled *sql.Conn
	conn   *pgx.Conn // pooled's own, which can send several statements at once
}

// connect returns a link on which first has succeeded. It gets past the dead
// connections that a restart of PostgreSQL leaves in the pool.
func (p *postgres) connect(first func(*link) error) (*link, error) {
	ctx, cancel := context.WithTimeout(context.Background(), statementPatience)
	defer cancel()
	for tries := 0; ; tries++ {
		pooled, err := p.pool.Conn(ctx)
		if err != nil {
			return nil, &fault.Error{Code: fault.Unavailable, Message: outOfReach, Cause: err}
		}
		l := &link{pooled: pooled}
		_ = pooled.Raw(func(raw any) error {
			l.conn = raw.(*stdlib.Conn).Conn()
			return nil
		})
		if err = first(l); err == nil {
			return l, nil
		}
		refusal, refused := errors.AsType[*pgconn.PgError](err)
		if l.discard(); refused && refusal.SeverityUnlocalized == "ERROR" || tries == p.poolSize || ctx.Err() != nil {
			return nil, err
		}
	}
}

// send makes one round trip. A deadline on the socket bounds it: a context would cost a goroutine.
func (l *link) send(batch *pgx.Batch) pgx.BatchResults {
	l.limit(time.Now().Add(statementPatience))
	return l.conn.SendBatch(context.Background(), batch)
}

func (l *link) limit(deadline time.Time) { _ = l.conn.PgConn().Conn().SetDeadline(deadline) }

func (l *link) isUsable() bool { return !l.conn.IsClosed() && !l.conn.PgConn().IsBusy() }

// inTransaction reports whether a transaction is surely still open, and so not committed.
func (l *link) inTransaction() bool { return l.isUsable() && l.conn.PgConn().TxStatus() != 'I' }

// release rolls back what is open, and gives up the link.
func (l *link) release() {
	if !l.isUsable() || l.inTransaction() && l.send(batchOf(&statement{query: "ROLLBACK"})).Close() != nil {
		l.discard()
		return
	}
	l.limit(time.Time{})
	_ = l.pooled.Close()
}

// discard closes the connection instead of returning it to the pool.
func (l *link) discard() { _ = l.pooled.Raw(func(any) error { return driver.ErrBadConn }) }

func batchOf(statements ...*statement) *pgx.Batch {
	batch := &pgx.Batch{}
	for _, s := range statements {
		batch.Queue(s.query, s.args...)
	}
	return batch
}
