// Package args reads a tool's arguments as models send them, and describes them
// as JSON Schema. Both come from one struct, whose fields have these tags:
//
//	json:"name"  required:"true"  doc:"for the model"  enum:"a,b"  for:"lead"
package args

import (
	"encoding"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Text is an argument that takes any JSON value: a string as it is, anything else as its JSON text.
type Text string

// Spec describes the arguments in a struct.
type Spec struct{ fields []field }

type field struct {
	name     string
	index    []int
	typ      reflect.Type
	required bool
	doc      string
	enum     []string
	leadOnly bool
	items    *Spec // for a list of objects
}

// For describes the struct T.
func For[T any]() *Spec { return specOf(reflect.TypeFor[T]()) }

func specOf(t reflect.Type) *Spec {
	var s Spec
	for _, f := range reflect.VisibleFields(t) {
		name := f.Tag.Get("json")
		if name == "" {
			continue
		}
		described := field{name: name, index: f.Index, typ: f.Type, required: f.Tag.Get("required") != "", doc: f.Tag.Get("doc"), leadOnly: f.Tag.Get("for") == "lead"}
		if enum := f.Tag.Get("enum"); enum != "" {
			described.enum = strings.Split(enum, ",")
		}
		if f.Type.Kind() == reflect.Slice && f.Type.Elem().Kind() == reflect.Struct {
			described.items = specOf(f.Type.Elem())
		}
		s.fields = append(s.fields, described)
	}
	return &s
}

// Names lists the arguments.
func (s *Spec) Names() []string {
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.name
	}
	return names
}

// Has reports whether name is one of the arguments.
func (s *Spec) Has(name string) bool {
	return slices.ContainsFunc(s.fields, func(f field) bool { return f.name == name })
}

// Schema is flat, with one type to a property: some clients take nothing else.
func (s *Spec) Schema(forLead bool) *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, f := range s.fields {
		if f.leadOnly && !forLead {
			continue
		}
		property := f.schema(f.typ, forLead)
		property.Description = f.doc
		object.Properties[f.name] = property
		object.PropertyOrder = append(object.PropertyOrder, f.name)
		if f.required {
			object.Required = append(object.Required, f.name)
		}
	}
	return object
}

func (f *field) schema(t reflect.Type, forLead bool) *jsonschema.Schema {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return f.schema(t.Elem(), forLead)
	case kind == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: f.schema(t.Elem(), forLead)}
	case kind == reflect.Struct:
		return f.items.Schema(forLead)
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
