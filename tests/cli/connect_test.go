package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/teamboard/teamboard/internal/testbed"
)

// tokenless is a shell on the server's machine with no token in its environment.
func tokenless(t *testing.T, team *testbed.Team) shell {
	return shell{t: t, env: []string{"TEAMBOARD_URL=" + team.Server.URL, "TEAMBOARD_DATA=" + team.Server.DataDir, "TEAMBOARD_TEAM=" + team.Name}}
}

func TestOperatorTokenIsUsedOnlyWhenAskedFor(t *testing.T) {
	team := newTeam(t, "ada")
	sh := tokenless(t, team)
	require.Regexp(t, "no token: set TEAMBOARD_TOKEN.*--operator", sh.fails("steer", "ada", "stop"))
	require.Empty(t, team.Member("ada").Call("read_messages", nil).List("messages"))
	require.Equal(t, "operator", sh.json("token", "whoami", "--operator").Str("kind"))

	agent := sh.with("TEAMBOARD_TOKEN=" + team.Member("ada").Token)
	require.Equal(t, "ada", agent.json("token", "whoami").Str("member"))
	require.Equal(t, "ada", agent.with("TEAMBOARD_OPERATOR=1").json("token", "whoami").Str("member"))
	require.Equal(t, "operator", agent.json("token", "whoami", "--operator").Str("kind"))
}

func TestTokenFileAsEditorsSaveIt(t *testing.T) {
	team := newTeam(t)
	token := team.Server.OperatorToken
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(token + "\r\n")
	require.NoError(t, err)
	dir := t.TempDir()
	whoami := []string{"token", "whoami", "--operator", "--data", dir}
	require.Contains(t, tokenless(t, team).fails(whoami...), "operator.token does not exist")

	save := func(text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "operator.token"), []byte(text), 0o600))
	}
	for _, saved := range []string{token, "\uFEFF" + token + "\r\n", " " + token + " \n\n", wide} {
		save(saved)
		require.Equal(t, "operator", tokenless(t, team).json(whoami...).Str("kind"))
	}
	for saved, cause := range map[string]string{"\n": "is empty", token + "\nmore": "line break", "another": "name it with --data"} {
		save(saved)
		require.Contains(t, tokenless(t, team).fails(whoami...), cause)
	}
}

func TestURLAndTokenAsTyped(t *testing.T) {
	team := newTeam(t)
	sh := as(t, team.Lead)
	for _, env := range []string{
		"TEAMBOARD_URL=" + team.Server.URL + "/",
		"TEAMBOARD_URL=" + strings.TrimPrefix(team.Server.URL, "http://"),
		"TEAMBOARD_TOKEN=\uFEFF" + team.Lead.Token + "\r",
	} {
		require.Equal(t, team.Name, sh.with(env).json("status").Str("team"), env)
	}
}

func TestErrorsNameTheCauseAndTheFix(t *testing.T) {
	team := newTeam(t, "ada")
	sh := as(t, team.User)
	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()

	for _, command := range []string{"status", "watch", "tail", "inbox --wait", "steer ada --wait stop", "get k"} {
		args := strings.Fields(command)
		require.Regexp(t, "no server at "+gone.URL+".*teamboard serve", sh.with("TEAMBOARD_URL="+gone.URL).fails(args...))
		require.Regexp(t, "(?s)unauthenticated.*TEAMBOARD_TOKEN", sh.with("TEAMBOARD_TOKEN=wrong").fails(args...))
		require.Contains(t, sh.with("TEAMBOARD_URL="+stranger.URL).fails(args...), "check TEAMBOARD_URL")
	}
	for command, want := range map[string]string{
		"get":                      "Usage: teamboard get KEY",
		"put k two words":          "quote text that has spaces",
		"team crate x":             `unknown command "crate"`,
		"completion tcsh":          `unknown command "tcsh"`,
		"runner ada":               "Usage: teamboard runner",
		"setup --wrp":              "`teamboard setup --help` lists the flags",
		"team purge " + team.Name:  "`teamboard team close NAME`",
		"team update":              "nothing to change",
		"watch --timeout soon":     "90s, 5m",
		"steer adda stop":          "ada",
		"call write_blackboard k":  "not name=value",
		"call write_blackboard {k": "not a JSON object",
		"call write_blakboard":     "write_blackboard",
	} {
		require.Contains(t, sh.fails(strings.Fields(command)...), want, command)
	}
}
