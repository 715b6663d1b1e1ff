package harness

import (
	"bytes"
	"encoding/json"
	"os"
)

// original is a file as it was before setup. Taking teamboard out cannot tell an empty list that the user wrote from
// one that setup made, nor undo every change of layout, so such a file is kept with the user's settings.
// Without it the settings still mean the same, so nothing here reports a failure.
type original struct {
	Content []byte `json:"content"` // nil if there was no file
	// Stripped is what taking teamboard out gives, for as long as the user changes nothing.
	Stripped []byte `json:"stripped"`
}

// originalOf returns nil if the file was already set up.
func (h *Harness) originalOf(file *File, program string) *original {
	if h.isSetUp(file.Name, file.Old, program) {
		return nil
	}
	stripped, _, err := h.edit(file.Name, file.New, Options{Program: program, Remove: true})
	if err != nil {
		return nil
	}
	return &original{Content: file.Old, Stripped: stripped}
}

func originalPath(file string) (string, error) { return userFile("originals", "settings", file) }

func (o *original) save(file string) {
	if bytes.Equal(o.Content, o.Stripped) && (o.Content == nil) == (o.Stripped == nil) {
		forgetOriginal(file)
		return
	}
	if path, err := originalPath(file); err == nil {
		_ = savePrivate(path, o)
	}
}

func forgetOriginal(file string) {
	if path, err := originalPath(file); err == nil {
		_ = os.Remove(path)
	}
}

// restored returns the file's original in place of stripped, unless the user has changed the file since.
func restored(file string, stripped []byte) []byte {
	path, err := originalPath(file)
	if err != nil || !exists(file) {
		return stripped
	}
	content, _ := os.ReadFile(path)
	var saved original
	if json.Unmarshal(content, &saved) != nil || !bytes.Equal(saved.Stripped, stripped) {
		return stripped
	}
	return saved.Content
}
