package args

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/internal/prose"
)

const (
	// mostInList is above every tool's own limit. It keeps a huge list from being built at all.
	mostInList   = 10000
	mostInObject = 100
)

// Object is arguments that are still JSON.
type Object map[string]json.RawMessage

// Parse reads a JSON object. No bytes at all are an empty one.
func Parse(data []byte) (Object, error) {
	object := Object{}
	if len(bytes.TrimSpace(data)) == 0 {
		return object, nil
	}
	if !utf8.Valid(data) {
		return nil, fault.Invalid("The arguments are not valid UTF-8. Send text, and encode anything else as base64.")
	}
	if hasFarTooMany(data) {
		return nil, fault.Invalid("There are more arguments than any tool takes. Send only those in its schema.")
	}
	err := json.Unmarshal(data, &object)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fault.Invalid(`The arguments are not valid JSON: %v, at byte %d. Send one object, such as {"key": "plan"}.`,
			syntax, syntax.Offset)
	} else if err != nil {
		return nil, fault.Invalid(`The arguments must be one JSON object, such as {"key": "plan"}.`)
	}
	if len(object) > mostInObject {
		return nil, fault.Invalid("%d arguments are more than any tool takes. Send only those in its schema.", len(object))
	}
	return object, nil
}

// hasFarTooMany finds an object whose map would take many times the memory of its text.
func hasFarTooMany(data []byte) bool {
	if bytes.Count(data, []byte(":")) <= mostInList {
		return false
	}
	stream := json.NewDecoder(bytes.NewReader(data))
	if first, _ := stream.Token(); first != json.Delim('{') {
		return false
	}
	for range mostInList {
		if _, err := stream.Token(); err != nil || stream.Decode(new(json.RawMessage)) != nil || !stream.More() {
			return false
		}
	}
	return true
}

// Decoder fills structs from objects, and gathers warnings.
type Decoder struct {
	// Elsewhere reports whether a name is a real argument, of another tool.
	Elsewhere func(name string) bool
	Warnings  []string
}

// Unknown deals with the names that no spec has: it refuses a misspelt one, and warns of the others.
func (d *Decoder) Unknown(object Object, specs ...*Spec) error {
	var unknown, known []string
	for name := range object {
		if !slices.ContainsFunc(specs, func(s *Spec) bool { return s.Has(name) }) {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	for _, s := range specs {
		known = append(known, s.Names()...)
	}
	slices.Sort(unknown)
	for _, name := range unknown {
		if meant := fault.Nearest(name, known); meant != "" && !d.Elsewhere(name) {
			return fault.Invalid("There is no argument %s. Did you mean %s? Nothing was done; call again.",
				prose.Name(name), meant).With("nearest", meant)
		}
		if !isAbsent(object[name]) {
			shown := prose.Name(prose.Shorten(name, 64))
			d.Warnings = append(d.Warnings, shown+" was ignored: it is no argument here.")
		}
	}
	return nil
}

// Fill sets the fields of the struct that into points to.
func (d *Decoder) Fill(s *Spec, object Object, into any) error {
	return d.fill(s, object, reflect.ValueOf(into).Elem(), "")
}

func isAbsent(raw json.RawMessage) bool {
	return len(raw) == 0 || string(raw) == "null" || string(raw) == `""`
}

func (d *Decoder) fill(s *Spec, object Object, into reflect.Value, path string) error {
	fields := s.fields()
	for i := range fields {
		f := &fields[i]
		switch raw := object[f.name]; {
		case !isAbsent(raw):
			if err := d.set(f, raw, into.FieldByIndex(f.index), path+f.name); err != nil {
				return err
			}
		case f.required && (string(raw) != `""` || !f.anyJSON):
			return fault.Invalid("%s%s is required. The arguments are %s.", path, f.name, strings.Join(s.Names(), ", "))
		}
	}
	return nil
}

func (d *Decoder) set(f *field, raw json.RawMessage, into reflect.Value, path string) error {
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.set(f, raw, into.Elem(), path)
	case reflect.Slice:
		return d.setList(f, raw, into, path)
	case reflect.Struct:
		return d.setObject(f.items, raw, into, path)
	}
	text, err := unquote(raw, path)
	if err != nil {
		return err
	}
	wrong := func(want string) error {
		return fault.Invalid("%s must be %s, not %s.", path, want, prose.Shorten(string(raw), 40))
	}
	if id, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := id.UnmarshalText([]byte(text)); err != nil {
			return wrong(err.Error())
		}
		return nil
	}
	switch into.Kind() {
	case reflect.String:
		if !f.anyJSON && (raw[0] == '{' || raw[0] == '[' || string(raw) == "null") {
			return wrong("a string")
		}
		text, err = f.choose(text, path)
		into.SetString(text)
		return err
	case reflect.Bool:
		truth, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return wrong("true or false")
		}
		into.SetBool(truth)
		return nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return wrong("a number")
	case into.Kind() == reflect.Float64:
		into.SetFloat(number)
	case number != math.Trunc(number) || number < 0 || number > 1<<53:
		return wrong("a whole number, 0 or more")
	default:
		into.SetInt(int64(number))
	}
	return nil
}

