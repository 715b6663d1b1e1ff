package args

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/fault"
)

// everyKind has a field of each kind that a tool can have.
type everyKind struct {
	Key     string   `json:"key" required:"true"`
	Value   string   `json:"value" any:"true"`
	Mode    string   `json:"mode" enum:"overwrite,append"`
	Watch   bool     `json:"watch"`
	Timeout float64  `json:"timeout"`
	Version *int64   `json:"expected_version"`
	Keys    []string `json:"keys"`
	Members []struct {
		Name   string   `json:"name" required:"true"`
		Skills []string `json:"skills"`
	} `json:"members"`
}

func decode(data []byte) (filled everyKind, err error) {
	object, err := Parse(data)
	if err != nil {
		return filled, err
	}
	d, spec := Decoder{Elsewhere: func(string) bool { return false }}, For[everyKind]()
	if err := d.Unknown(object, spec); err != nil {
		return filled, err
	}
	return filled, d.Fill(spec, object, &filled)
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{
		``, `null`, `[]`, `{"key":`, `{"key":"k","value":{"a":[1, null]},"mode":" Append "}`,
		`{"key":"k","watch":"true","timeout":"0.5","expected_version":"3.0"}`, `{"key":7,"timeout":1e999,"expected_version":-1}`,
		`{"key":"k","keys":"[\"a\", \"b\"]"}`, `{"key":"k","keys":"a"}`, `{"key":"k","keys":[null,"",[]]}`,
		`{"key":"k","members":["ada",{"name":"bob","skills":"go"},"{\"name\":\"cy\"}",null]}`,
		`{"key":"\u0000"}`, `{"key":"\ud800","value":"\ufffd\ud83d\ude00"}`, "{\"key\":\"\xff\"}", `{"kye":"k","expected_verison":1,"x":2}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		filled, err := decode(data)
		if err != nil {
			require.True(t, fault.Is(err, fault.InvalidArgument) || fault.Is(err, fault.TooMany), "%v", err)
			return
		}
		for _, text := range append(filled.Keys, filled.Key, filled.Value) {
			require.True(t, utf8.ValidString(text) && !strings.Contains(text, "\x00"), "%q is no text", text)
		}
		require.NotEmpty(t, filled.Key)
		require.Contains(t, []string{"", "overwrite", "append"}, filled.Mode)
		require.True(t, filled.Version == nil || *filled.Version >= 0)

		// Sent the plain way, the same arguments mean the same.
		plain, err := json.Marshal(filled)
		require.NoError(t, err)
		again, err := decode(plain)
		require.NoError(t, err, "%s", plain)
		require.Equal(t, filled, again)
	})
}

// FuzzValue holds that a value is kept byte for byte, or refused.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{"", "a\r\n", `"\`, "\ufffd", `\ufffd`, "\u2028<>", "\x00", "null", `["a"]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.ToValidUTF8(value, "\ufffd")
		data, err := json.Marshal(map[string]string{"key": "k", "value": value})
		require.NoError(t, err)
		filled, err := decode(data)
		require.Equal(t, strings.Contains(value, "\x00"), err != nil, "%v", err)
		if err == nil {
			require.Equal(t, value, filled.Value)
		}
	})
}
