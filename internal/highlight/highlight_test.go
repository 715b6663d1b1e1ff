package highlight

import (
	"html"
	"html/template"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func noHurry() time.Time { return time.Now().Add(time.Minute) }

func TestCommonLanguagesAreKnownByTheirFileNames(t *testing.T) {
	for path, code := range map[string]string{
		"main.go": "return `a`", "src/app.py": `return "a"`, "ci.yaml": `a: "a"`, "a/b.tsx": `return "a"`,
		"lib.rs": `let a = "a";`, "run.sh": `echo "a"`, "index.html": `<script>f("a")</script>`, "q.sql": `SELECT 'a'`,
	} {
		lines, finished := OfFile(path).Lines(code, noHurry())
		require.True(t, finished, path)
		require.Contains(t, lines[0], `<i class="string">`, path)
	}
	for _, path := range []string{"notes", "notes.txt", "plan/schema", "a.[", ""} {
		require.False(t, OfFile(path).IsCode(), path)
	}
}

func TestMarkingNeverChangesTheText(t *testing.T) {
	marks := regexp.MustCompile(`<i class="[a-z]+">|</i>`)
	pieces := []string{"\n", "\r\n", `"`, "`", "/*", "*/", "#", "<b>", "</i>", "&", "if ", "x", "1", "é", "\xff", " "}
	rapid.Check(t, func(t *rapid.T) {
		language := Named(rapid.SampledFrom([]string{"go", "python", "html", "yaml", "none"}).Draw(t, "language"))
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), "")
		var want, got []string
		for line := range strings.Lines(text) {
			want = append(want, strings.TrimRight(line, "\r\n"))
		}
		lines, _ := language.Lines(text, noHurry())
		for _, line := range lines {
			bare := marks.ReplaceAllString(string(line), "")
			require.NotContains(t, bare, "<")
			got = append(got, html.UnescapeString(bare))
		}
		require.Equal(t, want, got)
	})
}

func TestPastTheDeadlineCodeIsPlain(t *testing.T) {
	lines, finished := Named("go").Lines("if a < b {\n}\n", time.Now().Add(-time.Second))
	require.False(t, finished)
	require.Equal(t, []template.HTML{"if a &lt; b {", "}"}, lines)
}
