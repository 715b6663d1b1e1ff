package repopath

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// tree makes a folder with these files.
func tree(t *testing.T, files map[string]string) string {
	dir := Resolve(t.TempDir())
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

func TestOtherRepositories(t *testing.T) {
	dir := tree(t, map[string]string{
		"app/.git/HEAD":             "",
		"app/.git/modules/lib/HEAD": "",
		"app/lib/.git":              "gitdir: ../.git/modules/lib\n",
		"app/vendor/x/.git/HEAD":    "",
		"other/.git/HEAD":           "",
	})
	app := At(filepath.Join(dir, "app"))
	require.Equal(t, "lib/a.go", app.Name("lib/a.go"))
	require.Equal(t, "lib/a.go", At(filepath.Join(dir, "app/lib")).Name("a.go"), "from inside a submodule")
	require.Equal(t, "vendor/x/a.go", app.Name("vendor/x/a.go"))
	require.Equal(t, dir+"/other/a.go", app.Name("../other/a.go"), "it is not this repository's a.go")
}

func TestAnEmptyGitFolderIsNoRepository(t *testing.T) {
	dir := tree(t, map[string]string{"app/a.go": ""})
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o755))
	require.Equal(t, "a.go", At(filepath.Join(dir, "app")).Name("a.go"))
}

func TestLinks(t *testing.T) {
	dir := tree(t, map[string]string{"src/deep/a.go": ""})
	for link, target := range map[string]string{"deep": "src/deep", "new": "src/new.go", "circle": "circle"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	p := At(dir)
	require.Equal(t, "src/deep/b/c.go", p.Name("deep/b/c.go"))
	require.Equal(t, "src/b.go", p.Name("deep/../b.go"))
	require.Equal(t, "src/new.go", p.Name("new"))
	require.Equal(t, "circle", p.Name("circle"))
	require.Equal(t, ".", p.Name(dir+"/"))
}

func TestWhatAModelMeansBelowTheTop(t *testing.T) {
	dir := tree(t, map[string]string{".git/HEAD": "", "README.md": "", "go.mod": "", "web/README.md": ""})
	web := At(filepath.Join(dir, "web"))
	for typed, name := range map[string]string{
		"README.md":      "web/README.md",
		"new.ts":         "web/new.ts",
		`web\new.ts`:     "web/new.ts",
		"go.mod":         "go.mod",
		"./go.mod":       "web/go.mod",
		"../README.md":   "README.md",
		".":              "web",
		dir + "/web/x/ ": "web/x",
	} {
		require.Equal(t, name, web.Meant(typed), typed)
	}
}

func TestPatched(t *testing.T) {
	const patch = "*** Begin Patch\r\n*** Update File: a.go\r\n+cd nowhere\n*** Move to: /b.go\n*** End Patch\n"
	for command, first := range map[string]string{
		"":                                      "a.go",
		"cd src && apply_patch <<E\n":           "src/a.go",
		"cd 'a b'; cd c\\ d&&apply_patch <<E\n": "a b/c d/a.go",
		`cd src && cd "/x" && apply_patch "`:    "/x/a.go",
	} {
		require.Equal(t, []string{first, "/b.go"}, Patched(command+patch), command)
	}
}
