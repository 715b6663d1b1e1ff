// Package secret hides tokens in text that is stored or sent on.
package secret

import (
	"regexp"
	"strings"

	"github.com/teamboard/teamboard/internal/lazy"
)

const (
	masked = "[masked]"
	// shortestOperatorToken keeps a token such as "x" from masking ordinary text.
	shortestOperatorToken = 8
)

// tokenShapes match even the start of a token, since a line may have been cut in the middle of one.
var tokenShapes = []struct {
	sign    string // text without this has no such token, which is far quicker to see
	pattern func() *regexp.Regexp
}{
	{"tb_", lazy.Regexp(`tb_[A-Z2-7]{4,}`)},
	{"sk-", lazy.Regexp(`\bsk-[\w-]{16,}`)}, // the keys of most model providers
	{"AIza", lazy.Regexp(`\bAIza[\w-]{16,}`)},
	{"_", lazy.Regexp(`\b(?:gh[pousr]|github_pat|whsec)_[\w+/=]{16,}`)},
	{"earer ", lazy.Regexp(`\b[Bb]earer [\w.~+/=-]{16,}`)},
}

// Masker hides teamboard's tokens, and the keys that agents most often have at hand.
type Masker struct {
	// OperatorToken may have any shape, so it is looked for as it is.
	OperatorToken string
}

// Mask returns text without tokens, cut to at most limit bytes.
func (m Masker) Mask(text string, limit int) string {
	if len(m.OperatorToken) >= shortestOperatorToken {
		text = strings.ReplaceAll(text, m.OperatorToken, masked)
	}
	// Cutting first bounds the work. A mask may be longer than what it hides, so the text is cut again after.
	text = cut(text, limit)
	for _, shape := range tokenShapes {
		if strings.Contains(text, shape.sign) {
			text = shape.pattern().ReplaceAllLiteralString(text, masked)
		}
	}
	return cut(text, limit)
}

func cut(text string, limit int) string {
	const sign = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(sign)], "") + sign
}
