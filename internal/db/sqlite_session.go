package db

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
)

func sqliteTx(conn *sql.Conn) *Tx { return &Tx{session: sqliteSession{conn}} }

// sqliteSession gives the driver no context that can end: it would start a goroutine per statement to watch it.
type sqliteSession struct{ conn *sql.Conn }

func (s sqliteSession) exec(query string, args []any) error {
	_, err := s.affect(query, args)
	return err
}

func (s sqliteSession) affect(query string, args []any) (int64, error) {
	result, err := s.conn.ExecContext(context.Background(), rewriteForSQLite(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s sqliteSession) query(query string, args []any) (rows, error) {
	return s.conn.QueryContext(context.Background(), rewriteForSQLite(query), args...)
}

// control runs BEGIN, COMMIT and the like as a query, since the driver does not cache an Exec without arguments.
func control(conn *sql.Conn, statement string) error {
	err := conn.QueryRowContext(context.Background(), statement).Scan()
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

// forSQLite rewrites a query, for three reasons:
//   - SQLite takes $2 for a name, and binds names in order of appearance. ?2 is a number.
//   - It prepares a statement anew for each value of an argument in a LIMIT or near a
//     partial index. A plus sign before the argument hides it from the planner.
//   - Without statistics it may pass over a partial index, so a query names that in a comment: /* INDEXED BY name */.
var forSQLite = strings.NewReplacer("$", "+?", "/* INDEXED", "INDEXED", " */", "")

// rewritten has one entry for each query in the source.
var rewritten sync.Map

func rewriteForSQLite(query string) string {
	known, ok := rewritten.Load(query)
	if !ok {
		known = forSQLite.Replace(query)
		rewritten.Store(query, known)
	}
	return known.(string)
}

// sqliteCause is a kind of failure. The driver names its codes only in a build with cgo.
type sqliteCause int

const (
	causeOther sqliteCause = iota
	causeBusy
	causeLocked
	causeDisk
	causeDamage
)

const lockIsHeld = "Another program holds the database's write lock. Try again."

// explainSQLite tells what passes from what is a bug of ours.
func explainSQLite(err error) error {
	switch causeOf(err) {
	case causeBusy, causeLocked:
		return unavailable(lockIsHeld, err)
	case causeDisk:
		return unavailable("The server's disk is full or failing. Try again once it has space.", err)
	}
	return err
}

func isBusy(err error) bool { return causeOf(err) == causeBusy }
