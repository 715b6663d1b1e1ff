package db

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// The first halves of our advisory locks' keys.
	lockMigration = 0x74620001
	lockNoTeam    = 0x74620002
	lockNode      = 0x74620003
)

type postgres struct {
	db          *DB
	pool        *sql.DB
	poolSize    int
	afterBegin  []Statement     // sent with each BEGIN
	direct      *pgx.ConnConfig // for what needs a session of its own
	unannounced idSet           // what the other servers have yet to be told of
	batchTime   time.Duration
	queues      inUse[int64, *writeQueue] // by team
}

func (p *postgres) close() error { return p.pool.Close() }

func (p *postgres) read(ctx context.Context, fn func(*Tx) error) error {
	deadline, _ := ctx.Deadline()
	session := p.newPipeline(ctx, deadline, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	tx := session.newTx()
	tx.reader = ctx
	err := tx.run(fn, explainPostgres)
	go session.release() // The answer need not wait for the end of a snapshot.
	return err
}

func (p *postgres) writeUnsynced(ctx context.Context, statements []Statement) error {
	noSync := SQL(`SELECT set_config('synchronous_commit', 'off', true)`)
	return p.runTogether(ctx, append([]Statement{noSync}, statements...)...)
}

// checkWritable asks for the lock of a team that does not exist. A standby or a read-only database refuses that.
func (p *postgres) checkWritable(ctx context.Context) error {
	return p.runTogether(ctx, lockOf(TeamList))
}

// runTogether sends statements in one round trip, which makes them one transaction. ctx must have a deadline.
func (p *postgres) runTogether(ctx context.Context, statements ...Statement) error {
	deadline, _ := ctx.Deadline()
	l, err := p.connect(ctx, func(l *link) error { return l.send(deadline, statements...).Close() })
	if err != nil {
		return explainPostgres(err)
	}
	l.release()
	return nil
}

// explainPostgres tells what passes from what is a bug of ours.
func explainPostgres(err error) error {
	const readOnlyTransaction = "25006"
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return unavailable("The database did not answer in time; another program may hold the team's lock. Try again.", err)
	case refused && refusal.Code == readOnlyTransaction:
		return unavailable("The database takes no writes: it is a standby, or read-only. Try again in a moment.", err)
	case refused && !passes(refusal):
		return err
	}
	return unavailable("The database is out of reach. Try again in a moment.", err)
}

// passes reports whether a later try may succeed.
func passes(refusal *pgconn.PgError) bool {
	switch class := refusal.Code[:2]; class {
	case "08", "25", "40", "53", "55", "57", "58": // connection, standby, deadlock, resources, lock, shutdown, disk
		return true
	case "XX": // its own failures, among them a disk quota or a limit on file size
		return true
	}
	return false
}
