package configfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/teamboard/teamboard/internal/lazy"
)

type tomlSyntax struct{}

func (tomlSyntax) decode(text []byte) (Table, error) {
	table := Table{}
	err := toml.Unmarshal(text, &table)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		return nil, fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(bad.Error(), "toml: "))
	}
	return table, err
}

func (tomlSyntax) rewrite(text []byte, from, to Table) ([]byte, error) {
	doc := tomlDocument{text: string(text)}
	if doc.text != "" && !strings.HasSuffix(doc.text, "\n") {
		doc.text += "\n"
	}
	doc.update(nil, from, to)
	if strings.TrimSpace(doc.text) == "" {
		return nil, nil
	}
	return []byte(doc.text), nil
}

type tomlDocument struct{ text string }

// statement is a [table] header or a key = value.
type statement struct {
	header     bool
	path       []string // from the root
	depth      int      // how much of path the table's header gives
	start, end int      // of its lines
	keyEnd     int
	valueEnd   int
	inner      []string // comments inside the value
	trailing   string   // the comment that ends it
}

func (s statement) under(path []string) bool {
	return len(s.path) >= len(path) && slices.Equal(s.path[:len(path)], path)
}

func (d *tomlDocument) statements() []statement {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(d.text))
	var all []statement
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.Comment {
			continue
		}
		s := statement{header: node.Kind != unstable.KeyValue}
		if !s.header {
			s.path = slices.Clone(table)
		}
		for keys := node.Key(); keys.Next(); {
			s.path = append(s.path, string(keys.Node().Data))
			s.keyEnd = int(keys.Node().Raw.Offset + keys.Node().Raw.Length)
		}
		if s.header {
			table = s.path
			s.valueEnd = s.keyEnd
		} else {
			s.valueEnd = int(node.Raw.Offset + node.Raw.Length)
			s.inner = tomlComments(node.Value())
		}
		if comment := node.Next(); comment.Valid() {
			s.trailing = string(comment.Data)
		}
		s.depth = len(table)
		s.start = strings.LastIndexByte(d.text[:s.keyEnd], '\n') + 1
		s.end = s.valueEnd + strings.IndexByte(d.text[s.valueEnd:], '\n') + 1
		all = append(all, s)
	}
	return all
}

func tomlComments(node *unstable.Node) []string {
	var comments []string
	if node.Kind == unstable.Comment {
		comments = append(comments, string(node.Data))
	}
	for children := node.Children(); children.Next(); {
		comments = append(comments, tomlComments(children.Node())...)
	}
	return comments
}

// update adds before it removes, so that a table of dotted keys never vanishes on the way.
func (d *tomlDocument) update(path []string, from, to Table) {
	for _, key := range keysInOrder(to) {
		keyPath := append(slices.Clip(path), key)
		old, existed := from[key]
		oldTable, _ := old.(Table)
		newTable, _ := to[key].(Table)
		switch {
		case !existed:
			d.add(keyPath, to[key])
		case equal(old, to[key]):
		case d.assignment(keyPath) != nil:
			d.replace(keyPath, to[key])
		case oldTable != nil && newTable != nil:
			d.update(keyPath, oldTable, newTable)
		default:
			d.remove(keyPath)
			d.add(keyPath, to[key])
		}
	}
	for key := range from {
		if _, kept := to[key]; !kept {
			d.remove(append(slices.Clip(path), key))
		}
	}
	if len(path) > 0 && !slices.ContainsFunc(d.statements(), func(s statement) bool { return s.under(path) }) {
		d.add(path, Table{}) // only its keys implied it
	}
}

// assignment returns the statement that sets path, or nil.
func (d *tomlDocument) assignment(path []string) *statement {
	for _, s := range d.statements() {
		if !s.header && slices.Equal(s.path, path) {
			return &s
		}
	}
	return nil
}

// replace rewrites the value of the assignment to path. Comments inside the old value move above it.
func (d *tomlDocument) replace(path []string, value any) {
	s := d.assignment(path)
	assignment := d.text[s.start:s.keyEnd] + " = " + tomlValue(value)
	d.text = d.text[:s.start] + lines(s.inner) + assignment + d.text[s.valueEnd:]
}

func (d *tomlDocument) remove(path []string) {
	for _, s := range slices.Backward(d.statements()) {
		if !s.under(path) {
			continue
		}
		before := d.text[:s.start]
		if s.header && strings.HasSuffix(before, "\n\n") {
			before = before[:len(before)-1] // the blank line that sets a table off
		}
		if s.trailing != "" {
			s.inner = append(s.inner, s.trailing)
		}
		d.text = before + lines(s.inner) + d.text[s.end:]
	}
}

func (d *tomlDocument) add(path []string, value any) {
	parent := path[:len(path)-1]
	// A table directly under a top-level one gets a header of its own.
	fitsInParent := len(parent) > 1 || len(parent) == 1 && !isTable(value)
	for _, s := range slices.Backward(d.statements()) {
		if fitsInParent && s.under(parent) && s.depth <= len(parent) {
			d.text = d.text[:s.end] + tomlKey(path[s.depth:]...) + " = " + tomlValue(value) + "\n" + d.text[s.end:]
			return
		}
	}
	table, ok := value.(Table)
	if !ok && len(parent) == 0 {
		d.text = tomlKey(path...) + " = " + tomlValue(value) + "\n" + d.text
		return
	}
	if !ok {
		table = Table{path[len(parent)]: value}
		path = parent
	}
	keys := keysInOrder(table)
	if len(keys) == 0 || !isTable(table[keys[0]]) { // a table of tables needs no header
		if d.text != "" {
			d.text += "\n"
		}
		d.text += "[" + tomlKey(path...) + "]\n"
	}
	for _, key := range keys {
		d.add(append(slices.Clip(path), key), table[key])
	}
}

func isTable(value any) bool {
	_, ok := value.(Table)
	return ok
}

func lines(each []string) string {
	if len(each) == 0 {
		return ""
	}
	return strings.Join(each, "\n") + "\n"
}

var bareKey = lazy.Regexp(`^[A-Za-z0-9_-]+$`)

func tomlKey(path ...string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !bareKey().MatchString(part) {
			parts[i] = tomlValue(part)
		}
	}
	return strings.Join(parts, ".")
}

// tomlValue writes a value on one line. JSON's strings, numbers and booleans are TOML's too.
func tomlValue(value any) string {
	var parts []string
	switch value := value.(type) {
	case Table:
		for _, key := range keysInOrder(value) {
			parts = append(parts, tomlKey(key)+" = "+tomlValue(value[key]))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case []any:
		for _, element := range value {
			parts = append(parts, tomlValue(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return jsonScalar(value)
}
