package db

import (
	"cmp"
	"database/sql"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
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

	session  session
	changed  []int64 // whom the commit announces, if it wrote
	onCommit []func()
	postgres bool
	writable bool
	wrote    bool
	wakeAll  bool
	err      error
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

// Failed reports whether a statement has failed.
func (tx *Tx) Failed() bool { return tx.err != nil }

// WakeAll makes the commit wake every wait of every team.
func (tx *Tx) WakeAll() { tx.wakeAll = true }

// OnCommit calls fn if the transaction commits. It must not block.
func (tx *Tx) OnCommit(fn func()) { tx.onCommit = append(tx.onCommit, fn) }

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
	if tx.err == nil {
		tx.wrote = true
		tx.fail(query, tx.session.exec(query, args))
	}
}

// Affected is Exec for a caller that needs to know how many rows changed.
func (tx *Tx) Affected(query string, args ...any) int64 {
	if tx.err != nil {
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

// Int returns the one number that a query selects, or 0 if there is no row or it is NULL.
func (tx *Tx) Int(query string, args ...any) int64 {
	var n sql.NullInt64
	tx.Row(query, args...).Scan(&n)
	return n.Int64
}

// Row is a row of a query's result.
type Row struct {
	tx    *Tx
	query string
	rows  rows
	alone bool // Scan moves to it, and closes rows
}

// Scan copies the row's columns and reports whether there was a row.
func (r Row) Scan(columns ...any) bool {
	switch {
	case r.rows == nil:
		return false
	case !r.alone:
		return !r.tx.fail(r.query, r.rows.Scan(columns...))
	}
	found := r.rows.Next() && !r.tx.fail(r.query, r.rows.Scan(columns...))
	return r.close() && found
}

func (r Row) close() bool { return !r.tx.fail(r.query, cmp.Or(r.rows.Err(), r.rows.Close())) }

// Row returns the first row of a query. It must be scanned.
func (tx *Tx) Row(query string, args ...any) Row {
	if tx.err != nil {
		return Row{}
	}
	rows, err := tx.session.query(query, args)
	if tx.fail(query, err) {
		return Row{}
	}
	return Row{tx, query, rows, true}
}

// Each yields what scan makes of each row of a query. The loop's body must not
// use tx: PostgreSQL runs one statement at a time.
func Each[T any](tx *Tx, scan func(Row) T, query string, args ...any) iter.Seq[T] {
	return func(yield func(T) bool) {
		row := tx.Row(query, args...)
		if row.alone = false; row.rows == nil {
			return
		}
		defer row.close()
		for row.rows.Next() {
			if item := scan(row); tx.err != nil || !yield(item) {
				return
			}
		}
	}
}

// All collects Each. The result is never nil, so its JSON is a list.
func All[T any](tx *Tx, scan func(Row) T, query string, args ...any) []T {
	return slices.AppendSeq([]T{}, Each(tx, scan, query, args...))
}

// Column returns the one column that a query selects.
func Column[T any](tx *Tx, query string, args ...any) []T {
	return All(tx, func(row Row) (value T) {
		row.Scan(&value)
		return value
	}, query, args...)
}

// Map returns the two columns that a query selects. Of two rows with one key, the later counts.
func Map[K comparable, V any](tx *Tx, query string, args ...any) map[K]V {
	type pair struct {
		key   K
		value V
	}
	result := map[K]V{}
	for p := range Each(tx, func(row Row) (p pair) {
		row.Scan(&p.key, &p.value)
		return p
	}, query, args...) {
		result[p.key] = p.value
	}
	return result
}

func (tx *Tx) startWriting(team int64) {
	if tx.writable = true; team != NoTeam {
		tx.changed = []int64{team}
	}
}

func (tx *Tx) announced() []int64 {
	if !tx.wrote {
		return nil
	}
	return tx.changed
}

func (tx *Tx) fail(query string, err error) bool {
	if err != nil && tx.err == nil {
		tx.err = fmt.Errorf("%w in %.80q", discreet{err}, query)
	}
	return err != nil
}

// discreet leaves out what an error quotes: drivers and PostgreSQL quote the value at fault, and errors are logged.
type discreet struct{ error }

func (d discreet) Unwrap() error { return d.error }

func (d discreet) Error() string {
	text := d.error.Error()
	first, last := strings.Index(text, `"`), strings.LastIndex(text, `"`)
	if first == last {
		return text
	}
	return text[:first+1] + "…" + text[last:]
}

// run calls fn. A panic must not escape: the goroutine may be committing for others too.
func (tx *Tx) run(fn func(*Tx) error, explain func(error) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if tx.err != nil {
			err = explain(tx.err)
		}
	}()
	tx.Now = Now()
	return fn(tx)
}

// PrefixEnd returns the end of the range of keys that begin with prefix. It is
// longer than any key's run of the last character can be.
func PrefixEnd(prefix string) string { return prefix + lastCharacters }

var lastCharacters = strings.Repeat(string(unicode.MaxRune), 129)
