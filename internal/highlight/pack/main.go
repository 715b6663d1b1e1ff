// Command pack writes chroma's lexers to lexers.zip. Run it with go generate after updating chroma.
package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

func main() {
	err := pack("lexers.zip")
	if err != nil {
		log.Fatal(err)
	}
}

func pack(path string) error {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for at, lexer := range lexers.GlobalLexerRegistry.Lexers {
		definition, err := define(lexer)
		if err != nil {
			log.Printf("leaving out %s: %v", lexer.Config().Name, err)
			continue
		}
		file, err := archive.Create(fmt.Sprintf("%03d.xml", at))
		if err != nil {
			return err
		}
		_, err = file.Write(definition)
		if err != nil {
			return err
		}
	}
	err := archive.Close()
	if err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}

// define returns a lexer as XML, which works for those that are nothing but rules.
func define(lexer chroma.Lexer) ([]byte, error) {
	byRules, ok := lexer.(*chroma.RegexLexer)
	if !ok {
		return nil, chroma.ErrNotSerialisable
	}
	if lexer != lexers.Go {
		return chroma.Marshal(byRules)
	}
	// Go's lexer has code only to mark templates inside a raw string, so that becomes a plain string.
	rules := byRules.MustRules().Clone()
	for at, rule := range rules["root"] {
		if rule.Pattern == "(`)([^`]*)(`)" {
			rules["root"][at].Type = chroma.LiteralString
		}
	}
	return chroma.Marshal(chroma.MustNewLexer(lexer.Config(), func() chroma.Rules { return rules }))
}
