// Package harness tests setup, hook and doctor on the real binary. tests/agents does so with real agent CLIs.
package harness

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/agent/configfile"
	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type args = testbed.Args

var harnesses = []string{"claude", "codex", "opencode", "gemini", "qwen"}

// project is a folder and the home of its user.
type project struct {
	t         *testing.T
	dir, home string
	env       []string
}

func newProject(t *testing.T) project {
	t.Parallel()
	home := t.TempDir()
	return project{t: t, dir: t.TempDir(), home: home, env: []string{"HOME=" + home, "PATH=" + filepath.Dir(testbed.Binary(t)) + ":" + os.Getenv("PATH")}}
}

func eachHarness(t *testing.T, test func(t *testing.T, p project, name string)) {
	t.Parallel()
	for _, name := range harnesses {
		t.Run(name, func(t *testing.T) { test(t, newProject(t), name) })
	}
}

func (p project) with(env ...string) project {
	p.env = slices.Concat(p.env, env)
	return p
}

func (p project) command(arguments ...string) *exec.Cmd {
	cmd := testbed.Command(p.t, arguments...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p project) run(arguments ...string) string {
	p.t.Helper()
	out, err := p.command(arguments...).CombinedOutput()
	require.NoError(p.t, err, "%s", out)
	return string(out)
}

func (p project) fail(arguments ...string) string {
	p.t.Helper()
	cmd := p.command(arguments...)
	out, _ := cmd.CombinedOutput()
	require.Equal(p.t, 1, cmd.ProcessState.ExitCode(), "%s", out)
	return string(out)
}

func envOf(c testbed.Caller) []string {
	return []string{"TEAMBOARD_URL=" + c.Server.URL, "TEAMBOARD_TOKEN=" + c.Token}
}

func asOperator(server *testbed.Server, arguments ...string) []string {
	return append(arguments, "--url", server.URL, "--operator", "--data", server.DataDir)
}

// join sets a harness up as ada, of a new team with bob.
func (p project) join(name string) *testbed.Team {
	p.t.Helper()
	team := testbed.Shared(p.t, testbed.SQLite).NewTeam(p.t, "ada", "bob")
	p.run(asOperator(team.Server, "setup", name, "--team", team.Name, "--member", "ada")...)
	return team
}

func (p project) save(files map[string]string) {
	for name, content := range files {
		path := filepath.Join(p.dir, name)
		require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(p.t, os.WriteFile(path, []byte(content), 0o644))
	}
}

func (p project) settings(name string) testbed.JSON {
	settings, err := configfile.Decode(name, []byte(filesIn(p.t, p.dir)[name]))
	require.NoError(p.t, err)
	return settings
}

func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}

// savedToken returns the latest token that setup has saved, and its file.
func (p project) savedToken() (token, path string) {
	for name, content := range filesIn(p.t, p.home) {
		if strings.Contains(name, "logins/") && strings.HasSuffix(name, ".json") {
			saved, err := configfile.Decode(name, []byte(content))
			require.NoError(p.t, err)
			return testbed.JSON(saved).Str("logins.0.token"), filepath.Join(p.home, name)
		}
	}
	return "", ""
}
