//go:build cgo

package db

import (
	"errors"

	"github.com/mattn/go-sqlite3"
)

func causeOf(err error) sqliteCause {
	failure, _ := errors.AsType[sqlite3.Error](err)
	switch failure.Code {
	case sqlite3.ErrBusy:
		return causeBusy
	case sqlite3.ErrLocked:
		return causeLocked
	case sqlite3.ErrFull, sqlite3.ErrIoErr, sqlite3.ErrCantOpen:
		return causeDisk
	case sqlite3.ErrCorrupt, sqlite3.ErrNotADB:
		return causeDamage
	}
	return causeOther
}
