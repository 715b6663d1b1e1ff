package db

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/testbed"
)

// inOneBatch lines up writes behind one that inserts "first". It returns the error of each, and what was committed.
func inOneBatch(t *testing.T, writes ...func(*Tx) error) (errs []error, committed []string) {
	t.Helper()
	const team = 1
	d, err := OpenPostgres(t.Context(), testbed.NewDatabase(t), "")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	require.NoError(t, d.Write(t.Context(), team, func(tx *Tx) error {
		tx.Exec(`CREATE TABLE words (word TEXT UNIQUE, rowid SERIAL)`)
		return nil
	}))
	p := d.engine.(*postgres)
	queue := p.queues.enter(team, newWriteQueue)
	defer p.queues.leave(team)

	jobs := []*job{newJob(t.Context(), team, routine, insert("first"))}
	for _, write := range writes {
		jobs = append(jobs, newJob(t.Context(), team, routine, write))
	}
	for _, j := range jobs {
		queue.join(j)
	}
	// On a busy machine the batch could otherwise end before the last job.
	p.batchTime = transactionPatience
	queue.lead(jobs[0], p)
	for _, j := range jobs {
		errs = append(errs, j.err)
	}
	return errs, words(t, d)
}

func TestWritesOnPostgresShareACommitAndAreRefusedAlone(t *testing.T) {
	refusal := errors.New("refused")
	var seen []string
	errs, committed := inOneBatch(t,
		func(tx *Tx) error {
			_ = insert("first")(tx) // It would fail the batch if it were sent.
			return refusal
		},
		insert("second"),
		func(tx *Tx) error {
			_ = insert("sent, then refused")(tx)
			seen = Column[string](tx, `SELECT word FROM words ORDER BY rowid`)
			_ = insert("held back, then refused")(tx)
			return refusal
		},
		insert("last"),
	)
	require.Equal(t, []error{nil, refusal, nil, refusal, nil}, errs)
	require.Equal(t, []string{"first", "second", "sent, then refused"}, seen)
	require.Equal(t, []string{"first", "second", "last"}, committed)
}

func TestNoWriteOfABatchThatPostgresFailsIsAcknowledged(t *testing.T) {
	for name, last := range map[string]func(*Tx) error{
		"at the commit": insert("last"),
		"in a later job": func(tx *Tx) error {
			tx.Int(`SELECT 1`)
			return insert("last")(tx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			errs, committed := inOneBatch(t, insert("first"), last)
			for _, err := range errs {
				require.Error(t, err)
			}
			require.Empty(t, committed)
			require.True(t, fault.Is(errs[0], fault.Unavailable), "the others may try again: %v", errs[0])
		})
	}
}
