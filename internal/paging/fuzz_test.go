package paging_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/paging"
)

func FuzzPageToken(f *testing.F) {
	for _, seed := range []string{"", " ", "bDE1OmEvYg", "bDE1OmEvYg==", "a/b", "日本語", "12", "-1", "1.2.3", "0.-1.0", "99999999999999999999", "\x00", "\xff"} {
		f.Add(seed)
	}
	const placeFormat = "%d.%d.%d"
	list, search := paging.Tokens("list_blackboard"), paging.Tokens("search_blackboard")
	f.Fuzz(func(t *testing.T, text string) {
		// Text is tried as a token, and as the position in a well-formed one.
		for _, token := range []string{text, search.Make(text)} {
			var place blackboard.Place
			if err := search.Scan(token, placeFormat, &place.Tier, &place.Below, &place.Skip); err != nil {
				require.True(t, fault.Is(err, fault.InvalidArgument), "%v", err)
				continue
			}
			require.True(t, place.Tier >= 0 && place.Below >= 0 && place.Skip >= 0, "%+v", place)
			var again blackboard.Place
			token = search.Make(fmt.Sprintf(placeFormat, place.Tier, place.Below, place.Skip))
			require.NoError(t, search.Scan(token, placeFormat, &again.Tier, &again.Below, &again.Skip))
			require.Equal(t, place, again)
		}

		// A list can go on after any key, and what it goes on after is safe to query.
		position, err := list.Position(list.Make(text))
		if err == nil || blackboard.CheckKey(text) == nil {
			require.NoError(t, err)
			require.Equal(t, []byte(text), []byte(string([]rune(position))))
			require.NotContains(t, position, "\x00")
		}
		_, err = search.Position(list.Make(text))
		require.Error(t, err, "one tool took another's token")
	})
}
