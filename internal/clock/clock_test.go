package clock

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	offlineAfter = 10 * time.Minute
	// offlineLag allows for a sign of life that another server has yet to store.
	offlineLag = 2 * time.Second
)

// rig is a clock on a real database, with a team of a lead and ada. Its time passes only while the test sleeps.
type rig struct {
	*Clock
	t   *testing.T
	ada *team.Actor
}

func withClock(t *testing.T, test func(t *testing.T, r rig)) {
	synctest.Test(t, func(t *testing.T) {
		store, err := db.OpenSQLite(context.Background(), filepath.Join(t.TempDir(), "test.db"))
		require.NoError(t, err)
		defer store.Close()
		r := rig{Clock: New(store, team.NewPresence(store)), t: t}
		defer r.Stop()
		operator := team.Token{Kind: wire.KindOperator}
		require.NoError(t, store.Write(t.Context(), db.NoTeam, func(tx *db.Tx) error {
			args := wire.TeamCreateArgs{Name: "apollo", Members: []wire.Profile{{Name: "ada"}}}
			args.OfflineAfter = new(offlineAfter.Seconds())
			founding, err := team.Found(operator, args)
			require.NoError(t, err)
			_, err = founding.Create(tx)
			require.NoError(t, err)
			created := founding.Team
			ada, err := team.FindMember(tx, created.ID, "ada")
			r.ada = &team.Actor{Token: operator, Team: created, Member: *ada}
			return err
		}))
		r.ReconsiderAll()
		test(t, r)
	})
}

func (r rig) pass(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

func (r rig) number(query string) (n int64) {
	require.NoError(r.t, r.store.Read(r.t.Context(), func(tx *db.Tx) error {
		n = tx.Int(query)
		return nil
	}))
	return n
}

func (r rig) write(fn func(tx *db.Tx)) {
	require.NoError(r.t, r.store.Write(r.t.Context(), r.ada.Team.ID, func(tx *db.Tx) error {
		fn(tx)
		return nil
	}))
	r.Notice(r.ada.Team.ID)
}

func (r rig) adaIsOffline() bool {
	return r.number(`SELECT count(*) FROM members WHERE name = 'ada' AND offline`) == 1
}

func TestSilentMemberGoesOfflineAtItsDeadlineAndOnce(t *testing.T) {
	withClock(t, func(t *testing.T, r rig) {
		r.pass(offlineAfter)
		require.False(t, r.adaIsOffline())
		r.pass(offlineLag)
		require.True(t, r.adaIsOffline())

		r.ReconsiderAll()
		r.pass(time.Hour)
		require.EqualValues(t, 1, r.number(`SELECT count(*) FROM log WHERE type = 'member.presence' AND name = 'ada'`))
	})
}

func TestSignOfLifeMovesTheDeadline(t *testing.T) {
	withClock(t, func(t *testing.T, r rig) {
		r.pass(offlineAfter - time.Second)
		r.presence.Seen(r.ada)
		r.pass(offlineAfter)
		require.False(t, r.adaIsOffline())
		r.pass(offlineLag)
		require.True(t, r.adaIsOffline())
	})
}

func TestShorterSettingBringsTheDeadlineForward(t *testing.T) {
	withClock(t, func(t *testing.T, r rig) {
		r.pass(time.Second)
		r.Notice(db.TeamList)
		r.write(func(tx *db.Tx) { tx.Exec(`UPDATE teams SET offline_after = 5000`) })
		r.pass(6 * time.Second)
		require.True(t, r.adaIsOffline())
	})
}

func TestCheckThatFailsIsRepeated(t *testing.T) {
	withClock(t, func(t *testing.T, r rig) {
		r.write(func(tx *db.Tx) {
			tx.Exec(`CREATE TRIGGER broken BEFORE UPDATE ON members BEGIN SELECT RAISE(ABORT, 'broken'); END`)
		})
		r.pass(offlineAfter + offlineLag)
		require.False(t, r.adaIsOffline())

		require.NoError(t, r.store.Write(t.Context(), db.NoTeam, func(tx *db.Tx) error {
			tx.Exec(`DROP TRIGGER broken`)
			return nil
		}))
		r.pass(retryAfter)
		require.True(t, r.adaIsOffline())
	})
}

func TestStoppedClockDoesNothing(t *testing.T) {
	withClock(t, func(t *testing.T, r rig) {
		r.Stop()
		r.ReconsiderAll()
		r.pass(2 * offlineAfter)
		require.False(t, r.adaIsOffline())
	})
}

func TestClosedTeamIsForgottenAndLeavesNoTimer(t *testing.T) {
	withClock(t, func(t *testing.T, r rig) {
		r.write(func(tx *db.Tx) { tx.Exec(`UPDATE teams SET closed_at = $1`, tx.Now) })
		r.pass(offlineAfter + offlineLag)
		require.False(t, r.adaIsOffline())
		r.mu.Lock()
		defer r.mu.Unlock()
		require.Empty(t, r.teams)
		require.Zero(t, r.next)
		require.Zero(t, r.pulse.last.Load())
	})
}

func TestOnlyASleepExtendsAReservationAndOnlyOnALoneServer(t *testing.T) {
	withClock(t, func(t *testing.T, r rig) {
		const ttl, slept = time.Minute, 20 * time.Second
		r.write(func(tx *db.Tx) {
			_, err := task.Reserve(tx, r.ada, []string{"src"}, ttl, "")
			require.NoError(t, err)
		})
		end := func() db.Time { return db.Time(r.number(`SELECT expires_at FROM reservations`)) }
		firstEnd := end()
		// On a laptop that sleeps, timers stand still and the wall clock goes on.
		sleep := func() {
			r.pulse.timer.Stop()
			r.pass(slept)
			r.CatchUp()
		}

		r.pass(2 * beatsAfterChange)
		r.CatchUp()
		require.Equal(t, firstEnd, end())
		sleep()
		require.Equal(t, firstEnd.Add(slept), end())
		r.SetAlone(false)
		sleep()
		require.Equal(t, firstEnd.Add(slept), end())

		r.pass(ttl)
		require.Zero(t, r.pulse.last.Load(), "with no reservation left, the pulse has stopped")
	})
}
