package db

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/fault"
)

// queued is a database whose writer is busy until release, so that a test can line up writes behind it.
type queued struct {
	*DB
	t       *testing.T
	release func()
}

// inQueue runs a test in a bubble, where time stands still unless all wait.
func inQueue(t *testing.T, test func(t *testing.T, q queued)) {
	synctest.Test(t, func(t *testing.T) {
		released := make(chan struct{})
		q := queued{DB: openForTest(t), t: t}
		q.release = func() {
			close(released)
			synctest.Wait()
		}
		q.add(t.Context(), 1, routine, func(*Tx) error {
			<-released
			return nil
		})
		test(t, q)
	})
}

// add returns once the write is queued.
func (q queued) add(ctx context.Context, team int64, lane lane, fn func(*Tx) error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- q.engine.write(ctx, team, lane, fn) }()
	synctest.Wait()
	return result
}

func (q queued) insert(team int64, lane lane, word string) <-chan error {
	return q.add(q.t.Context(), team, lane, insert(word))
}

func TestQueuedWritesShareACommitAndFailAlone(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		var announced []int64
		q.events.Changed = func(team int64) {
			assert.Len(t, words(t, q.DB), 2, "a commit is announced only once it is visible")
			announced = append(announced, team)
		}
		refusal := errors.New("refused")
		first := q.insert(1, routine, "first")
		refused := q.add(t.Context(), 2, routine, func(tx *Tx) error {
			_ = insert("refused")(tx)
			return refusal
		})
		panicked := q.add(t.Context(), 3, routine, func(tx *Tx) error {
			_ = insert("panicked")(tx)
			panic("a bug")
		})
		last := q.add(t.Context(), 4, routine, func(tx *Tx) error {
			assert.Empty(t, words(t, q.DB), "the first has no commit of its own")
			assert.Empty(t, first, "and is not acknowledged before the commit")
			return insert("last")(tx)
		})
		q.release()

		require.NoError(t, <-first)
		require.ErrorIs(t, <-refused, refusal)
		require.ErrorContains(t, <-panicked, "a bug")
		require.NoError(t, <-last)
		require.Equal(t, []string{"first", "last"}, words(t, q.DB))
		require.Equal(t, []int64{1, 4}, announced)
	})
}

func TestQueuedWriteSeesItsOwnStatementsAndIsUndoneWhole(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		q.insert(1, routine, "first")
		badLast := q.add(t.Context(), 1, routine, func(tx *Tx) error {
			_ = insert("undone")(tx)
			assert.EqualValues(t, 2, tx.Int(`SELECT count(*) FROM words`))
			tx.Exec(`INSERT INTO nowhere VALUES (1)`)
			return nil
		})
		badOnly := q.add(t.Context(), 1, routine, func(tx *Tx) error {
			tx.Exec(`INSERT INTO words (rowid, word) VALUES (9, 'undone too'), (1, 'a conflict')`)
			return nil
		})
		last := q.insert(1, routine, "last")
		q.release()

		require.ErrorContains(t, <-badLast, "no such table")
		require.ErrorContains(t, <-badOnly, "UNIQUE")
		require.NoError(t, <-last)
		require.Equal(t, []string{"first", "last"}, words(t, q.DB))
	})
}

func TestQueuedInsertOfManyRowsLeavesNoneIfOneFails(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		q.insert(1, routine, "first")
		var rows [][]any
		for rowid := rowsAtOnce; rowid > 0; rowid-- { // The last has the first word's rowid.
			rows = append(rows, []any{rowid, "undone"})
		}
		failed := q.add(t.Context(), 1, routine, func(tx *Tx) error {
			tx.InsertRows(`words (rowid, word)`, rows)
			return nil
		})
		q.release()

		require.ErrorContains(t, <-failed, "UNIQUE")
		require.Equal(t, []string{"first"}, words(t, q.DB))
	})
}

func TestQueuedWritesAllFailIfOneLosesTheTransaction(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		first := q.insert(1, routine, "first")
		q.add(t.Context(), 1, routine, func(tx *Tx) error {
			tx.Exec(`INSERT OR ROLLBACK INTO words (rowid, word) VALUES (1, 'a conflict')`)
			return nil
		})
		next := q.insert(1, routine, "in the next batch")
		q.release()

		require.Error(t, <-first)
		require.NoError(t, <-next)
		require.Equal(t, []string{"in the next batch"}, words(t, q.DB))
	})
}

