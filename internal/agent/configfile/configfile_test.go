package configfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func addServer(settings Table) error {
	if settings["servers"] == nil {
		settings["servers"] = Table{}
	}
	settings["servers"].(Table)["new"] = Table{"command": "a b", "args": []any{"x", "<y>"}, "timeout": 300, "env": Table{"K": "v"}}
	return nil
}

func removeServer(settings Table) error {
	servers := settings["servers"].(Table)
	delete(servers, "new")
	if len(servers) == 0 {
		delete(settings, "servers")
	}
	return nil
}

func edit(t *testing.T, name, text string, change func(Table) error) string {
	out, err := Edit(name, []byte(text), change)
	require.NoError(t, err, text)
	return string(out)
}

func TestAddsInTheFilesOwnStyle(t *testing.T) {
	require.Equal(t, `{
	"a": 1, // one
	"servers": {
		"new": {
			"command": "a b",
			"timeout": 300,
			"args": ["x", "<y>"],
			"env": {
				"K": "v"
			}
		}
	}
}
`, edit(t, "f.json", "{\n\t\"a\": 1 // one\n}\n", addServer))

	require.Equal(t, `a = 1 # one

[servers.new]
command = "a b"
timeout = 300
args = ["x", "<y>"]
env = { K = "v" }
`, edit(t, "f.toml", "a = 1 # one\n", addServer))
}

func TestUndoingAnEditRestoresEveryByte(t *testing.T) {
	for name, text := range map[string]string{
		"none.json":     "",
		"line.json":     `{"a":1,"servers":{"old":{}}}`,
		"comments.json": "// top\n{\n  /* a */ \"a\": 1e400, // b\n  \"servers\": {\n    \"old\": {} // c\n    // d\n  }\n}\n// end",
		"only.json":     "{\n  // nothing yet\n}\n",
		"commas.json":   "{\n  \"servers\": {\n    \"old\": [1, 2,], // c\n  },\n}\n",
		"windows.json":  "\uFEFF{\r\n    \"a\": \"\\u00e9 // no comment\"\r\n}\r\n",
		"twice.json":    `{"servers": {"x": 1}, "servers": {"y": 2}}`,
		"none.toml":     "",
		"tables.toml":   "# top\nat = 1979-05-27\nn = nan\n\n[servers.old] # c\nx = '''\n[servers.new]\n'''\n\n[[z]]\nk = 1\n# end\n",
		"dotted.toml":   "servers.old.x = 1\n",
		"header.toml":   "[servers]\nold = { x = 1 }\n",
		"inline.toml":   "servers = { old = { x = 1 } } # c\n",
		"windows.toml":  "\uFEFFa = 1\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			added := edit(t, name, text, addServer)
			require.Contains(t, added, "<y>")
			require.Equal(t, added, edit(t, name, added, addServer), "twice is the same as once")
			require.Equal(t, text, edit(t, name, added, removeServer))
		})
	}
}

func TestReadsUTF16(t *testing.T) {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"a": "é"}`)
	require.NoError(t, err)
	require.Contains(t, edit(t, "f.json", text, addServer), `{"a": "é", "servers"`)
}

func TestRefusesWhatItCannotRead(t *testing.T) {
	for _, c := range []struct{ name, text, cause string }{
		{"f.json", "{\n  \"a\": \n}", "line 3"},
		{"f.json", "[]", "not a JSON object"},
		{"f.json", "{\"a\": \"\xe9\"}", "not UTF-8"},
		{"f.toml", "a = 1\nb = \n", "line 2"},
		{"f.toml", "a = 1\na = 2\n", "already defined"},
	} {
		_, err := Edit(c.name, []byte(c.text), addServer)
		require.ErrorContains(t, err, c.cause)
	}
}

func tables(depth int) *rapid.Generator[Table] {
	scalar := rapid.SampledFrom([]any{"s", "# \" //", 1, true})
	values := []*rapid.Generator[any]{scalar, rapid.SliceOfN(scalar, 0, 3).AsAny()}
	if depth > 0 {
		values = append(values, tables(depth-1).AsAny(), tables(depth-1).AsAny())
	}
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c.d"}), rapid.OneOf(values...), 0, 3)
}

func become(want Table) func(Table) error {
	return func(settings Table) error {
		clear(settings)
		for key, value := range want {
			settings[key] = value
		}
		return nil
	}
}

func TestAnyEditKeepsEveryComment(t *testing.T) {
	for name, mark := range map[string]string{"f.json": "//", "f.toml": "#"} {
		for seed := range 1000 {
			from, to := tables(2).Example(2*seed), tables(2).Example(2*seed+1)
			var text strings.Builder
			var comments []string
			for line := range strings.Lines(edit(t, name, "", become(from))) {
				comments = append(comments, fmt.Sprintf("%s note %d.", mark, len(comments)))
				fmt.Fprintln(&text, strings.TrimSuffix(line, "\n"), comments[len(comments)-1])
			}
			edited := edit(t, name, text.String(), become(to))
			got, err := Decode(name, []byte(edited))
			require.NoError(t, err)
			require.True(t, equal(to, got), edited)
			for _, comment := range comments {
				require.Contains(t, edited, comment)
			}
		}
	}
}
