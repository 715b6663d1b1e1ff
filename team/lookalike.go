package team

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mtibben/confusables"
	"golang.org/x/text/unicode/norm"
)

// brailleBlank shows as nothing, though Unicode counts it as a symbol.
const brailleBlank = '\u2800'

func isInvisible(r rune) bool {
	return r == brailleBlank || unicode.In(r, unicode.Cf, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point)
}

// visible returns what a reader sees of a name, with wide letters made narrow and accents set apart.
func visible(name string) string {
	shown := strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, name)
	// An invisible character may have kept a space or an @ from being dropped.
	return norm.NFKD.String(tidy(shown))
}

// glyph is a character with the shapes that Unicode's list of confusables gives it.
type glyph struct {
	lower                         rune
	shape, lowerShape, upperShape string
}

func glyphOf(r rune) glyph {
	shapeOf := func(r rune) string { return confusables.Skeleton(string(r)) }
	lower := unicode.ToLower(r)
	return glyph{lower: lower, shape: shapeOf(r), lowerShape: shapeOf(lower), upperShape: shapeOf(unicode.ToUpper(r))}
}

// asciiGlyphs spares most names the search of that list.
var asciiGlyphs = sync.OnceValue(func() []glyph {
	glyphs := make([]glyph, utf8.RuneSelf)
	for r := range glyphs {
		glyphs[r] = glyphOf(rune(r))
	}
	return glyphs
})

// resembles reports whether one character can pass for the other, in either case, since case is no part of a name.
func (g glyph) resembles(other glyph) bool {
	if g.lower == other.lower {
		return true
	}
	sameShape := g.shape == other.lowerShape || g.shape == other.upperShape ||
		other.shape == g.lowerShape || other.shape == g.upperShape
	// Those who use an alphabet tell its characters apart, so worker1 and workerl are two names.
	return sameShape && alphabetOf(g.lower) != alphabetOf(other.lower)
}

// alphabetOf names a character's script. ASCII counts as one of its own, since the rest of Latin has copies of it.
func alphabetOf(r rune) string {
	if r < utf8.RuneSelf {
		return "ASCII"
	}
	for name, script := range unicode.Scripts {
		if unicode.Is(script, r) {
			return name
		}
	}
	return ""
}

// appearance is a name as a reader sees it.
type appearance []glyph

func appearanceOf(name string) appearance {
	var glyphs appearance
	for _, r := range visible(name) {
		if r < utf8.RuneSelf {
			glyphs = append(glyphs, asciiGlyphs()[r])
		} else {
			glyphs = append(glyphs, glyphOf(r))
		}
	}
	return glyphs
}

// nameSet finds the name that a new one could pass for.
type nameSet struct {
	names       []string
	appearances []appearance // of the first names; the others get theirs when they are needed
	byKey       map[string]string
	hasNonASCII bool
}

func newNameSet(names ...string) *nameSet {
	set := &nameSet{byKey: map[string]string{}}
	for _, name := range names {
		set.add(name)
	}
	return set
}

func (s *nameSet) add(name string) {
	s.names = append(s.names, name)
	s.byKey[Fold(name)] = name
	s.hasNonASCII = s.hasNonASCII || !isASCII(name)
}

func (s *nameSet) findAppearances() {
	for _, name := range s.names[len(s.appearances):] {
		s.appearances = append(s.appearances, appearanceOf(name))
	}
}

// lookAlike returns a name that is not this one but looks like it, or "".
func (s *nameSet) lookAlike(name string) string {
	// No character passes for another of its own alphabet.
	if isASCII(name) && !s.hasNonASCII {
		return ""
	}
	s.findAppearances()
	seen := appearanceOf(name)
	for i, other := range s.appearances {
		if slices.EqualFunc(seen, other, glyph.resembles) && Fold(name) != Fold(s.names[i]) {
			return s.names[i]
		}
	}
	return ""
}

func isASCII(name string) bool { return utf8.RuneCountInString(name) == len(name) }
