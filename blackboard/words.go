package blackboard

import (
	"encoding/binary"
	"hash/fnv"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// unspaced are the scripts whose words no space need separate.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func isUnspaced(r rune) bool { return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unspaced...)) }

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }

// strokes are the accents that Unicode does not take apart.
var strokes = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe")

// plain drops case and accents. Marks that make another letter, as in Japanese or Hindi, stay.
func plain(word string) string {
	if isASCII(word) {
		return strings.ToLower(word)
	}
	dropAccent := func(r rune) rune {
		if unicode.Is(unicode.Mn, r) && r < 0x0700 { // Latin, Greek, Cyrillic, Hebrew, Arabic
			return -1
		}
		return r
	}
	apart := cases.Fold().String(norm.NFKD.String(word))
	return strokes.Replace(norm.NFC.String(strings.Map(dropAccent, apart)))
}

// words yields the searchable words of a text, each with about its offset. In a
// script without spaces they are each two neighbouring characters, and with
// singles each character too.
func words(text string, singles bool) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for run, offset := range runs(text, isWordPart) {
			run = plain(run)
			// Most words are ASCII, and need no look at their script.
			if isASCII(run) {
				if run != "" && !yield(run, offset) {
					return
				}
				continue
			}
			for word, at := range runs(run, func(r rune) bool { return !isUnspaced(r) }) {
				if !yield(word, offset+at) {
					return
				}
			}
			for part, start := range runs(run, isUnspaced) {
				for at, r := range part {
					first := utf8.RuneLen(r)
					_, second := utf8.DecodeRuneInString(part[at+first:])
					isWord := singles || first == len(part)
					if isWord && !yield(part[at:at+first], offset+start+at) {
						return
					}
					if second > 0 && !yield(part[at:at+first+second], offset+start+at) {
						return
					}
				}
			}
		}
	}
}

// runs yields the longest stretches of text whose characters all belong, with their offsets.
func runs(text string, belongs func(rune) bool) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		start := -1
		for at, r := range text {
			in := belongs(r)
			switch {
			case in && start < 0:
				start = at
			case !in && start >= 0:
				if !yield(text[start:at], start) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(text[start:], start)
		}
	}
}

// term is a word as the index has it. Each team has its own, so no search reads
// another's. A key also has a strong term for each word that it is about.
func term(team int64, word string, strong bool) int64 {
	team *= 2
	if strong {
		team++
	}
	hash := fnv.New64a()
	_, _ = hash.Write(append(binary.BigEndian.AppendUint64(nil, uint64(team)), word...))
	return int64(hash.Sum64() >> 1)
}

// partTerm is a word as the parts of large values have it. No word has a NUL, so it is no main document's term.
func partTerm(team int64, word string) int64 { return term(team, "\x00"+word, false) }
