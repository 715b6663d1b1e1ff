package highlight

import (
	"archive/zip"
	_ "embed"
	"log/slog"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

// Importing chroma's own package of lexers would read them all whenever the program starts, and an agent's
// hook starts it for every tool call. So the same lexers are kept here, and read on first use.
//
//go:generate go run ./pack
//go:embed lexers.zip
var packedLexers string

var registry = sync.OnceValue(func() *chroma.LexerRegistry {
	lexers := chroma.NewLexerRegistry()
	archive, err := zip.NewReader(strings.NewReader(packedLexers), int64(len(packedLexers)))
	if err != nil {
		slog.Error("could not read the lexers, so code is not highlighted", "error", err)
		return lexers
	}
	for _, file := range archive.File {
		lexer, err := chroma.NewXMLLexer(archive, file.Name)
		if err != nil {
			slog.Error("could not read a lexer", "error", err)
			continue
		}
		lexers.Register(lexer)
	}
	return lexers
})

// Language is a programming language or a format. The zero value is plain text.
type Language struct {
	lexer chroma.Lexer
}

// OfFile returns the language that a file's name stands for.
func OfFile(path string) Language { return known(registry().Match(path)) }

// Named returns the language with a name such as "go" or "yml".
func Named(name string) Language { return known(registry().Get(name)) }

func known(lexer chroma.Lexer) Language {
	if lexer == nil || lexer.Config().Name == "plaintext" {
		return Language{}
	}
	return Language{lexer: lexer}
}

// IsCode is false for plain text.
func (l Language) IsCode() bool { return l.lexer != nil }
