package paging

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// Tokens makes and reads the page tokens of the tool with this name.
type Tokens string

// prefix tells one tool's tokens from another's.
func (t Tokens) prefix() string { return string(t[:1]) + strconv.Itoa(len(t)) + ":" }

// Make returns the token that says where a list goes on.
func (t Tokens) Make(position any) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s%v", t.prefix(), position))
}

// Position returns the position in a token, or "" for no token.
func (t Tokens) Position(token string) (string, error) {
	if token == "" {
		return "", nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(token))
	position, ours := strings.CutPrefix(string(decoded), t.prefix())
	if err != nil || !ours || !utf8.ValidString(position) || strings.ContainsFunc(position, prose.IsControl) {
		return "", ErrToken()
	}
	return position, nil
}

// Scan reads a token whose position is numbers in a format. Without a token it leaves them alone.
func (t Tokens) Scan(token, format string, numbers ...any) error {
	position, err := t.Position(token)
	if token == "" || err != nil {
		return err
	}
	_, err = fmt.Sscanf(position, format, numbers...)
	if err != nil || strings.Contains(position, "-") {
		return ErrToken()
	}
	return nil
}

// Number reads a token whose position is a number. No token is 0.
func (t Tokens) Number(token string) (int64, error) {
	var number int64
	err := t.Scan(token, "%d", &number)
	return number, err
}

// ErrToken refuses a page argument.
func ErrToken() error {
	return fault.Invalid("page must be the next_page of this tool's last result, unchanged. Leave it out to start again.")
}
