package wire

import (
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"
)

// ID is a number that is written after a letter. Zero is none.
type ID[L interface{ letter() string }] int64

type (
	// MessageID looks like m12. Each team counts from 1.
	MessageID = ID[messageLetter]
	// TaskID looks like t3. Each team counts from 1.
	TaskID = ID[taskLetter]
	// TokenID looks like k5.
	TokenID = ID[tokenLetter]

	messageLetter struct{}
	taskLetter    struct{}
	tokenLetter   struct{}
)

func (messageLetter) letter() string { return "m" }

func (taskLetter) letter() string { return "t" }

func (tokenLetter) letter() string { return "k" }

func (id ID[L]) String() string {
	var kind L
	return kind.letter() + strconv.FormatInt(int64(id), 10)
}

// MarshalText writes the letter and the number.
func (id ID[L]) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText also takes the bare number. Its error completes "… must be".
func (id *ID[L]) UnmarshalText(text []byte) error {
	var kind L
	tidied := strings.ToLower(strings.TrimSpace(string(text)))
	number, err := strconv.ParseInt(strings.TrimPrefix(tidied, kind.letter()), 10, 64)
	if err != nil || number < 1 {
		return fmt.Errorf("an id like %s3", kind.letter())
	}
	*id = ID[L](number)
	return nil
}

// Value makes a database store the number, not the text.
func (id ID[L]) Value() (driver.Value, error) { return int64(id), nil }
