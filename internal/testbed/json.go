package testbed

import (
	"encoding/json"
	"strconv"
	"strings"
)

// Args are a tool's arguments.
type Args = map[string]any

// JSON is a decoded object. Its methods take a path such as "members.0.name",
// and give the zero value where the path leads nowhere.
type JSON map[string]any

// Get returns the value at path.
func (j JSON) Get(path string) any {
	var value any = map[string]any(j)
	for step := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// Str returns the string at path.
func (j JSON) Str(path string) string { return as[string](j.Get(path)) }

// Int returns the number at path.
func (j JSON) Int(path string) int { return int(as[float64](j.Get(path))) }

// Bool returns the boolean at path.
func (j JSON) Bool(path string) bool { return as[bool](j.Get(path)) }

// Obj returns the object at path.
func (j JSON) Obj(path string) JSON { return as[map[string]any](j.Get(path)) }

// List returns the objects of the list at path.
func (j JSON) List(path string) []JSON {
	var list []JSON
	for _, item := range as[[]any](j.Get(path)) {
		list = append(list, as[map[string]any](item))
	}
	return list
}

// Strings returns the list of strings at path.
func (j JSON) Strings(path string) []string {
	var list []string
	for _, item := range as[[]any](j.Get(path)) {
		list = append(list, as[string](item))
	}
	return list
}

// Pluck returns one string field of each object of the list at path.
func (j JSON) Pluck(path, field string) []string {
	var list []string
	for _, item := range j.List(path) {
		list = append(list, item.Str(field))
	}
	return list
}

// Find returns the first object of the list at path whose field has this value, or nil.
func (j JSON) Find(path, field, value string) JSON {
	for _, item := range j.List(path) {
		if item.Str(field) == value {
			return item
		}
	}
	return nil
}

func (j JSON) String() string {
	text, _ := json.Marshal(j) // What was decoded from JSON encodes again.
	return string(text)
}
