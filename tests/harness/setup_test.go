package harness

import (
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const geminiSettings = `{
	// keep: mine
	"mcpServers": {
		"jobs": {
			"command": "node", /* keep: why */
			"args": ["jobs.js"],
			"env": {"A": "b"}
		}
	}
}`

// usersFiles are settings as people have them, each with a server named jobs.
var usersFiles = map[string]map[string]string{
	"claude": {
		".mcp.json": "{\r\n  \"mcpServers\": {\r\n    \"jobs\": {\r\n      \"command\": \"jobs\"\r\n    }\r\n  }\r\n}\r\n",
		".claude/settings.json": `{
    "permissions": {"allow": ["Bash(ls:*)"]},
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "say keep: done"}]}
        ]
    }
}
`,
	},
	"codex": {".codex/config.toml": `# keep: mine
model = "m"

[mcp_servers.jobs] # keep: why
command = "node" # keep: 22
args = ["jobs.js"]

[mcp_servers.jobs.env]
A = "b"
`},
	"opencode": {"opencode.jsonc": "\uFEFF" + `{
  "mcp": {
    "jobs": {
      "type": "local",
      "command": [
        "node", // keep: 22
        "jobs.js",
      ],
    },
  },
}
`},
	"gemini": {".gemini/settings.json": geminiSettings},
	"qwen":   {".qwen/settings.json": geminiSettings},
}

func TestSetupKeepsTheUsersFiles(t *testing.T) {
	eachHarness(t, func(t *testing.T, p project, name string) {
		p.save(usersFiles[name])
		p.run("setup", name, "--no-token")
		once := filesIn(t, p.dir)
		for file, content := range usersFiles[name] {
			require.Contains(t, once[file], "teamboard")
			require.Equal(t, strings.Count(content, "keep:"), strings.Count(once[file], "keep:"))
		}

		require.NotContains(t, p.run("setup", name, "--no-token"), "Wrote")
		require.Equal(t, once, filesIn(t, p.dir))

		require.Contains(t, p.run("setup", name, "--no-token", "--wrap"), `Wrapped "jobs"`)
		wrapped := filesIn(t, p.dir)
		require.Contains(t, strings.Join(slices.Collect(maps.Values(wrapped)), ""), `"proxy",`)
		p.run("setup", name, "--no-token", "--wrap")
		require.Equal(t, wrapped, filesIn(t, p.dir))
		p.run("setup", name, "--no-token", "--unwrap")
		require.Equal(t, once, filesIn(t, p.dir))

		p.run("setup", name, "--no-token", "--wrap=jobs")
		p.run("setup", name, "--remove")
		require.Equal(t, usersFiles[name], filesIn(t, p.dir))
	})
}

func TestRemoveLeavesAnEmptyFolderEmpty(t *testing.T) {
	eachHarness(t, func(t *testing.T, p project, name string) {
		p.run("setup", name, "--no-token")
		p.run("setup", name, "--remove")
		p.run("setup", name, "--remove")
		left, err := os.ReadDir(p.dir)
		require.NoError(t, err)
		require.Empty(t, left)
	})
}

func TestPrintShowsWhatSetupWrites(t *testing.T) {
	eachHarness(t, func(t *testing.T, p project, name string) {
		printed := p.run("setup", name, "--print")
		require.Empty(t, filesIn(t, p.dir))
		require.Empty(t, filesIn(t, p.home))
		p.run("setup", name, "--no-token")
		for file, content := range filesIn(t, p.dir) {
			require.Contains(t, printed, "==> "+file+" <==\n"+content)
		}
	})
}

func TestSetupTouchesNothingIfItCannotEditAFile(t *testing.T) {
	t.Parallel()
	for cause, c := range map[string]struct{ harness, file, content string }{
		"line 2":                 {"claude", ".claude/settings.json", "{\n  \"a\" 1}"},
		"line 1":                 {"codex", ".codex/config.toml", "model = \n"},
		"is not an object":       {"gemini", ".gemini/settings.json", `{"mcpServers": []}`},
		"is not a list":          {"qwen", ".qwen/settings.json", `{"hooks": {"Stop": "x"}}`},
		"teamboard did not writ": {"opencode", ".opencode/plugins/teamboard.js", "// my own"},
	} {
		t.Run(cause, func(t *testing.T) {
			p := newProject(t)
			files := map[string]string{c.file: c.content}
			p.save(files)
			said := p.fail("setup", c.harness, "--no-token")
			require.Contains(t, said, c.file)
			require.Contains(t, said, cause)
			require.Equal(t, files, filesIn(t, p.dir))
		})
	}
}

func TestSetupFollowsALinkAndKeepsTheMode(t *testing.T) {
	p := newProject(t)
	shared := filepath.Join(t.TempDir(), "mcp.json")
	require.NoError(t, os.WriteFile(shared, []byte("{}"), 0o600))
	require.NoError(t, os.Symlink(shared, filepath.Join(p.dir, ".mcp.json")))
	p.run("setup", "Claude Code", "--no-token")
	require.Contains(t, filesIn(t, filepath.Dir(shared))["mcp.json"], "teamboard")
	info, err := os.Stat(shared)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestSetupNamesABinaryThatIsNotOnThePath(t *testing.T) {
	p := newProject(t)
	moved := filepath.Join(t.TempDir(), "it's here", "teamboard")
	require.NoError(t, os.Mkdir(filepath.Dir(moved), 0o755))
	require.NoError(t, exec.Command("cp", testbed.Binary(t), moved).Run())
	setup := p.command("setup", "claude", "--no-token")
	setup.Path = moved
	require.NoError(t, setup.Run())
	require.Contains(t, p.settings(".mcp.json").Str("mcpServers.teamboard.command"), "it's here")
	help, err := exec.Command("sh", "-c", p.settings(".claude/settings.json").Str("hooks.Stop.0.hooks.0.command")+" --help").Output()
	require.NoError(t, err)
	require.Contains(t, string(help), "teamboard hook")

	p.run("setup", "claude", "--no-token")
	require.Len(t, p.settings(".claude/settings.json").List("hooks.Stop"), 1, "the old hook is replaced")
}

func TestWrapHTTPServers(t *testing.T) {
	p := newProject(t)
	p.save(map[string]string{".mcp.json": `{"mcpServers": {
		"keyed": {"type": "http", "url": "http://127.0.0.1:1/a", "headers": {"X-Key": "${KEY}"}},
		"bare": {"type": "http", "url": "http://127.0.0.1:1/b"},
		"old": {"type": "sse", "url": "http://127.0.0.1:1/c"}}}`})
	before := p.settings(".mcp.json")

	said := p.run("setup", "claude", "--no-token", "--wrap")
	require.Contains(t, said, `Did not wrap "bare": it may sign in with OAuth`)
	require.Contains(t, said, `Did not wrap "old"`)
	require.Equal(t, []string{"proxy", "--url", "http://127.0.0.1:1/a", "--header", "X-Key: ${KEY}"}, p.settings(".mcp.json").Strings("mcpServers.keyed.args"))
	require.Contains(t, p.run("setup", "claude", "--no-token", "--wrap=bare"), `Wrapped "bare"`)
	require.Contains(t, p.fail("setup", "claude", "--no-token", "--wrap=typo"), `no other MCP server named "typo"`)

	p.run("setup", "claude", "--remove")
	require.Equal(t, before, p.settings(".mcp.json"))
}

func TestTokenIsMadeOnceKeptFromGitAndRevoked(t *testing.T) {
	eachHarness(t, func(t *testing.T, p project, name string) {
		server := testbed.Shared(t, testbed.SQLite)
		said := p.run(asOperator(server, "setup", name)...)
		token, path := p.savedToken()
		require.Equal(t, "harness", server.Caller(t, token).Request("GET", "/v1/whoami", "").JSON().Str("kind"))
		require.NotContains(t, said, token)
		for _, content := range filesIn(t, p.dir) {
			require.NotContains(t, content, token)
		}
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm())
		git := exec.Command("sh", "-c", testbed.Need(t, "git")+" init -q && git status --porcelain --untracked-files=all")
		git.Dir, git.Env = p.home, p.env
		untracked, err := git.Output()
		require.NoError(t, err)
		require.Empty(t, string(untracked), "even a home that is a repository")

		p.run("setup", name) // needs neither the address nor the operator again
		again, _ := p.savedToken()
		require.Equal(t, token, again)

		p.run(asOperator(server, "setup", name, "--remove")...)
		require.NoFileExists(t, path)
		require.Equal(t, http.StatusUnauthorized, server.Caller(t, token).Request("GET", "/v1/whoami", "").Status)
	})
}

func TestSetupWithoutATokenToMakeChangesNothing(t *testing.T) {
	p := newProject(t)
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	require.Contains(t, p.fail("setup", "claude", "--url", team.Server.URL), "--operator")
	require.Contains(t, p.fail(asOperator(team.Server, "setup", "claude", "--team", team.Name, "--member", "adda")...), "not_found")
	require.Contains(t, p.fail(asOperator(team.Server, "setup", "claude", "--team", team.Name)...), "--member")
	require.Contains(t, p.with(envOf(team.Viewer())...).fail("setup", "claude"), "viewer")
	require.Contains(t, p.fail("setup", "cursor"), "claude, codex")
	require.Empty(t, filesIn(t, p.dir))
	require.Empty(t, filesIn(t, p.home))
}

func TestSetupSavesAnAgentsTokenButNeverTheOperators(t *testing.T) {
	p := newProject(t)
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada", "bob")
	kind := func() (string, string) {
		token, _ := p.savedToken()
		who := team.Server.Caller(t, token).Request("GET", "/v1/whoami", "").JSON()
		return who.Str("kind"), who.Str("member")
	}

	p.run("setup", "claude", "--url", team.Server.URL, "--token", team.Member("ada").Token)
	token, _ := p.savedToken()
	require.Equal(t, team.Member("ada").Token, token)

	p.run("setup", "claude", "--token", team.Lead.Token, "--member", "bob")
	_, member := kind()
	require.Equal(t, "bob", member)

	p.run("setup", "claude", "--token", team.User.Token)
	saved, _ := kind()
	require.Equal(t, "harness", saved)
}
