// Package configfile edits another program's JSON or TOML settings, and leaves
// the rest of the text as its owner wrote it: comments, order and layout.
//
// A caller changes the decoded settings. This package then rewrites only the
// parts of the text that differ.
package configfile

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Table is a JSON object or TOML table. Its values are tables, []any and scalars.
type Table = map[string]any

type syntax interface {
	decode(text []byte) (Table, error)
	rewrite(text []byte, from, to Table) ([]byte, error)
}

func syntaxOf(name string) syntax {
	if filepath.Ext(name) == ".toml" {
		return tomlSyntax{}
	}
	return jsonSyntax{}
}

// Decode reads the settings in a file's content. The name tells the syntax.
func Decode(name string, content []byte) (Table, error) {
	text, err := toText(content)
	if err != nil {
		return nil, err
	}
	return syntaxOf(name).decode(text)
}

// Edit returns content as it is after change. It is empty if neither a setting nor a comment is left.
func Edit(name string, content []byte, change func(Table) error) ([]byte, error) {
	text, err := toText(content)
	if err != nil {
		return nil, err
	}
	lines := bytes.Count(text, []byte("\n"))
	crlf := lines > 0 && bytes.Count(text, []byte("\r\n")) == lines
	if crlf {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	syntax := syntaxOf(name)
	from, err := syntax.decode(text)
	if err != nil {
		return nil, err
	}
	to, _ := syntax.decode(text)
	if err := change(to); err != nil {
		return nil, err
	}
	if equal(from, to) {
		return content, nil
	}
	text, err = syntax.rewrite(text, from, to)
	if err != nil {
		return nil, err
	}
	if got, err := syntax.decode(text); err != nil || !equal(got, to) {
		return nil, errors.New("its layout cannot be edited safely")
	}
	if len(text) == 0 {
		return nil, nil
	}
	if crlf {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if bom := []byte("\uFEFF"); bytes.HasPrefix(content, bom) {
		text = append(bom, text...)
	}
	return text, nil
}

func toText(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text")
	}
	return text, nil
}

// equal compares settings, in which a number may be of any Go type.
func equal(a, b any) bool {
	switch a := a.(type) {
	case Table:
		b, ok := b.(Table)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	}
	return reflect.DeepEqual(a, b) || jsonScalar(a) != "" && jsonScalar(a) == jsonScalar(b)
}

// keysInOrder puts plain values before lists and tables, as people write them.
func keysInOrder(table Table) []string {
	rank := func(key string) int {
		switch table[key].(type) {
		case Table:
			return 2
		case []any:
			return 1
		}
		return 0
	}
	return slices.SortedFunc(maps.Keys(table), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})
}
