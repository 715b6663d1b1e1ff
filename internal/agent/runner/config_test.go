package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const sample = `max_agents = 2
dir = "project"
log_dir = "~/agent logs/"
lease = 7.5

[agents.Reviewer]
base = "claude"
args = ["--model", "opus"]

[agents.claude]
args = ["--verbose"]

[agents."übersetzer"]
command = ["./translate.sh", "; echo $HOME"]
dir = "/srv/docs"
env = { LANGUAGE = "de" }
`

func load(t *testing.T, folder, content string) (Config, error) {
	path := filepath.Join(folder, "runner.toml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	config := DefaultConfig("data")
	return config, config.Load(path)
}

func TestFileIsLaidOverTheDefaults(t *testing.T) {
	folder, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	config, err := load(t, folder, sample)
	require.NoError(t, err)

	require.Equal(t, 2, config.MaxAgents)
	require.Equal(t, filepath.Join(folder, "project"), config.Dir)
	require.Equal(t, filepath.Join(home, "agent logs"), config.LogDir)
	require.Equal(t, 7500*time.Millisecond, config.Lease)
	builtIn := builtInProfiles()
	require.Equal(t, builtIn["codex"], config.Profiles["codex"])
	require.Equal(t, append(textProfile("claude").Command, "--model", "opus"), config.Profiles["reviewer"].Command)
	require.Equal(t, append(textProfile("claude").Command, "--verbose"), config.Profiles["claude"].Command)
	require.Equal(t, Profile{
		Protocol: Text, Command: []string{filepath.Join(folder, "translate.sh"), "; echo $HOME"}, Dir: "/srv/docs", Env: []string{"LANGUAGE=de"},
	}, config.Profiles[profileKey(" U\u0308bersetzer")])
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	folder := t.TempDir()
	want, err := load(t, folder, sample)
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for name, content := range map[string]string{"BOM": "\uFEFF" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": utf16} {
		got, err := load(t, folder, content)
		require.NoError(t, err, name)
		require.Equal(t, want, got, name)
	}
}

func TestBadFileNamesTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"\nmax_agent = 3":                                 `line 2: there is no setting "max_agent"`,
		"[agents.a]\ncomand = ['x']":                      `there is no setting "agents.a.comand"`,
		"[agents.a]\ncommand = 'x --flag'":                `line 2: agents.a.command has the wrong type. Write it like command = ["program"`,
		"[agents.codex]\nenv = { N = 1 }":                 `Write it like env = { NAME = "value" }`,
		"lease = '60s'":                                   "Write it like lease = 60",
		"lease = 0.5":                                     "lease must be from 2 to 3600 seconds",
		"lease = nan":                                     "lease must be from",
		"max_agents = 0":                                  "max_agents must be 1 or more",
		"dir = ":                                          "line 1:",
		"dir =\u00a0'x'":                                  "line 1: U+00A0 cannot stand here",
		"dir = “x”":                                       "line 1: U+201C",
		"[agents.a]":                                      `agent "a": it needs command`,
		"[agents.a]\ncommand = []":                        "command must start with a program",
		"[agents.a]\nbase = 'clod'":                       "must be one of claude, codex, gemini, opencode, qwen",
		"[agents.qwen]\n[agents.Qwen]":                    "have one name",
		"[agents.qwen.env]\nTEAMBOARD_TOKEN=''":           `env cannot set "TEAMBOARD_TOKEN"`,
		"permissions = 'yes'":                             "must be ask, allow or deny",
		"silent_after = -1":                               "silent_after must be from",
		"silent_after = '30m'":                            "Write it like silent_after = 1800",
		"[agents.qwen]\nprotocol = 'mcp'":                 "must be claude, codex, acp or text",
		"[agents.qwen]\nprotocol = 'codex'":               `qwen speaks the protocol "acp"`,
		"[agents.qwen]\nargs = []\npermissions = 'allow'": "only if you add protocol",
		"dir = '\xe9'":                                    "save it as UTF-8",
	} {
		_, err := load(t, t.TempDir(), content)
		require.ErrorContains(t, err, "runner.toml", content)
		require.ErrorContains(t, err, want, content)
	}
}

func TestProtocolFollowsFromTheTable(t *testing.T) {
	for table, want := range map[string]Profile{
		"[agents.codex]\npermissions = ' Allow'\nsilent_after = 90": {
			Protocol: "codex", Program: "codex", Command: []string{"codex"}, Permissions: Allow, SilentAfter: 90 * time.Second,
		},
		"[agents.codex]\nbase = 'qwen'\nprotocol = 'ACP'\nargs = ['-m', 'x']": {
			Protocol: "acp", Program: "qwen", Command: []string{"qwen", "--acp", "-m", "x"},
		},
		"[agents.codex]\nprotocol = 'acp'\ncommand = ['/opt/gemini', '--acp']": {
			Protocol: "acp", Program: "gemini", Command: []string{"/opt/gemini", "--acp"},
		},
		"[agents.codex]\nprotocol = 'acp'\ncommand = ['other']": {Protocol: "acp", Command: []string{"other"}},
		"[agents.codex]\ncommand = ['other']":                   {Protocol: Text, Command: []string{"other"}},
		"[agents.codex]\nargs = []":                             textProfile("codex"),
		"[agents.codex]\nprotocol = 'text'":                     textProfile("codex"),
	} {
		config, err := load(t, t.TempDir(), table)
		require.NoError(t, err, table)
		require.Equal(t, want, config.Profiles["codex"], table)
	}
}
