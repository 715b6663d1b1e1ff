package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestPutThenGetIsByteForByte(t *testing.T) {
	sh := as(t, newTeam(t).Lead)
	for key, value := range map[string]string{
		"plain":              "no final line break",
		"notes/日本語 50%?#.md": "crlf\r\n\x1b[1mbold\r\n\n",
		"a%2Fb":              strings.Repeat("a line\n", 2500), // several pages
		"empty":              "",
	} {
		sh.piping(value).ok("put", key, "-")
		require.Equal(t, value, sh.ok("get", key), key)
		require.Equal(t, value, sh.json("get", key).Str("value"), key)
		sh.ok("put", key, "later")
		require.Equal(t, value, sh.ok("get", key, "--version", "1"), key)
	}
}

func TestPutReadsTextAsSavedAndRefusesTheRest(t *testing.T) {
	sh := as(t, newTeam(t).Lead)
	for _, saved := range []string{"\uFEFFé", "\xff\xfe\xe9\x00"} {
		sh.piping(saved).ok("put", "k", "-")
		require.Equal(t, "é", sh.ok("get", "k"))
	}
	require.Contains(t, sh.piping("caf\xe9").fails("put", "k"), "save it as UTF-8")
	require.Contains(t, sh.piping("\uFEFFcaf\xe9").fails("put", "k"), "save it as UTF-8")
	require.Contains(t, sh.fails("put", "k"), "stdin is empty")
	require.Contains(t, sh.fails("put", "k", "caf\xe9"), "not valid UTF-8")
	require.Contains(t, sh.piping(strings.Repeat("x", 1<<20+1)).fails("put", "k"), "too_large")
	require.Equal(t, "é", sh.ok("get", "k"))
}

func TestVersions(t *testing.T) {
	sh := as(t, newTeam(t).User)
	require.Equal(t, "Wrote log, version 1.\n", sh.ok("put", "log", "one", "--expected-version", "0"))
	sh.ok("put", "log", "two", "--append")
	require.Equal(t, "one\ntwo", sh.ok("get", "log"))
	require.Equal(t, "one", sh.ok("get", "log", "--version", "1"))

	refused := parse(t, sh.start("put", "log", "three", "--expected-version", "1", "--json").exits(exitError))
	require.Equal(t, "version_conflict", refused.Str("error.code"))
	require.Equal(t, 2, refused.Int("error.current_version"))

	sh.ok("rm", "log")
	require.Contains(t, sh.fails("get", "log"), "not_found")
}

func TestLsJoinsAllPages(t *testing.T) {
	team := newTeam(t)
	out, err := team.Server.SQL(t, fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 1200)
		INSERT INTO board (team, key, value, written_by) SELECT '%s', 'n/' || i, 'v', 'ci' FROM n;`, team.Name))
	require.NoError(t, err, out)
	sh := as(t, team.User)
	sh.ok("put", "other", "hello")

	listed := sh.json("ls", "n/")
	require.Len(t, listed.List("keys"), 1200)
	require.Nil(t, listed.Get("next_page"))
	require.Regexp(t, `^KEY +VERSION +BYTES +BY +WRITTEN +PREVIEW\nother +1 +5 +user +\w+ ago +hello\n$`, sh.ok("ls", "o"))
}

func TestSearch(t *testing.T) {
	team := newTeam(t)
	team.Lead.Call("write_blackboard", testbed.Args{"key": "menu", "value": "The café opens at nine"})
	team.Lead.Call("write_blackboard", testbed.Args{"key": "plan", "value": "Three tables"})
	sh := as(t, team.User)
	require.Regexp(t, `\nmenu +1 +.*café`, sh.ok("search", "CAFE", "opens"))
	require.Empty(t, sh.json("search", "cafe", "--prefix", "plan").List("matches"))
}
