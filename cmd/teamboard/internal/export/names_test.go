package export

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func TestFileNames(t *testing.T) {
	want := map[string]string{
		"notes/plan.md": "notes/plan.md", "設計": "設計",
		"a": "a~2", "a/b": "a/b", "a~2": "a%7E2",
		"README.md": "README.md", "readme.md": "readme~2.md",
		"/abs": "%/abs", "x//y/": "x/%/y/%", "./dot": "%2E/dot",
		".git/config": "%2Egit/config", "-rf": "%2Drf", `C:\temp`: "C%3A%5Ctemp", "nul.txt": "%6Eul.txt", "end.": "end%2E",
	}
	require.Equal(t, want, fileNames(slices.Sorted(maps.Keys(want))))
}

func TestEveryKeyGetsAPathOfItsOwn(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "A", "/", "/", ".", " ", "é", "e\u0301", "~2", "%", `\`, strings.Repeat("長", 45), strings.Repeat("b/", 12)})
	key := rapid.Map(rapid.SliceOfN(piece, 1, 5), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfDistinct(key, rapid.ID).Draw(t, "keys")
		names := fileNames(keys)
		files, folders := map[string]bool{}, map[string]bool{}
		for _, key := range keys {
			name := strings.ToLower(norm.NFC.String(names[key]))
			require.True(t, filepath.IsLocal(name) && name != ".", name)
			require.False(t, files[name], name)
			files[name] = true
			for ; name != "."; name = path.Dir(name) {
				require.Less(t, len(path.Base(name)), 140)
				folders[path.Dir(name)] = true
			}
		}
		for name := range files {
			require.False(t, folders[name], name)
		}
	})
}
