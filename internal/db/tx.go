package db

import (
	"context"
	"database/sql"
	"fmt"
	"runtime/debug"
	"strings"
	"unicode"
)

// Tx is a transaction. Queries are written once, with $1, $2… for arguments.
//
// The first database error sticks: later statements do nothing and find
// nothing, and the transaction fails with that error whatever its function
// returns. So code that uses a Tx handles only its own errors.
type Tx struct {
	// Now is when the transaction began.
	Now Time

	session    session
	reader     context.Context // ends a read; a write has none, since one that has begun finishes
	changed    []int64         // whom the commit announces, if it wrote
	onCommit   []func()
	postgres   bool
	writable   bool
	wrote      bool
	wakeAll    bool
	wasGivenUp bool // err says so, and is no error of the database
	err        error
}

// session is how an engine runs a transaction's statements.
type session interface {
	// exec may put off the statement, and so its error, until the next that gives an answer.
	exec(query string, args []any) error
	affect(query string, args []any) (int64, error)
	query(query string, args []any) (rows, error)
}

type rows interface {
	Next() bool
	Scan(columns ...any) error
	Err() error
	Close() error
}

// Writable reports whether the transaction may write.
func (tx *Tx) Writable() bool { return tx.writable }

// Failed reports whether a statement has failed, or a read has been given up. Long work between statements asks it.
func (tx *Tx) Failed() bool {
	if tx.err == nil && tx.reader != nil && tx.reader.Err() != nil {
		tx.giveUp(tx.reader)
	}
	return tx.err != nil
}

// WakeAll makes the commit wake every wait of every team.
func (tx *Tx) WakeAll() { tx.wakeAll = true }

// OnCommit calls fn if the transaction commits. It must not block.
func (tx *Tx) OnCommit(fn func()) { tx.onCommit = append(tx.onCommit, fn) }

// LeaveRules has [Events.Outside] called for the team after the commit, also if the server stops in between.
func (tx *Tx) LeaveRules(team int64) {
	tx.Exec(`INSERT INTO outside (team_id, position) VALUES ($1, (SELECT coalesce(max(position), 0) + 1 FROM outside))
		ON CONFLICT (team_id) DO UPDATE SET position = excluded.position`, team)
	if tx.postgres {
		note := notification(fmt.Sprint(noteOutside, " ", team))
		tx.Exec(note.Query, note.Args...)
	}
}

// DatabaseBytes returns the database's size.
func (tx *Tx) DatabaseBytes() int64 {
	if tx.postgres {
		return tx.Int(`SELECT pg_database_size(current_database())`)
	}
	return tx.Int(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`)
}

// WakeNobody keeps the commit from being announced.
func (tx *Tx) WakeNobody() { tx.changed = nil }

// ListChanged makes the commit announce a change to the list of teams, and to this one.
func (tx *Tx) ListChanged(team int64) { tx.changed = []int64{TeamList, team} }

// Exec runs a statement that writes.
func (tx *Tx) Exec(query string, args ...any) {
	if tx.Failed() {
		return
	}
	tx.wrote = true
	err := tx.session.exec(query, args)
	tx.fail(query, err)
}

// Affected is Exec for a caller that needs to know how many rows changed.
func (tx *Tx) Affected(query string, args ...any) int64 {
	if tx.Failed() {
		return 0
	}
	tx.wrote = true
	changed, err := tx.session.affect(query, args)
	tx.fail(query, err)
	return changed
}

// Insert runs a statement that ends in RETURNING one number.
func (tx *Tx) Insert(query string, args ...any) int64 {
	tx.wrote = true
	return tx.Int(query, args...)
}

// NextID returns an id that no row of a table has had, and that the table will not give out itself.
func (tx *Tx) NextID(table string) int64 {
	if tx.postgres {
		return tx.Insert(`SELECT nextval(pg_get_serial_sequence($1, 'id'))`, table)
	}
	tx.Exec(`INSERT INTO sqlite_sequence SELECT $1, 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = $1)`, table)
	return tx.Insert(`UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = $1 RETURNING seq`, table)
}

// Int returns the one number that a query selects, or 0 if there is no row or it is NULL.
func (tx *Tx) Int(query string, args ...any) int64 {
	var n sql.NullInt64
	tx.Row(query, args...).Scan(&n)
	return n.Int64
}

func (tx *Tx) startWriting(team int64) {
	tx.writable = true
	if team != NoTeam {
		tx.changed = []int64{team}
	}
}

func (tx *Tx) announced() []int64 {
	if !tx.wrote {
		return nil
	}
	return tx.changed
}

// fail keeps err, if it is the transaction's first error.
func (tx *Tx) fail(query string, err error) {
	if err != nil && tx.err == nil {
		tx.err = fmt.Errorf("%w in %.80q", discreet{err}, query)
	}
}

// giveUp fails the transaction because its context has ended.
func (tx *Tx) giveUp(ctx context.Context) {
	if tx.err == nil {
		tx.err = givenUp(ctx)
		tx.wasGivenUp = true
	}
}

// discreet leaves out what an error quotes: drivers and PostgreSQL quote the value at fault, and errors are logged.
type discreet struct{ error }

func (d discreet) Unwrap() error { return d.error }

func (d discreet) Error() string {
	text := d.error.Error()
	first := strings.Index(text, `"`)
	last := strings.LastIndex(text, `"`)
	if first == last {
		return text
	}
	return text[:first+1] + "…" + text[last:]
}

// run calls fn. A panic must not escape: the goroutine may be committing for others too.
func (tx *Tx) run(fn func(*Tx) error, explain func(error) error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if tx.err != nil {
			err = tx.explained(explain)
		}
	}()
	tx.Now = Now()
	return fn(tx)
}

// explained returns the transaction's error as its caller should see it.
func (tx *Tx) explained(explain func(error) error) error {
	if tx.wasGivenUp {
		return tx.err
	}
	return explain(tx.err)
}

// PrefixEnd returns the end of the range of keys that begin with prefix. It is
// longer than any key's run of the last character can be.
func PrefixEnd(prefix string) string { return prefix + lastCharacters }

var lastCharacters = strings.Repeat(string(unicode.MaxRune), 129)
