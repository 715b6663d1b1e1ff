package db

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// pipeline is a transaction on PostgreSQL, where a round trip costs more than most
// statements. One whose answer nobody reads, BEGIN too, is held back and goes with the next.
type pipeline struct {
	postgres *postgres
	tx       *Tx
	// starting bounds the first round trip, in which a write waits for its lock. deadline bounds the others.
	starting context.Context
	deadline time.Time

	link             *link // from the first round trip on
	held             []Statement
	mayHaveCommitted bool // the answer to COMMIT was lost
}

func (p *postgres) newPipeline(starting context.Context, deadline time.Time, begin string) *pipeline {
	session := &pipeline{postgres: p, starting: starting, deadline: deadline}
	session.tx = &Tx{session: session, postgres: true}
	session.hold(SQL(begin))
	session.hold(p.afterBegin...)
	return session
}

func (p *pipeline) hold(statements ...Statement) { p.held = append(p.held, statements...) }

func (p *pipeline) exec(query string, args []any) error {
	p.hold(Statement{query, args})
	return nil
}

func (p *pipeline) affect(query string, args []any) (int64, error) {
	results, err := p.send(Statement{query, args})
	if err != nil {
		return 0, err
	}
	tag, err := results.Exec()
	closeErr := results.Close()
	return tag.RowsAffected(), cmp.Or(err, closeErr)
}

func (p *pipeline) query(query string, args []any) (rows, error) {
	results, err := p.send(Statement{query, args})
	if err != nil {
		return nil, err
	}
	found, _ := results.Query() // found has the error too.
	return batchRows{found, results}, nil
}

// batchRows are the last result of a batch.
type batchRows struct {
	pgx.Rows
	batch pgx.BatchResults
}

func (r batchRows) Close() error {
	r.Rows.Close()
	closeErr := r.batch.Close()
	return cmp.Or(r.Err(), closeErr)
}

// send runs the held statements and one more, whose result comes next.
func (p *pipeline) send(last Statement) (results pgx.BatchResults, err error) {
	p.hold(last)
	statements := p.held
	p.held = nil
	culprit := last
	roundTrip := func(l *link, deadline time.Time) error {
		results = l.send(deadline, statements...)
		for _, statement := range statements[:len(statements)-1] {
			if _, err := results.Exec(); err != nil {
				_ = results.Close()
				culprit = statement
				return err
			}
		}
		return nil
	}
	if p.link != nil {
		err = roundTrip(p.link, p.deadline)
		p.tx.fail(culprit.Query, err)
		return results, err
	}

	startBy, _ := p.starting.Deadline()
	p.link, err = p.postgres.connect(p.starting, func(l *link) error { return roundTrip(l, startBy) })
	// The caller may have gone while this waited for a connection or the lock.
	if errors.Is(p.starting.Err(), context.Canceled) {
		if err == nil {
			_ = results.Close()
		}
		p.tx.giveUp(p.starting)
		return nil, p.tx.err
	}
	p.tx.Now = Now()
	p.tx.fail(culprit.Query, err)
	return results, err
}

func (p *pipeline) commit() error {
	tx := p.tx
	// The first round trip is repeated if its connection dies, so the commit must not be in it.
	if p.link == nil {
		tx.Int(`SELECT 1`)
		if tx.err != nil {
			return tx.explained(explainPostgres)
		}
	}
	_, err := p.affect("COMMIT", nil)
	tx.fail("COMMIT", err)
	switch {
	case err == nil || !tx.wrote:
		return nil
	case p.link.inTransaction():
		return explainPostgres(tx.err)
	}
	p.mayHaveCommitted = true
	const lost = "The database went away during the commit, so the write may have happened. " +
		"Repeat it with the same idempotency_key, or check first."
	return unavailable(lost, tx.err).With("outcome", "unknown")
}
