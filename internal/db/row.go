package db

import (
	"cmp"
	"iter"
	"slices"
)

// Row is a row of a query's result.
type Row struct {
	tx    *Tx
	query string
	rows  rows // nil if the query failed
	// isFirst is set in what [Tx.Row] returns: Scan must move to the row first, and close the result after.
	isFirst bool
}

// Row returns the first row of a query. It must be scanned.
func (tx *Tx) Row(query string, args ...any) Row {
	row := tx.open(query, args)
	row.isFirst = true
	return row
}

func (tx *Tx) open(query string, args []any) Row {
	if tx.Failed() {
		return Row{}
	}
	rows, err := tx.session.query(query, args)
	if err != nil {
		tx.fail(query, err)
		return Row{}
	}
	return Row{tx: tx, query: query, rows: rows}
}

// Scan copies the row's columns and reports whether there was a row.
func (r Row) Scan(columns ...any) bool {
	if r.rows == nil {
		return false
	}
	found := true
	if r.isFirst {
		found = r.rows.Next()
	}
	if found {
		err := r.rows.Scan(columns...)
		r.tx.fail(r.query, err)
	}
	if r.isFirst {
		r.close()
	}
	return found && r.tx.err == nil
}

func (r Row) close() {
	readErr := r.rows.Err()
	closeErr := r.rows.Close()
	r.tx.fail(r.query, cmp.Or(readErr, closeErr))
}

// Each yields what scan makes of each row of a query. The loop's body must not
// use tx: PostgreSQL runs one statement at a time.
func Each[T any](tx *Tx, scan func(Row) T, query string, args ...any) iter.Seq[T] {
	return func(yield func(T) bool) {
		row := tx.open(query, args)
		if row.rows == nil {
			return
		}
		defer row.close()
		for row.rows.Next() {
			item := scan(row)
			if tx.Failed() || !yield(item) {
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
	scan := func(row Row) (value T) {
		row.Scan(&value)
		return value
	}
	return All(tx, scan, query, args...)
}

// Map returns the two columns that a query selects. Of two rows with one key, the later counts.
func Map[K comparable, V any](tx *Tx, query string, args ...any) map[K]V {
	type pair struct {
		key   K
		value V
	}
	scan := func(row Row) (p pair) {
		row.Scan(&p.key, &p.value)
		return p
	}
	result := map[K]V{}
	for p := range Each(tx, scan, query, args...) {
		result[p.key] = p.value
	}
	return result
}
