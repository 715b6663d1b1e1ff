package watch

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// keeper is park for a subscriber that is handed its changes. Its one company keeps the hub from guessing.
func (r rig) keeper(key string) *Subscription {
	r.park(ourTeam, "company")
	s := r.park(ourTeam, key)
	s.Keep()
	return s
}

func TestKeepersShareOneReadingOfAChange(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		one, other, elsewhere := r.keeper("a"), r.keeper("a"), r.keeper("b")
		r.write(ourTeam, "a", "c")
		require.Equal(t, []bool{true, true, false}, woken(one, other, elsewhere))

		kept := one.Take()
		require.False(t, kept.MustLook)
		require.Len(t, kept.Changes, 1)
		require.Same(t, kept.Changes[0], other.Take().Changes[0])
		require.Equal(t, kept.Changes[0].Rev+1, kept.End.Rev)
		require.Equal(t, KeptChanges{End: kept.End}, elsewhere.Take())
		require.Zero(t, one.Take())

		r.WakeAll()
		require.True(t, one.Take().MustLook)
	})
}

func TestAKeeperThatTakesNothingHoldsLittle(t *testing.T) {
	withHub(t, func(t *testing.T, r rig) {
		deaf, keen := r.keeper("a"), r.keeper("a")
		for range 6 {
			r.write(ourTeam, slices.Repeat([]string{"a"}, mostKept-1)...)
			kept := keen.Take()
			require.Len(t, kept.Changes, mostKept-1)
			require.False(t, kept.MustLook, "it pays for the other")
		}
		kept := deaf.Take()
		require.Len(t, kept.Changes, mostKept)
		require.True(t, kept.MustLook)

		r.look(deaf)
		r.write(ourTeam, "a")
		require.Equal(t, keen.Take(), deaf.Take())
	})
}
