//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const repository = "../.."

// codeBlocks returns a page's fenced blocks in one language.
func codeBlocks(t *testing.T, page, language string) []string {
	text, err := os.ReadFile(filepath.Join(repository, page))
	require.NoError(t, err)
	var blocks []string
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, block[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

// builtCheckout stands in for a clone after `make build`, which `make test` has just run.
// Building again in another folder would compile every package anew.
func builtCheckout(t *testing.T) string {
	dir := t.TempDir()
	makefile, err := filepath.Abs(filepath.Join(repository, "Makefile"))
	require.NoError(t, err)
	require.NoError(t, os.Symlink(makefile, filepath.Join(dir, "Makefile")))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o755))
	require.NoError(t, os.Symlink(testbed.Binary(t), filepath.Join(dir, "bin", "teamboard")))
	return dir
}

// script starts a shell script whose children all end with the test.
func (s shell) script(dir, script string) *job {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	j := s.startCommand(cmd)
	s.t.Cleanup(func() {
		if cmd.ProcessState == nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			_ = cmd.Wait()
		}
	})
	return j
}

// Only the port and the data folder differ from a reader's, so that the test leaves a developer's own server alone.
func TestTheReadmeRunsAsWritten(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "curl")
	testbed.Need(t, "make")
	blocks := codeBlocks(t, "README.md", "sh")
	start := slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, "make run") })
	require.Regexp(t, `^git clone .*\nmake build`, blocks[start-1], "builtCheckout stands in for these two steps")
	makeRun := blocks[start]

	dir := builtCheckout(t)
	sh := shell{t: t, env: []string{"TEAMBOARD_DATA=" + filepath.Join(t.TempDir(), "data")}}
	server := sh.with("TEAMBOARD_LISTEN=127.0.0.1:0").script(dir, `make() { command make --old-file=build "$@"; }; `+makeRun)
	listening := regexp.MustCompile(`listening on (\S+)\n`)
	server.prints("listening on")
	url := listening.FindStringSubmatch(server.stdout.String())[1]

	rest := strings.ReplaceAll(strings.Join(blocks[start+1:], ""), "http://127.0.0.1:7700", url)
	out := sh.with("TEAMBOARD_URL="+url).script(dir, rest).exits(0)
	var watches []testbed.JSON
	for _, line := range regexp.MustCompile(`(?m)^\{.*"reason":.*$`).FindAllString(out, -1) {
		watches = append(watches, parse(t, line))
	}
	require.Len(t, watches, 2, out)
	require.Equal(t, "condition", watches[0].Str("reason"))
	require.Equal(t, "schema", watches[0].Str("changes.0.key"))
	require.Equal(t, "steer", watches[1].Str("reason"))
	require.Equal(t, "Stop: we need four tables", watches[1].Str("steer_content"))
	require.NotContains(t, out, `"error"`)
}

func TestTheManualsAgentOutlastsAPause(t *testing.T) {
	team := newTeam(t, "ada")
	testbed.Need(t, "curl")
	testbed.Need(t, "jq")
	script := codeBlocks(t, "docs/agents/http.md", "bash")[0]
	agent := as(t, team.Member("ada")).startCommand(exec.CommandContext(t.Context(), testbed.Need(t, "bash"), "-c", script))
	user := as(t, team.User)

	user.ok("pause")
	agent.prints("409")
	user.ok("resume")
	user.ok("call", "task_create", "subject=hello")
	user.ok("call", "safe_wait", "tasks=t1")
	require.Equal(t, "HELLO", user.ok("get", "results/t1"))

	team.Member("ada").AwaitPresence("waiting")
	user.ok("team", "close", team.Name)
	agent.exits(0)
}

func TestTheManualsSQLRunsAsWritten(t *testing.T) {
	t.Parallel()
	team := testbed.Start(t, testbed.SQLite).NewTeamWith(t, testbed.Args{"name": "apollo"}, "ada")
	out, err := team.Server.SQL(t, codeBlocks(t, "docs/using/other-writers.md", "sql")[0])
	require.NoError(t, err, out)
	user := as(t, team.User)
	require.Equal(t, "passing", user.ok("get", "build/main"))
	require.Regexp(t, `ada +done .*merged`, user.ok("status"))
}
