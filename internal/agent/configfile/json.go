package configfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonSyntax is JSON with comments and trailing commas.
type jsonSyntax struct{}

func parseJSON(text []byte) (hujson.Value, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	// The parser wants a last comment to end its line.
	root, err := hujson.Parse(append(slices.Clip(text), '\n'))
	if err != nil {
		return root, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if string(text) != "{}" {
		root.AfterExtra = bytes.TrimSuffix(root.AfterExtra, []byte("\n"))
	}
	return root, nil
}

func (jsonSyntax) decode(text []byte) (Table, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	root.Minimize()
	decoder := json.NewDecoder(bytes.NewReader(root.Pack()))
	decoder.UseNumber()
	var table Table
	return table, decoder.Decode(&table)
}

func (jsonSyntax) rewrite(text []byte, from, to Table) ([]byte, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	w := jsonWriter{step: "  "}
	if members := root.Value.(*hujson.Object).Members; len(members) > 0 {
		if indent, _ := indentOf(members[0].Name.BeforeExtra); indent != "" {
			w.step = indent
		}
	}
	w.update(&root, from, to, "")
	text = root.Pack()
	if string(bytes.TrimSpace(text)) == "{}" {
		return nil, nil
	}
	return text, nil
}

type jsonWriter struct{ step string } // one level of indentation

// update makes node, which holds from and stands on a line with this indent, hold to.
func (w jsonWriter) update(node *hujson.Value, from, to any, indent string) {
	if equal(from, to) {
		return
	}
	switch value := node.Value.(type) {
	case *hujson.Object:
		if to, ok := to.(Table); ok {
			w.updateObject(value, from.(Table), to, indent)
			return
		}
	case *hujson.Array:
		if to, ok := to.([]any); ok {
			w.updateArray(value, from.([]any), to, indent)
			return
		}
	}
	for _, comment := range jsonComments(hujson.Value{Value: node.Value}.Pack()) {
		node.BeforeExtra = append(slices.Clip(node.BeforeExtra), comment+"\n"+indent...)
	}
	node.Value = w.render(to, indent)
}

func (w jsonWriter) updateObject(object *hujson.Object, from, to Table, indent string) {
	seq := sequence{tail: string(object.AfterExtra), indent: indent, step: w.step}
	for _, member := range object.Members {
		seq.items = append(seq.items, item{&member.Name, &member.Value})
	}
	seq.open()
	seen := map[string]bool{}
	for i, it := range slices.Backward(slices.Clone(seq.items)) { // of two equal keys, the last counts
		key := it.name.Value.(hujson.Literal).String()
		if value, kept := to[key]; !kept {
			seq.remove(i)
		} else if !seen[key] {
			w.update(it.value, from[key], value, seq.indentAt(i))
		}
		seen[key] = true
	}
	for _, key := range keysInOrder(to) {
		if !seen[key] {
			rendered := w.render(to[key], seq.indentAt(len(seq.items)))
			value := &hujson.Value{BeforeExtra: hujson.Extra(" "), Value: rendered}
			seq.insert(len(seq.items), item{&hujson.Value{Value: hujson.String(key)}, value})
		}
	}
	object.AfterExtra = seq.close()
	object.Members = nil
	for _, it := range seq.items {
		object.Members = append(object.Members, hujson.ObjectMember{Name: *it.name, Value: *it.value})
	}
}

// updateArray keeps the elements that both lists start or end with.
func (w jsonWriter) updateArray(array *hujson.Array, from, to []any, indent string) {
	seq := sequence{tail: string(array.AfterExtra), indent: indent, step: w.step}
	for _, element := range array.Elements {
		seq.items = append(seq.items, item{value: &element})
	}
	seq.open()
	fromEnd := len(from)
	toEnd := len(to)
	for fromEnd > 0 && toEnd > 0 && equal(from[fromEnd-1], to[toEnd-1]) {
		fromEnd--
		toEnd--
	}
	start := 0
	for ; start < min(fromEnd, toEnd); start++ {
		w.update(seq.items[start].value, from[start], to[start], seq.indentAt(start))
	}
	for i := fromEnd - 1; i >= start; i-- {
		seq.remove(i)
	}
	for i := start; i < toEnd; i++ {
		seq.insert(i, item{value: &hujson.Value{Value: w.render(to[i], seq.indentAt(i))}})
	}
	array.AfterExtra = seq.close()
	array.Elements = nil
	for _, it := range seq.items {
		array.Elements = append(array.Elements, *it.value)
	}
}

func (w jsonWriter) render(value any, indent string) hujson.ValueTrimmed {
	switch value := value.(type) {
	case Table:
		object := &hujson.Object{}
		w.updateObject(object, nil, value, indent)
		return object
	case []any:
		array := &hujson.Array{}
		if slices.ContainsFunc(value, func(element any) bool { return jsonScalar(element) == "" }) {
			w.updateArray(array, nil, value, indent)
			return array
		}
		for i, element := range value {
			rendered := hujson.Value{Value: w.render(element, indent)}
			if i > 0 {
				rendered.BeforeExtra = hujson.Extra(" ")
			}
			array.Elements = append(array.Elements, rendered)
		}
		return array
	}
	return hujson.Literal(jsonScalar(value))
}

// jsonScalar is empty for a table or list.
func jsonScalar(value any) string {
	switch value.(type) {
	case Table, []any:
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "nan" // TOML has numbers that JSON lacks, and NaN does not equal itself
	}
	return strings.TrimSpace(text.String())
}
