package args

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Canonical writes decoded arguments so that two spellings of one call are equal.
//
// Its hash is stored with an idempotency key, so a call must give the same bytes in every release. Therefore an
// argument that was added later appears only if it is given. The timeout is left out: a retry may wait for another time.
func (s *Spec) Canonical(arguments any) (json.RawMessage, error) {
	return s.canonical(reflect.ValueOf(arguments))
}

func (s *Spec) canonical(object reflect.Value) (json.RawMessage, error) {
	var members [][]byte
	for _, f := range s.fields() {
		value := object.FieldByIndex(f.index)
		if f.added && (value.IsZero() || f.name == "timeout") {
			continue
		}
		encoded, err := f.canonical(value)
		if err != nil {
			return nil, err
		}
		members = append(members, append([]byte(`"`+f.name+`":`), encoded...))
	}
	return []byte("{" + string(bytes.Join(members, []byte(","))) + "}"), nil
}

func (f *field) canonical(value reflect.Value) (json.RawMessage, error) {
	if f.name == "timeout" {
		return json.Marshal(nil)
	}
	if f.items == nil || value.Kind() != reflect.Slice || value.IsNil() {
		return json.Marshal(value.Interface())
	}
	items := make([]json.RawMessage, value.Len())
	for i := range items {
		item, err := f.items.canonical(value.Index(i))
		if err != nil {
			return nil, err
		}
		items[i] = item
	}
	return json.Marshal(items)
}
