package web

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAValueIsShownAsItLooks(t *testing.T) {
	for value, format := range map[string]string{
		"green": asText, "42": asText, "{broken": asText, "": asText,
		`{"a": [1, "b"]}`: asJSON, "\ufeff[1]\r\n": asJSON,
		"# Plan": asMarkdown, "\ufeff# Plan\r\n": asMarkdown, "Steps:\r\n- one\r\n": asMarkdown,
	} {
		s := show("key", value, "")
		require.Equal(t, format, s.Format, value)
		require.Empty(t, s.Refusal, value)
	}
	require.Equal(t, asMarkdown, show("notes.md", "plain", "").Format)
	require.Equal(t, "it is not JSON", show("key", "plain", asJSON).Refusal)
}

func TestCodeIsKnownByItsKeyAndALongParagraphIsStillMarkdown(t *testing.T) {
	for key, value := range map[string]string{"src/app.py": "# Start\nimport os\n", "ci.yaml": "# CI\n- run: make\n"} {
		s := show(key, value, "")
		require.Equal(t, asCode, s.Format, key)
		require.Contains(t, s.HTML, `<i class="comment">#`, key)
	}
	paragraph := strings.Repeat("A sentence with a **strong** word in it. ", 600)
	require.Contains(t, show("notes.md", paragraph, "").HTML, "<strong>")
}

func TestMarkdownLinksOnlyToTheWebAndLoadsNothing(t *testing.T) {
	const live = `" target="_blank" rel="noopener noreferrer nofollow">`
	for source, want := range map[string]string{
		"[a](https://example.com/?a&b)":   `<a href="https://example.com/?a&amp;b` + live + `a</a>`,
		"![a](https://example.com/a.png)": `<a href="https://example.com/a.png` + live + `[image] a</a>`,
		"[a](javascript:x)":               "a",
		"[a](java&#9;script:x)":           "a",
		"[a](//example.com) [b](/signin)": "a b",
		"[a](http:/signin)":               "a",
		"![a](data:image/png;base64,AA)":  "[image] a",
		"<javascript:x>":                  "javascript:x",
		"<b>a</b>":                        "&lt;b&gt;a&lt;/b&gt;",
		"<script>a</script>":              "&lt;script&gt;a&lt;/script&gt;",
	} {
		require.EqualValues(t, "<p>"+want+"</p>\n", show("key", source, asMarkdown).HTML, source)
	}
}

func TestNoValueGrowsOutOfProportionWhenShown(t *testing.T) {
	for name, value := range map[string]string{
		"deep JSON":       strings.Repeat("[", 9000) + strings.Repeat("]", 9000),
		"a sparse table":  strings.Repeat("|a", 3000) + "\n" + strings.Repeat("|-", 3000) + "\n" + strings.Repeat("|\n", 20_000),
		"a long link":     "[a]: https://example.com/" + strings.Repeat("a", 2000) + "\n\n" + strings.Repeat("[a]\n", 30_000),
		"nested quotes":   strings.Repeat(">", 100_000),
		"a whole MiB":     strings.Repeat("- a\n", 1<<18),
		"unclosed things": strings.Repeat("[a](", 30_000),
	} {
		for _, format := range []string{asMarkdown, asJSON} {
			require.Less(t, len(show("key", value, format).HTML), 2<<20, name)
		}
	}
}
