package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"net"
	"time"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/teamboard/teamboard/internal/fault"
)

// link is a connection out of the pool. A deadline on its socket bounds each
// statement: a context would cost a goroutine for each.
type link struct {
	*sql.Conn
	socket net.Conn
}

// connect returns a link on which first has succeeded. It gets past the dead
// connections that a restart of PostgreSQL leaves in the pool.
func (p *postgres) connect(first func(*link) error) (*link, error) {
	ctx, cancel := context.WithTimeout(context.Background(), statementPatience)
	defer cancel()
	for tries := 0; ; tries++ {
		conn, err := p.pool.Conn(ctx)
		if err != nil {
			return nil, &fault.Error{Code: fault.Unavailable, Message: outOfReach, Cause: err}
		}
		l := &link{Conn: conn}
		_ = conn.Raw(func(raw any) error {
			l.socket = raw.(*stdlib.Conn).Conn().PgConn().Conn()
			return nil
		})
		l.extend()
		if err = first(l); err == nil {
			return l, nil
		}
		l.discard()
		if tries == p.poolSize || ctx.Err() != nil {
			return nil, err
		}
	}
}

func (l *link) extend() { _ = l.socket.SetDeadline(time.Now().Add(statementPatience)) }

func (l *link) exec(statement string) error {
	_, err := l.ExecContext(context.Background(), statement)
	return err
}

// end ends the transaction and gives up the link.
func (l *link) end(statement string) error {
	l.extend()
	err := l.exec(statement)
	if err != nil {
		l.discard()
	} else {
		l.release()
	}
	return err
}

func (l *link) release() {
	_ = l.socket.SetDeadline(time.Time{})
	_ = l.Close()
}

// discard closes the connection instead of returning it to the pool.
func (l *link) discard() { _ = l.Raw(func(any) error { return driver.ErrBadConn }) }
