package harness

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/teamboard/teamboard/internal/agent/configfile"
)

// Options say what a project's files should be.
type Options struct {
	Program      string   // how they name this binary
	Remove       bool     // take out all that setup has put in
	Wrap, Unwrap []string // other MCP servers
}

// Plan is a project's files as they are and should be. Making one writes nothing.
type Plan struct {
	Files []*File
	Notes []string
	dir   string
}

// File is one file of a [Plan]. Empty content means no file.
type File struct {
	Name     string // relative to the project
	Old, New []byte
}

// Changed reports whether the plan touches the file.
func (f *File) Changed() bool { return !bytes.Equal(f.Old, f.New) }

// Changed reports whether the plan touches any file.
func (p *Plan) Changed() bool { return slices.ContainsFunc(p.Files, (*File).Changed) }

// Plan works out the files of the project in dir. It fails if it cannot edit every one.
func (h *Harness) Plan(dir string, o Options) (*Plan, error) {
	p := &Plan{dir: dir}
	err := p.editSettings(h.servers.file(dir), func(settings table) (err error) {
		if o.Remove {
			h.removeServer(settings)
			p.Notes, err = h.unwrap(settings, []string{AllServers})
			return err
		}
		if p.Notes, err = h.unwrap(settings, o.Unwrap); err != nil {
			return err
		}
		notes, err := h.wrap(settings, o.Wrap, o.Program)
		p.Notes = append(p.Notes, notes...)
		if err != nil {
			return err
		}
		return h.addServer(settings, o.Program)
	})
	if err != nil {
		return nil, err
	}
	if h.hooks.plugin {
		return p, p.edit(h.hooks.file, func(content []byte) ([]byte, error) {
			switch {
			case !o.Remove:
				return plugin(content, o.Program)
			case isOurPlugin(content):
				return nil, nil
			}
			return content, nil
		})
	}
	return p, p.editSettings(h.hooks.file, func(settings table) error {
		if o.Remove {
			h.removeHooks(settings, o.Program)
			return nil
		}
		return h.addHooks(settings, o.Program)
	})
}

func (p *Plan) editSettings(name string, change func(table) error) error {
	return p.edit(name, func(content []byte) ([]byte, error) { return configfile.Edit(name, content, change) })
}

func (p *Plan) edit(name string, change func([]byte) ([]byte, error)) (err error) {
	if len(p.Files) == 0 || p.Files[len(p.Files)-1].Name != name { // one file may hold both servers and hooks
		content, err := os.ReadFile(filepath.Join(p.dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		p.Files = append(p.Files, &File{Name: name, Old: content, New: content})
	}
	file := p.Files[len(p.Files)-1]
	if file.New, err = change(file.New); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Apply writes the plan's changes.
func (p *Plan) Apply() error {
	for _, file := range p.Files {
		path := filepath.Join(p.dir, file.Name)
		switch {
		case !file.Changed():
		case len(file.New) > 0:
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				return err
			}
			if err := replaceFile(path, file.New, 0o644); err != nil {
				return err
			}
		default:
			if err := p.remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// remove deletes a file that has nothing left in it, and the folders that this empties.
func (p *Plan) remove(path string) error {
	if _, err := os.Readlink(path); err == nil { // others may link to it too
		if filepath.Ext(path) == ".json" || filepath.Ext(path) == ".jsonc" {
			return replaceFile(path, []byte("{}\n"), 0o644)
		}
		return replaceFile(path, nil, 0o644)
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	for dir := range upFrom(filepath.Dir(path)) {
		if info, err := os.Lstat(dir); dir == p.dir || err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
	}
	return nil
}

// replaceFile writes all or nothing. It follows a link, and keeps an existing file's mode.
func replaceFile(path string, content []byte, mode fs.FileMode) error {
	path = realPath(path)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".teamboard-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Program returns how a project's files should name this binary: by its bare
// name if PATH finds it, since that also works in a teammate's checkout.
func Program() (string, error) {
	if self, _ := IsSelf("teamboard"); self {
		return "teamboard", nil
	}
	return os.Executable()
}
