// Package args reads a tool's arguments as models send them, and describes them as JSON Schema.
// Both come from one struct, whose fields have the tags that package wire lists.
package args

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Spec describes the arguments in a struct.
type Spec struct {
	fields func() []field // read on first use, since most commands need no tool's
}

type field struct {
	name     string
	index    []int
	typ      reflect.Type
	required bool
	anyJSON  bool
	doc      string
	enum     []string
	reader   Reader // the lowest whose schema has this argument
	added    bool   // after the first release
	items    *Spec  // for an object, or a list of them
}

// Reader is whom a schema is written for. Each reader's schema has all the arguments of the one before.
type Reader int

// The readers.
const (
	ForMember Reader = iota
	ForLead
	ForOperator
)

var readers = map[string]Reader{"": ForMember, "lead": ForLead, "operator": ForOperator}

// For describes the struct T.
func For[T any]() *Spec { return specOf(reflect.TypeFor[T]()) }

func specOf(t reflect.Type) *Spec {
	return &Spec{fields: sync.OnceValue(func() []field { return fieldsOf(t) })}
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		described := field{
			name:     name,
			index:    f.Index,
			typ:      f.Type,
			required: f.Tag.Get("required") != "",
			anyJSON:  f.Tag.Get("any") != "",
			doc:      f.Tag.Get("doc"),
			enum:     enumOf(f),
			reader:   readers[f.Tag.Get("for")],
			added:    f.Tag.Get("added") != "",
		}
		if item := innermost(f.Type); item.Kind() == reflect.Struct {
			described.items = specOf(item)
		}
		fields = append(fields, described)
	}
	return fields
}

// innermost is T for T, *T and []T.
func innermost(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func enumOf(f reflect.StructField) []string {
	if listed := f.Tag.Get("enum"); listed != "" {
		return strings.Split(listed, ",")
	}
	if enum, ok := reflect.Zero(innermost(f.Type)).Interface().(interface{ Choices() []string }); ok {
		return enum.Choices()
	}
	return nil
}

// Names lists the arguments.
func (s *Spec) Names() []string {
	names := make([]string, len(s.fields()))
	for i, f := range s.fields() {
		names[i] = f.name
	}
	return names
}

// Has reports whether name is one of the arguments.
func (s *Spec) Has(name string) bool {
	return slices.ContainsFunc(s.fields(), func(f field) bool { return f.name == name })
}

// Schema is flat, with one type to a property: some clients take nothing else.
func (s *Spec) Schema(reader Reader) *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, f := range s.fields() {
		if f.reader > reader {
			continue
		}
		property := f.schema(f.typ, reader)
		property.Description = f.doc
		object.Properties[f.name] = property
		object.PropertyOrder = append(object.PropertyOrder, f.name)
		if f.required {
			object.Required = append(object.Required, f.name)
		}
	}
	return object
}

func (f *field) schema(t reflect.Type, reader Reader) *jsonschema.Schema {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return f.schema(t.Elem(), reader)
	case kind == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: f.schema(t.Elem(), reader)}
	case kind == reflect.Struct:
		return f.items.Schema(reader)
	case kind == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case kind == reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case kind != reflect.String && !reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return &jsonschema.Schema{Type: "integer"}
	}
	text := &jsonschema.Schema{Type: "string"}
	for _, choice := range f.enum {
		text.Enum = append(text.Enum, choice)
	}
	return text
}
