package db

import (
	"database/sql"
	"errors"
)

// runUndoably runs a job that shares its transaction with earlier ones, and undoes it if it fails.
// The error that it returns fails the whole batch.
func (s *sqlite) runUndoably(j *job) error {
	session := &undoable{direct: sqliteSession{s.writer}}
	session.tx = &Tx{session: session}
	j.run(session.tx, explainSQLite)
	if session.hasSavepoint {
		return session.endSavepoint(j)
	}
	if j.err == nil {
		session.runHeld()
	}
	if j.tx.err == nil {
		return nil
	}
	j.err = j.tx.explained(explainSQLite)
	// SQLite undoes a statement that fails, but after some errors, such as a full disk, the whole transaction.
	if !inTransaction(s.writer) {
		return j.tx.err
	}
	return nil
}

// undoable is a session whose writes can be undone. Most jobs write with one statement, which is their
// last. That one is held back until the job has succeeded, and so needs no savepoint.
type undoable struct {
	direct       sqliteSession
	tx           *Tx
	held         *Statement
	hasSavepoint bool
}

func (u *undoable) exec(query string, args []any) error {
	if u.held == nil && !u.hasSavepoint {
		u.held = &Statement{query, args}
		return nil
	}
	_, err := u.affect(query, args)
	return err
}

func (u *undoable) affect(query string, args []any) (int64, error) {
	err := u.saveIfWritten()
	if err != nil {
		return 0, err
	}
	return u.direct.affect(query, args)
}

func (u *undoable) query(query string, args []any) (rows, error) {
	err := u.saveIfWritten()
	if err != nil {
		return nil, err
	}
	return u.direct.query(query, args)
}

// saveIfWritten sets the savepoint once the job has begun to write, and then runs what was held back.
func (u *undoable) saveIfWritten() error {
	if u.hasSavepoint || !u.tx.wrote {
		return nil
	}
	err := control(u.direct.conn, "SAVEPOINT job")
	if err != nil {
		return err
	}
	u.hasSavepoint = true
	u.runHeld()
	return u.tx.err
}

func (u *undoable) runHeld() {
	if u.held != nil {
		err := u.direct.exec(u.held.Query, u.held.Args)
		u.tx.fail(u.held.Query, err)
	}
}

func (u *undoable) endSavepoint(j *job) error {
	if j.err != nil {
		// A full disk makes SQLite roll back the whole transaction, savepoint and all.
		err := control(u.direct.conn, "ROLLBACK TO job")
		if err != nil {
			return errors.Join(j.tx.err, err)
		}
	}
	return control(u.direct.conn, "RELEASE job")
}

func inTransaction(conn *sql.Conn) (open bool) {
	_ = conn.Raw(func(driver any) error { // It fails only on a closed connection, which has no transaction.
		open = !driver.(interface{ AutoCommit() bool }).AutoCommit()
		return nil
	})
	return open
}
