package harness

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/internal/testbed"
)

const theFile = "src/café/App.tsx"

// repository is a project with worktrees inside and outside it, and links to its folders.
type repository struct {
	project
	checkouts []string
	outerLink string // to the first checkout
}

func newRepository(t *testing.T) repository {
	p := newProject(t)
	p.save(map[string]string{theFile: "", "src/café/other.tsx": "", "docs/guide/index.md": ""})
	require.NoError(t, os.Symlink("src/café", filepath.Join(p.dir, "shortcut")))
	r := repository{project: p, outerLink: filepath.Join(t.TempDir(), "link")}
	require.NoError(t, os.Symlink(p.dir, r.outerLink))
	r.checkouts = []string{p.dir, filepath.Join(p.dir, ".claude/worktrees/w"), filepath.Join(t.TempDir(), "far away")}
	r.git("init")
	r.git("add", ".")
	r.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Start")
	for _, worktree := range r.checkouts[1:] {
		r.git("worktree", "add", "--detach", worktree)
	}
	return r
}

func (p project) git(arguments ...string) {
	cmd := exec.Command(testbed.Need(p.t, "git"), arguments...)
	cmd.Dir = p.dir
	cmd.Env = p.env
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s", out)
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// startingFolders are where an agent may be started.
func (r repository) startingFolders() (all []string) {
	for _, checkout := range r.checkouts {
		for _, folder := range []string{".", "src", "docs/guide"} {
			all = append(all, filepath.Join(checkout, folder))
		}
	}
	return all
}

// spell returns one of the ways to name a file of src/café in a folder.
func (r repository) spell(random *rand.Rand, dir, file string) string {
	file = oneOf(random, file, strings.ToLower(file), strings.ToUpper(file))
	folder := oneOf(random, "src/café", "shortcut", norm.NFD.String("SRC/Café"), "docs/../src/./café", "shortcut/../café")
	top := oneOf(random, append(r.checkouts, r.outerLink)...)
	if random.IntN(2) == 0 {
		var err error
		top, err = filepath.Rel(dir, top)
		require.NoError(r.t, err)
	}
	return top + "/" + folder + oneOf(random, "/", "//") + file
}

// bridge starts `teamboard mcp` for a member in a folder.
func (r repository) bridge(dir string, member testbed.Caller) *mcp.ClientSession {
	cmd := r.with(envOf(member)...).command("mcp")
	cmd.Dir = dir
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(r.t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { session.Close() })
	return session
}

func TestAFileHasOneHolderInEverySpellingFolderAndWorktree(t *testing.T) {
	r := newRepository(t)
	team := r.join("claude") // once, in the first checkout
	random := rand.New(rand.NewPCG(16, 21))
	bridges := map[string]*mcp.ClientSession{}
	call := func(member, dir, tool, path string) (refusal string) {
		if bridges[member+dir] == nil {
			bridges[member+dir] = r.bridge(dir, team.Member(member))
		}
		params := &mcp.CallToolParams{Name: tool, Arguments: args{"paths": []string{path}}}
		result, err := bridges[member+dir].CallTool(t.Context(), params)
		require.NoError(t, err)
		if !result.IsError {
			return ""
		}
		return result.Content[0].(*mcp.TextContent).Text
	}
	edit := func(dir, path string) (denial string) {
		ada := r.session("claude").with("CLAUDE_PROJECT_DIR=" + oneOf(random, r.dir, dir))
		ada.dir = dir
		folder, file := filepath.Split(path)
		patch := "cd '" + folder + "' && apply_patch <<'E'\n*** Begin Patch\n*** Update File: " + file + "\n*** End Patch\nE"
		if random.IntN(2) == 0 {
			return ada.denial("Bash", args{"command": patch})
		}
		return ada.denial("Edit", args{"file_path": path})
	}
	place := func(file string) (dir, path string) {
		dir = oneOf(random, r.startingFolders()...)
		return dir, r.spell(random, dir, file)
	}

	for range 40 {
		bobsDir, bobsPath := place("App.tsx")
		bobsPath = oneOf(random, bobsPath, theFile, strings.ReplaceAll(bobsPath, "/", `\`))
		require.Empty(t, call("bob", bobsDir, "reserve_paths", bobsPath))
		about := "bob has " + bobsPath + " in " + bobsDir

		dir, path := place("App.tsx")
		require.Contains(t, call("ada", dir, "reserve_paths", path), "bob has reserved", "%s in %s; %s", path, dir, about)
		require.Contains(t, edit(dir, path), `reserved by "bob"`, "%s in %s; %s", path, dir, about)
		require.Empty(t, edit(place("other.tsx")), about)

		dir, path = place("App.tsx")
		require.Empty(t, call("bob", dir, "release_paths", path))
		require.Empty(t, team.Member("bob").Call("briefing", nil).List("paths"), "%s in %s; %s", path, dir, about)
	}
}

func TestALoginServesEveryWorktree(t *testing.T) {
	r := newRepository(t)
	inWorktree := r.project
	inWorktree.dir = r.checkouts[2]
	team := inWorktree.join("codex")
	for _, dir := range r.startingFolders() {
		ada := r.session("codex")
		ada.dir = dir
		send(team.Lead, "ada", "steer", "to "+dir)
		require.Contains(t, ada.afterShell(), "to "+dir)
	}
}

// Where the file system ignores letter case, the folder's path as setup saw it is not the one that the hook sees.
func TestALoginIsFoundUnderAnotherNameOfItsFolder(t *testing.T) {
	ada, team := adaOn(t, "claude")
	_, path := ada.savedToken()
	require.NoError(t, os.Rename(path, filepath.Join(filepath.Dir(path), "claude-0123456789abcdef.json")))
	send(team.Lead, "ada", "steer", "found")
	require.Contains(t, ada.afterShell(), "found")
}

func TestDoctorKnowsCodexsTrustInAWorktree(t *testing.T) {
	r := newRepository(t)
	r.join("codex")
	r.trustCodexHooks(len(codexHooks))
	inWorktree := r.project
	inWorktree.dir = r.checkouts[2]
	inWorktree.run("setup", "codex", "--no-token")
	require.NotContains(t, inWorktree.run("doctor"), "trust")
}

func TestCallNamesAFileAsTheBridgeDoes(t *testing.T) {
	r := newRepository(t)
	team := r.join("claude")
	team.Member("ada").Call("reserve_paths", args{"paths": []string{theFile}})
	absolute := filepath.Join(r.dir, theFile)
	r.with(envOf(team.Member("bob"))...).fail("call", "reserve_paths", "paths="+absolute)
	plan := fmt.Sprintf(`tasks=[{"subject": "s", "paths": [%q]}]`, absolute)
	r.with(envOf(team.Lead)...).run("call", "task_create_batch", plan)
	require.Equal(t, []string{theFile}, team.Lead.Call("task_get", args{"task_id": "t1"}).Strings("task.paths"))
}
