package db

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

type wordRecord struct {
	slot  int64
	table string
	word  string
}

func (r wordRecord) Slot() Slot           { return Slot{Table: "words", ID: r.slot} }
func (r wordRecord) Statement() Statement { return SQL(`INSERT INTO `+r.table+` VALUES ($1)`, r.word) }

func TestOnlyTheLatestRecordOfASlotIsStoredAndInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openForTest(t)
		latest := wordRecord{1, "words", "latest"}
		d.StoreLater(wordRecord{1, "words", "replaced"}, time.Minute)
		d.StoreLater(latest, time.Minute)
		d.StoreLater(wordRecord{2, "words", "other"}, time.Second)
		require.Equal(t, latest, Unstored[wordRecord](d, latest.Slot()))
		require.Empty(t, words(t, d))

		time.Sleep(time.Second)
		synctest.Wait()
		require.Equal(t, []string{"latest", "other"}, words(t, d))
		require.Zero(t, Unstored[wordRecord](d, latest.Slot()))
	})
}

func TestRecordThatFailedIsStoredLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openForTest(t)
		record := wordRecord{1, "later", "kept"}
		d.StoreLater(record, time.Minute)
		d.Flush()
		require.Equal(t, record, Unstored[wordRecord](d, record.Slot()))

		require.NoError(t, d.Write(t.Context(), NoTeam, func(tx *Tx) error {
			tx.Exec(`CREATE TABLE later (word TEXT)`)
			return nil
		}))
		time.Sleep(flushRetry)
		synctest.Wait()
		require.Zero(t, Unstored[wordRecord](d, record.Slot()))
	})
}

func TestCloseStoresWhatIsOwedAndTwoDatabasesShareNothing(t *testing.T) {
	other := openForTest(t)
	path := t.TempDir() + "/closed.db"
	d, err := OpenSQLite(t.Context(), path)
	require.NoError(t, err)
	require.NoError(t, d.Follow(Events{Changed: func(int64) {}, Connected: func() {}, Swept: func([]int64) {}}))
	require.NoError(t, d.Write(t.Context(), NoTeam, func(tx *Tx) error {
		tx.Exec(`CREATE TABLE words (word TEXT)`)
		return nil
	}))
	d.WriteBehind(1, insert("behind"))
	d.StoreLater(wordRecord{1, "words", "record"}, time.Hour)
	d.Hint(1)
	require.NoError(t, d.Close())
	require.NoFileExists(t, path+"-wal")

	d, err = OpenSQLite(t.Context(), path)
	require.NoError(t, err)
	defer d.Close()
	require.Equal(t, []string{"behind", "record"}, words(t, d))
	require.Empty(t, words(t, other))
}
