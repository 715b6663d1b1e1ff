package endpoint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestURLAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"":                               DefaultURL,
		":7700":                          DefaultURL,
		"127.0.0.1:7700":                 DefaultURL,
		"http://127.0.0.1:7700/":         DefaultURL,
		"HTTP://127.0.0.1:7700//\r\n":    DefaultURL,
		`"http://127.0.0.1:7700"`:        DefaultURL,
		"localhost:7700/":                "http://localhost:7700",
		"[::1]:7700":                     "http://[::1]:7700",
		"https://example.com/teamboard/": "https://example.com/teamboard",
	} {
		got, err := URL(typed)
		require.NoError(t, err, typed)
		require.Equal(t, want, got, typed)
	}
	for typed, cause := range map[string]string{
		"example.com:7700":       "no scheme",
		"ftp://example.com":      "not an HTTP address",
		"http://":                "not an HTTP address",
		"http://localhost:port":  "not an HTTP address",
		"http://localhost/?a=b":  "query",
		"http://localhost/#home": "fragment",
	} {
		_, err := URL(typed)
		require.ErrorContains(t, err, cause, typed)
	}
}

func TestTokenAsPasted(t *testing.T) {
	for _, typed := range []string{"abc", "\uFEFFabc\r\n", " abc ", `"abc"`, "Bearer abc"} {
		got, err := Token(typed)
		require.NoError(t, err)
		require.Equal(t, "abc", got)
	}
	_, err := Token("abc\ndef")
	require.ErrorContains(t, err, "line break")
}