func TestUrgentWritesGoAheadButStarveNobody(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		q.insert(1, routine, "routine")
		for range 3 * urgentRun {
			q.insert(1, urgent, "urgent")
		}
		q.release()
		require.Equal(t, urgentRun, slices.Index(words(t, q.DB), "routine"))
	})
}

func TestWritesThatHaveWaitedLongTakeTurnsWithUrgentOnes(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		for range 2 {
			q.insert(1, routine, "routine")
			q.insert(1, urgent, "urgent")
		}
		time.Sleep(2 * longWait)
		q.release()
		require.Equal(t, []string{"urgent", "routine", "urgent", "routine"}, words(t, q.DB))
	})
}

func TestTeamsTakeTurnsAndEachKeepsItsOrder(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		for i := range 4 {
			q.insert(1, urgent, fmt.Sprint("a", i))
		}
		q.insert(2, urgent, "b0")
		q.insert(2, urgent, "b1")
		q.insert(3, urgent, "c0")
		q.release()
		require.Equal(t, []string{"a0", "b0", "c0", "a1", "b1", "a2", "a3"}, words(t, q.DB))
	})
}

func TestWriteThatIsGivenUpInTheQueueWritesNothing(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		ctx, cancel := context.WithCancel(t.Context())
		alone := q.add(ctx, 2, routine, insert("given up"))
		q.insert(1, routine, "before")
		between := q.add(ctx, 1, routine, insert("given up"))
		q.insert(1, routine, "after")
		cancel()
		require.ErrorIs(t, <-alone, context.Canceled)
		require.ErrorIs(t, <-between, context.Canceled)
		q.release()

		require.ErrorIs(t, q.Write(ctx, 1, insert("given up before")), context.Canceled)
		require.Equal(t, []string{"before", "after"}, words(t, q.DB))
	})
}

func TestWriteThatHasBegunFinishes(t *testing.T) {
	d := openForTest(t)
	ctx, cancel := context.WithCancel(t.Context())
	require.NoError(t, d.Write(ctx, 1, func(tx *Tx) error {
		cancel()
		return insert("whole")(tx)
	}))
	require.Equal(t, []string{"whole"}, words(t, d))
}

func TestCallBehindAStuckWriterIsRefusedWithinTenSeconds(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		q.WriteBehind(1, insert("a receipt"))
		began := time.Now()
		q.CatchUp(1)
		err := q.Write(t.Context(), 1, insert("refused"))
		require.True(t, fault.Is(err, fault.Unavailable), err)
		require.Less(t, time.Since(began), 10*time.Second)
		require.Error(t, q.Ready(t.Context()))

		q.release()
		require.Empty(t, words(t, q.DB))
		require.NoError(t, q.Ready(t.Context()))
	})
}

func TestWriteIsNotAcknowledgedIfItsFileWentMeanwhile(t *testing.T) {
	d := openForTest(t)
	var woken []int64
	d.events.Changed = func(team int64) { woken = append(woken, team) }
	err := d.Write(t.Context(), 1, func(tx *Tx) error {
		assert.NoError(t, os.Remove(d.engine.(*sqlite).realPath))
		return insert("lost")(tx)
	})
	refusal, _ := errors.AsType[*fault.Error](err)
	require.NotNil(t, refusal, err)
	require.Equal(t, "unknown", refusal.Details["outcome"])
	require.Equal(t, []int64{1}, woken, "the file may come back with the write in it")
}

func TestAcknowledgedWriteIsSyncedToTheDrive(t *testing.T) {
	inQueue(t, func(t *testing.T, q queued) {
		const normal, full = 1, 2
		syncing := func(want int64) func(*Tx) error {
			return func(tx *Tx) error {
				assert.Equal(t, want, tx.Int(`SELECT * FROM pragma_synchronous`))
				assert.EqualValues(t, 1, tx.Int(`PRAGMA fullfsync`))
				assert.EqualValues(t, 1, tx.Int(`PRAGMA checkpoint_fullfsync`))
				return nil
			}
		}
		// This one ends the batch that is open, so that the next leads its own.
		q.add(t.Context(), 1, routine, func(*Tx) error {
			time.Sleep(batchTime)
			return nil
		})
		bookkeeping := q.add(t.Context(), 1, unsynced, syncing(normal))
		acknowledged := q.add(t.Context(), 1, routine, syncing(full))
		q.release()
		require.NoError(t, <-bookkeeping)
		require.NoError(t, <-acknowledged)
	})
}
