package watch

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/teamboard/teamboard/internal/db"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ourTeam, otherTeam = 1, 2

// rig is a hub on a real database.
type rig struct {
	*Hub
	t *testing.T
}

func withHub(t *testing.T, test func(t *testing.T, r rig)) {
	synctest.Test(t, func(t *testing.T) {
		store, err := db.OpenSQLite(context.Background(), filepath.Join(t.TempDir(), "test.db"))
		require.NoError(t, err)
		defer store.Close()
		r := rig{NewHub(store), t}
		r.write(ourTeam, "first")
		r.write(otherTeam, "first")
		test(t, r)
	})
}

func (r rig) transact(fn func(tx *db.Tx)) {
	require.NoError(r.t, r.store.Write(r.t.Context(), db.NoTeam, func(tx *db.Tx) error {
		fn(tx)
		return nil
	}))
}

// write commits a change to each key, and returns once the hub has dealt with them.
func (r rig) write(team int64, keys ...string) {
	r.transact(func(tx *db.Tx) {
		for _, key := range keys {
			tx.Exec(`INSERT INTO log_append (team_id, at, type, actor, author, weight, member_id, name, number, detail)
				VALUES ($1, 0, 'key.written', 0, '', 1, 0, $2, 1, '')`, team, key)
		}
	})
	r.Changed(team)
	synctest.Wait()
}

// park subscribes to one key, and takes the first look.
func (r rig) park(team int64, key string) *Subscription {
	s := r.Subscribe(team, func(c *Change) bool { return c.Name == key })
	r.look(s)
	return s
}

func (r rig) look(s *Subscription) {
	r.transact(func(tx *db.Tx) { s.Seen(Head(tx, s.feed.team).Rev) })
}

// woken takes the wake-ups of these subscriptions.
func woken(subs ...*Subscription) (each []bool) {
	for _, s := range subs {
		each = append(each, len(s.Wake) > 0)
		if len(s.Wake) > 0 {
			<-s.Wake
		}
	}
	return each
}

func TestOnlyThoseWhomAChangeConcernsAreWoken(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		a := r.park(ourTeam, "a")
		b := r.park(ourTeam, "b")
		elsewhere := r.park(otherTeam, "a")
		everything := r.Subscribe(ourTeam, nil)

		r.write(ourTeam, "a", "c")
		require.Equal(t, []bool{true, false, false, true}, woken(a, b, elsewhere, everything))
		r.write(ourTeam, "b")
		require.Equal(t, []bool{false, true, false, true}, woken(a, b, elsewhere, everything), "a change wakes once")
		require.False(t, b.Heard().IsZero())
		require.True(t, b.Heard().IsZero())
	})
}

func TestCommitDuringTheFirstLookWakes(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		r.park(ourTeam, "b")
		looking := r.Subscribe(ourTeam, func(*Change) bool { return false })
		r.write(ourTeam, "a")
		require.Equal(t, []bool{true}, woken(looking))
	})
}

func TestLoneWaiterIsWokenOnAGuessOnlyOnce(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		lone := r.park(ourTeam, "a")
		for _, step := range []struct {
			key   string
			wakes bool
		}{{"b", true}, {"b", false}, {"a", true}} {
			r.write(ourTeam, step.key)
			require.Equal(t, []bool{step.wakes}, woken(lone))
		}
	})
}

func TestEveryoneLooksWhenTheHubCannotTell(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		a := r.park(ourTeam, "a")
		b := r.park(ourTeam, "b")
		r.write(ourTeam, make([]string, mostSorted)...)
		require.Equal(t, []bool{true, true}, woken(a, b), "too many changes")

		r.look(a)
		r.look(b)
		r.transact(func(tx *db.Tx) { tx.Exec(`DROP TABLE log`) })
		r.Sweep()
		synctest.Wait()
		require.Equal(t, []bool{true, true}, woken(a, b), "the read failed")
	})
}

func TestLookAtAnOldSnapshotLosesNoWakeUp(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		a := r.park(ourTeam, "a")
		r.write(ourTeam, "b")
		r.write(ourTeam, "b")
		woken(a)
		// The hub reads from where it has got to, and meanwhile the waiter reports an older revision.
		round := round{from: a.seen}
		a.Seen(1)
		a.feed.offer(round, []*Change{{Position: Position{Rev: round.from + 1}, Name: "a"}}, true)
		require.Equal(t, []bool{true}, woken(a))
	})
}

func TestLogThatHasBecomeShorterStillWakes(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		r.write(ourTeam, "lost", "lost", "lost")
		a := r.park(ourTeam, "a")
		b := r.park(ourTeam, "b")
		shared := func(value string) (got string) {
			require.NoError(t, r.store.Read(t.Context(), func(tx *db.Tx) error {
				got = Share(a, tx, 4, "key", func() string { return value })
				return nil
			}))
			return got
		}
		require.Equal(t, "old", shared("old"))
		require.Equal(t, "old", shared("not read"))

		r.transact(func(tx *db.Tx) { tx.Exec(`DELETE FROM log WHERE name = 'lost'`) })
		r.WakeAll()
		require.Equal(t, []bool{true, true}, woken(a, b))
		r.look(a)
		r.look(b)
		r.write(ourTeam, "a")
		require.Equal(t, []bool{true, false}, woken(a, b))
		require.Equal(t, "new", shared("new"))
	})
}

func TestHubKeepsNothingOfClosedSubscriptions(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		closed := r.park(ourTeam, "a")
		closed.Close()
		require.Empty(t, r.feeds)

		open := r.park(ourTeam, "a")
		closed.Close()
		r.write(ourTeam, "a")
		require.Equal(t, []bool{false, true}, woken(closed, open))
	})
}

func TestMarkPastTheLogIsNotStored(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		for _, rev := range []int64{1, 99} {
			OpenMark(r.store, ourTeam, 7, "tool", "").Advance(rev)
			r.store.Flush()
		}
		mark := OpenMark(r.store, ourTeam, 7, "tool", "a filter")
		r.transact(func(tx *db.Tx) { require.EqualValues(t, 1, mark.Rev(tx)) })
	})
}
