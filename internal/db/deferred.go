package db

import "time"

type deferredStatement struct {
	slot      Slot
	statement Statement
}

func (s deferredStatement) Slot() Slot           { return s.slot }
func (s deferredStatement) Statement() Statement { return s.statement }

// Defer is StoreLater for a bare statement.
func (d *DB) Defer(slot Slot, within time.Duration, query string, args ...any) {
	d.StoreLater(deferredStatement{slot, SQL(query, args...)}, within)
}

// Deferred returns the arguments of the statement that waits in slot, or nil.
func (d *DB) Deferred(slot Slot) []any { return Unstored[deferredStatement](d, slot).statement.Args }
