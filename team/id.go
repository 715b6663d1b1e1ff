package team

import (
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"
)

// ID is a number that callers see after a letter. Zero is none.
type ID[L interface{ Letter() string }] int64

type (
	messageLetter struct{}
	tokenLetter   struct{}

	// MessageID looks like m12. Each team counts from 1.
	MessageID = ID[messageLetter]
	// TokenID looks like k5.
	TokenID = ID[tokenLetter]
)

func (messageLetter) Letter() string { return "m" }

func (tokenLetter) Letter() string { return "k" }

func (id ID[L]) String() string {
	var l L
	return l.Letter() + strconv.FormatInt(int64(id), 10)
}

// MarshalText writes the letter and the number.
func (id ID[L]) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText also takes the bare number.
func (id *ID[L]) UnmarshalText(text []byte) error {
	var l L
	n, err := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(string(text))), l.Letter()), 10, 64)
	if err != nil || n < 1 {
		return fmt.Errorf("an id like %s3", l.Letter())
	}
	*id = ID[L](n)
	return nil
}

// Value stores the number.
func (id ID[L]) Value() (driver.Value, error) { return int64(id), nil }
