package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/team"
)

const shortestToken = 16

// OperatorTokenFile holds the operator's token, in the data folder.
const OperatorTokenFile = "operator.token"

// operatorToken returns the configured token, or else the data folder's, which the first start makes.
func operatorToken(cfg Config) (string, error) {
	if cfg.OperatorToken != "" {
		return cleanToken(cfg.OperatorToken, "cannot use the operator's token")
	}
	path := filepath.Join(cfg.Data, OperatorTokenFile)
	problem := fmt.Sprintf("cannot read the token in %s. Delete the file to get a new one", path)
	saved, err := ReadText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", problem, err)
	}
	if saved == "" {
		token := team.NewSecret()
		return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
	}
	return cleanToken(saved, problem)
}

// cleanToken returns a token as a client would send it.
func cleanToken(given, problem string) (string, error) {
	token, err := endpoint.Token(given)
	if err != nil {
		return "", fmt.Errorf("%s: %w", problem, err)
	}
	if token == "" {
		return "", fmt.Errorf("%s: it is blank", problem)
	}
	if utf8.RuneCountInString(token) < shortestToken {
		return "", fmt.Errorf("%s: it is so short that it can be guessed. It needs %d characters or more; "+
			"`openssl rand -hex 24` makes one", problem, shortestToken)
	}
	return token, nil
}

// ReadText reads a file as editors save it, with a byte order mark too.
func ReadText(path string) (string, error) {
	saved, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), saved)
	return string(text), err
}
