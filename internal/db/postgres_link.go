package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// link is a connection out of the pool.
type link struct {
	pooled *sql.Conn
	conn   *pgx.Conn // pooled's own, which can send several statements at once
}

// connect returns a link on which first has succeeded. It gets past the dead
// connections that a restart of PostgreSQL leaves in the pool.
func (p *postgres) connect(ctx context.Context, first func(*link) error) (*link, error) {
	for tries := 0; ; tries++ {
		pooled, err := p.pool.Conn(ctx)
		if err != nil {
			return nil, connectError{err}
		}
		l := &link{pooled: pooled}
		_ = pooled.Raw(func(raw any) error {
			l.conn = raw.(*stdlib.Conn).Conn()
			return nil
		})
		err = first(l)
		if err == nil {
			return l, nil
		}
		l.discard()
		if !isDeadConnection(err) || tries == p.poolSize || ctx.Err() != nil {
			return nil, err
		}
	}
}

// connectError hides its cause from errors.As. Whatever PostgreSQL gives as its reason, it is out of reach.
type connectError struct{ error }

// isDeadConnection reports whether another connection may do better.
func isDeadConnection(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.SeverityUnlocalized != "ERROR"
	}
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

// send makes one round trip. A deadline on the socket bounds it: a context would cost a goroutine.
func (l *link) send(deadline time.Time, statements ...Statement) pgx.BatchResults {
	batch := &pgx.Batch{}
	for _, statement := range statements {
		batch.Queue(statement.Query, statement.Args...)
	}
	l.setDeadline(deadline)
	return l.conn.SendBatch(context.Background(), batch)
}

func (l *link) setDeadline(deadline time.Time) { _ = l.conn.PgConn().Conn().SetDeadline(deadline) }

func (l *link) isUsable() bool { return !l.conn.IsClosed() && !l.conn.PgConn().IsBusy() }

// inTransaction reports whether a transaction is surely still open, and so not committed.
func (l *link) inTransaction() bool { return l.isUsable() && l.conn.PgConn().TxStatus() != 'I' }

// release rolls back what is open, and gives up the link.
func (l *link) release() {
	var err error
	if l.inTransaction() {
		err = l.send(time.Now().Add(briefPatience), SQL("ROLLBACK")).Close()
	}
	if err != nil || !l.isUsable() {
		l.discard()
		return
	}
	l.setDeadline(time.Time{})
	_ = l.pooled.Close()
}

// discard closes the connection instead of returning it to the pool.
func (l *link) discard() { _ = l.pooled.Raw(func(any) error { return driver.ErrBadConn }) }
