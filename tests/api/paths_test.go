package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func (a agent) reserve(paths ...string) obj {
	a.t.Helper()
	return a.Call("reserve_paths", args{"paths": paths})
}

func (a agent) cannotReserve(paths ...string) obj {
	a.t.Helper()
	return a.Fail("reserved", "reserve_paths", args{"paths": paths})
}

func TestReservationsAreExclusive(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		held := c.ada.Call("reserve_paths", args{"paths": []string{"./src/api/", "README.md"}, "note": "renaming"})
		require.ElementsMatch(t, []string{"src/api", "README.md"}, held.Strings("paths"))
		require.WithinDuration(t, time.Now().Add(1800*time.Second), isTime(t, held.Str("expires_at")), time.Minute)

		for _, path := range []string{"src/api", "src/api/", `src\api`, "./src/web/../api", "src//api", "src/api/deep/file.go", "src", "."} {
			says(t, c.bob.cannotReserve("free", path), "ada")
		}
		c.lead.reserve("free", "src/api2", "src/ap", "README")
		c.ada.reserve("src/api/own.go")

		c.bob.Call("release_paths", args{"paths": "README.md"})
		c.bob.cannotReserve("README.md")
		c.ada.Call("release_paths", args{"paths": `.\README.md`})
		c.bob.reserve("README.md")
		c.bob.cannotReserve("src/api")

		require.Equal(t, map[string]int{"": 1, "reserved": 2}, atOnce(t, "reserve_paths", args{"paths": "raced"}, c.lead, c.ada, c.bob))
	})
}

func TestReservationEnds(t *testing.T) {
	queue := args{"paths": "src/main.go", "watch": true}
	cases{
		"on release, waking who waits for it": func(t *testing.T, c crew) {
			c.ada.reserve("src")
			hasReason(t, "timeout", c.bob.glance("reserve_paths", queue))
			wait := c.bob.Park("reserve_paths", queue)
			c.ada.Call("release_paths", args{"paths": "src"})
			has(t, endsWith(t, "condition", wait), args{"paths.0": "src/main.go"})
			says(t, c.ada.cannotReserve("src"), "bob")
		},
		"at its ttl, which reserving again renews": func(t *testing.T, c crew) {
			first := isTime(t, c.ada.Call("reserve_paths", args{"paths": "src", "ttl": 100}).Str("expires_at"))
			require.True(t, isTime(t, c.ada.reserve("src").Str("expires_at")).After(first))
			wait := c.bob.Park("reserve_paths", queue)
			expires := isTime(t, c.ada.Call("reserve_paths", args{"paths": "src", "ttl": 0.2}).Str("expires_at"))
			endsWith(t, "condition", wait)
			require.False(t, time.Now().Before(expires))
		},
		"when the holder is done or failed": func(t *testing.T, c crew) {
			for _, status := range []string{"done", "failed"} {
				c.ada.setStatus("busy")
				c.ada.reserve("src")
				wait := c.bob.Park("reserve_paths", queue)
				c.ada.setStatus(status)
				endsWith(t, "condition", wait)
				c.bob.Call("release_paths", args{"paths": "src/main.go"})
			}
		},
		"but not when it goes offline": func(t *testing.T, c crew) {
			c.ada.reserve("src")
			c.vanish(c.ada)
			says(t, c.bob.cannotReserve("src"), "ada")
		},
	}.run(t)
}
