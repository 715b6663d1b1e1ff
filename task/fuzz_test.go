package task

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
)

func FuzzPaths(f *testing.F) {
	for _, seed := range [][2]string{
		{"./a/../b", "b/"}, {`src\api`, "src/api/x.go"}, {".", "../a"}, {"/", "/etc"}, {"..", "../.."}, {"a", "ab"},
		{"e\u0301", "\u00e9/x"}, {" ", "a\n"}, {"a /", "./ a"}, {strings.Repeat("\u0958", wire.MaxPath/3), "a"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		if !utf8.ValidString(first) || !utf8.ValidString(second) {
			return // refused as an argument
		}
		clean, err := CleanPaths([]string{first, second})
		if err != nil {
			require.True(t, fault.Is(err, fault.InvalidArgument), "%v", err)
			return
		}
		// What a result shows must name the same paths when it is passed back.
		again, err := CleanPaths(clean)
		require.NoError(t, err)
		require.Equal(t, clean, again)
		for _, p := range clean {
			require.NotContains(t, p, `\`)
			require.True(t, Covers(p, p), p)
			if inside, err := CleanPaths([]string{p + "/x"}); err == nil {
				require.True(t, Covers(p, inside[0]), p)
				require.False(t, Covers(inside[0], p), p)
			}
		}
		if len(clean) == 2 {
			require.False(t, Covers(clean[0], clean[1]) && Covers(clean[1], clean[0]), "%q are one path", clean)
		}
	})
}