// unquote returns a JSON string's text, and any other JSON as it is.
func unquote(raw json.RawMessage, path string) (string, error) {
	if raw[0] != '"' {
		var compact bytes.Buffer
		err := json.Compact(&compact, raw)
		return compact.String(), err
	}
	if !bytes.Contains(raw, []byte(`\`)) {
		return string(raw[1 : len(raw)-1]), nil
	}
	var text string
	if err := json.Unmarshal(raw, &text); err != nil {
		return "", err
	}
	if strings.Contains(text, "\x00") || hadHalfASurrogatePair(raw, text) {
		return "", fault.Invalid("%s must be valid UTF-8 text without NUL. Encode binary data as base64.", path)
	}
	return text, nil
}

// hadHalfASurrogatePair compares a JSON string with its decoded text. The decoder silently puts U+FFFD for half a
// pair, so the text then has more of those than were sent.
func hadHalfASurrogatePair(raw json.RawMessage, text string) bool {
	decoded := strings.Count(text, "\ufffd")
	if decoded == 0 {
		return false
	}
	sent := bytes.Count(raw, []byte("\ufffd")) + bytes.Count(bytes.ToLower(raw), []byte(`\ufffd`))
	return decoded > sent
}

func (f *field) choose(text, path string) (string, error) {
	if f.enum == nil {
		return text, nil
	}
	if choice := strings.ToLower(strings.TrimSpace(text)); slices.Contains(f.enum, choice) {
		return choice, nil
	}
	return "", fault.Invalid("%s cannot be %q. Use one of %s.",
		path, prose.Shorten(text, 40), strings.Join(f.enum, ", ")).Suggest(text, f.enum)
}

// unwrap returns the JSON list or object that a string holds, if it holds one.
func unwrap(raw json.RawMessage, opening byte) json.RawMessage {
	var text string
	if raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
		if inner := bytes.TrimSpace([]byte(text)); len(inner) > 0 && inner[0] == opening && json.Valid(inner) {
			return inner
		}
	}
	return raw
}

// listOfObjects finds [{" inside a JSON string. A broken list must not pass for one entry's name or subject.
var listOfObjects = lazy.Regexp(`\[(\s|\\[nrt])*\{(\s|\\[nrt])*\\"`)

func (d *Decoder) setList(f *field, raw json.RawMessage, into reflect.Value, path string) error {
	items := []json.RawMessage{raw}
	raw = unwrap(raw, '[')
	if raw[0] == '[' {
		var err error
		items, err = split(raw, path)
		if err != nil {
			return err
		}
	} else if raw[0] == '"' && into.Type().Elem().Kind() == reflect.Struct && listOfObjects().Match(raw) {
		return fault.Invalid("%s is not valid JSON. Send just the list, with no trailing comma, comment or code fence.", path)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.set(f, item, into.Index(i), path+"["+strconv.Itoa(i)+"]"); err != nil {
			return err
		}
	}
	return nil
}

func split(list json.RawMessage, path string) (items []json.RawMessage, err error) {
	stream := json.NewDecoder(bytes.NewReader(list))
	_, err = stream.Token() // the opening bracket
	for err == nil && stream.More() {
		if len(items) == mostInList {
			return nil, fault.New(fault.TooMany, "%s has more than %d entries. Split the call.", path, mostInList)
		}
		items = append(items, nil)
		err = stream.Decode(&items[len(items)-1])
	}
	return items, err
}

// setObject takes a bare string for an object's first required field, such as a member's name.
func (d *Decoder) setObject(s *Spec, raw json.RawMessage, into reflect.Value, path string) error {
	raw = unwrap(raw, '{')
	object, err := Parse(raw)
	required := slices.IndexFunc(s.fields(), func(f field) bool { return f.required })
	if raw[0] == '"' && required >= 0 {
		object = Object{s.fields()[required].name: raw}
	} else if err != nil {
		return fault.Invalid("%s must be an object with %s.", path, strings.Join(s.Names(), ", "))
	}
	if err := d.Unknown(object, s); err != nil {
		return fault.In(path, err)
	}
	return d.fill(s, object, into, path+".")
}
