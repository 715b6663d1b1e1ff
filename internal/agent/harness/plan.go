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
	"github.com/teamboard/teamboard/internal/agent/repopath"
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

// File is one file of a [Plan]. Nil content means no file.
type File struct {
	Name     string // relative to the project
	Old, New []byte

	original *original // to save, so that it can be given back
	restores bool      // any saved original has served
}

// Changed reports whether the plan touches the file.
func (f *File) Changed() bool { return !bytes.Equal(f.Old, f.New) }

// Changed reports whether the plan touches any file.
func (p *Plan) Changed() bool { return slices.ContainsFunc(p.Files, (*File).Changed) }

// Plan works out the files of the project in dir. It fails if it cannot edit every one.
func (h *Harness) Plan(dir string, o Options) (*Plan, error) {
	p := &Plan{dir: dir}
	// One file may hold both servers and hooks.
	for _, name := range slices.Compact([]string{h.servers.file(dir), h.hooks.file}) {
		path := filepath.Join(dir, name)
		old, err := readIfThere(path)
		if err != nil {
			return nil, err
		}
		edited, notes, err := h.edit(name, old, o)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		file := &File{Name: name, Old: old, New: edited, restores: o.Remove}
		if o.Remove {
			file.New = restored(path, edited)
		} else {
			file.original = h.originalOf(file, o.Program)
		}
		p.Files = append(p.Files, file)
		p.Notes = append(p.Notes, notes...)
	}
	return p, nil
}

// edit returns one of the harness's files as the options want it.
func (h *Harness) edit(name string, content []byte, o Options) (edited []byte, notes []string, err error) {
	if name == h.hooks.file && h.hooks.plugin {
		edited, err = editPlugin(content, o)
		return edited, nil, err
	}
	edited, err = configfile.Edit(name, content, func(settings table) (err error) {
		if slices.Contains(h.servers.files, name) {
			notes, err = h.editServers(settings, o)
		}
		switch {
		case err != nil || name != h.hooks.file:
			return err
		case o.Remove:
			h.removeHooks(settings, o.Program)
			return nil
		}
		return h.addHooks(settings, o.Program)
	})
	return edited, notes, err
}

func (h *Harness) editServers(settings table, o Options) (notes []string, err error) {
	if o.Remove {
		h.removeServer(settings)
		return h.unwrap(settings, []string{AllServers})
	}
	unwrapped, err := h.unwrap(settings, o.Unwrap)
	if err != nil {
		return nil, err
	}
	wrapped, err := h.wrap(settings, o.Wrap, o.Program)
	if err != nil {
		return nil, err
	}
	return append(unwrapped, wrapped...), h.addServer(settings, o.Program)
}

// Apply writes the plan's changes.
func (p *Plan) Apply() error {
	for _, file := range p.Files {
		if !file.Changed() {
			continue
		}
		path := filepath.Join(p.dir, file.Name)
		if err := p.write(path, file.New); err != nil {
			return err
		}
		switch {
		case file.original != nil:
			file.original.save(path)
		case file.restores:
			forgetOriginal(path)
		}
	}
	return nil
}

func (p *Plan) write(path string, content []byte) error {
	if content == nil {
		return p.remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return replaceFile(path, content, 0o644)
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
	for dir := range repopath.Upward(filepath.Dir(path)) {
		info, err := os.Lstat(dir)
		if dir == p.dir || err != nil || !info.IsDir() {
			break
		}
		if err := os.Remove(dir); err != nil { // it holds something else
			break
		}
	}
	return nil
}

// readIfThere returns nil for a file that does not exist.
func readIfThere(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// replaceFile writes all or nothing. It follows a link, and keeps an existing file's mode.
func replaceFile(path string, content []byte, mode fs.FileMode) error {
	path = repopath.Resolve(path)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".teamboard-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, writeErr := temp.Write(content)
	modeErr := temp.Chmod(mode)
	syncErr := temp.Sync()
	closeErr := temp.Close()
	if err := errors.Join(writeErr, modeErr, syncErr, closeErr); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
