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
	tx       *Tx // the one whose function runs; a batch has one for each job
	// starting bounds the first round trip, in which a write waits for its lock. deadline bounds the others.
	starting context.Context
	deadline time.Time

	link       *link // from the first round trip on
	held       []Statement
	roundTrips int
}

func (p *postgres) newPipeline(starting context.Context, deadline time.Time, begin string) *pipeline {
	session := &pipeline{postgres: p, starting: starting, deadline: deadline}
	session.hold(SQL(begin))
	session.hold(p.afterBegin...)
	return session
}

func (p *pipeline) newTx() *Tx {
	p.tx = &Tx{session: p, postgres: true}
	return p.tx
}

// release rolls back what is not committed, and gives up the connection.
func (p *pipeline) release() {
	if p.link != nil {
		p.link.release()
	}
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
	p.roundTrips++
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

// begin makes the first round trip, unless a query has. That one is repeated
// if its connection dies, and ends if its caller goes, so no commit and no other job may be in it.
func (p *pipeline) begin() error {
	if p.link != nil {
		return nil
	}
	p.tx.Int(`SELECT 1`)
	if p.tx.err != nil {
		return p.tx.explained(explainPostgres)
	}
	return nil
}

// commit must come after begin. If nothing was written, its failure is no error.
func (p *pipeline) commit(wrote bool) (mayHaveCommitted bool, err error) {
	_, err = p.affect("COMMIT", nil)
	p.tx.fail("COMMIT", err)
	switch {
	case err == nil || !wrote:
		return false, nil
	case p.link.inTransaction():
		return false, explainPostgres(p.tx.err)
	}
	const lost = "The database went away during the commit, so the write may have happened. " +
		"Repeat it with the same idempotency_key, or check first."
	return true, unavailable(lost, p.tx.err).With("outcome", "unknown")
}
