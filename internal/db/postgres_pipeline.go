package db

import (
	"cmp"

	"github.com/jackc/pgx/v5"

	"github.com/teamboard/teamboard/internal/fault"
)

// pipeline is a transaction on PostgreSQL, where a round trip costs more than most
// statements. One whose answer nobody reads, BEGIN too, goes with the next.
type pipeline struct {
	postgres *postgres
	tx       *Tx
	link     *link // from the first round trip on
	held     []*statement
}

func (p *pipeline) exec(query string, args []any) error {
	p.held = append(p.held, &statement{query, args})
	return nil
}

func (p *pipeline) affect(query string, args []any) (int64, error) {
	results, err := p.send(query, args)
	if err != nil {
		return 0, err
	}
	tag, err := results.Exec()
	return tag.RowsAffected(), cmp.Or(err, results.Close())
}

func (p *pipeline) query(query string, args []any) (rows, error) {
	results, err := p.send(query, args)
	if err != nil {
		return nil, err
	}
	found, _ := results.Query() // found has the error too
	return batchRows{found, results}, nil
}

// batchRows are the last result of a batch.
type batchRows struct {
	pgx.Rows
	batch pgx.BatchResults
}

func (r batchRows) Close() error {
	r.Rows.Close()
	return cmp.Or(r.Err(), r.batch.Close())
}

// send runs the held statements and one more, whose result comes next.
func (p *pipeline) send(query string, args []any) (results pgx.BatchResults, err error) {
	held := p.held
	p.held = nil
	var failed string
	try := func(l *link) error {
		results = l.send(batchOf(append(held, &statement{query, args})...))
		for _, s := range held {
			if _, err := results.Exec(); err != nil {
				_, failed = results.Close(), s.query
				return err
			}
		}
		return nil
	}
	if p.link != nil {
		err = try(p.link)
	} else if p.link, err = p.postgres.connect(try); err == nil {
		p.tx.Now = Now() // it may have waited for the lock
	}
	p.tx.fail(cmp.Or(failed, query), err)
	return results, err
}

func (p *pipeline) commit() error {
	tx := p.tx
	if !tx.writable {
		return nil
	}
	// The first round trip is repeated if its connection dies, so the commit must not be in it.
	if p.link == nil {
		if tx.Int(`SELECT 1`); tx.err != nil {
			return explainPostgres(tx.err)
		}
	}
	_, err := p.affect("COMMIT", nil)
	switch {
	case !tx.fail("COMMIT", err) || !tx.wrote:
		return nil
	case p.link.inTransaction():
		return explainPostgres(tx.err)
	}
	lost := fault.New(fault.Unavailable, "The database went away during the commit, so the write may have happened. Repeat it with the same idempotency_key, or check first.")
	lost.Cause = tx.err
	return lost.With("outcome", "unknown")
}
