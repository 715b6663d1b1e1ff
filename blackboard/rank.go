package blackboard

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/internal/prose"
)

// rank is BM25 without the rarity of words, since every match has them all. A
// word in the key counts double, and words in the query's order count more.
func (m *Match) rank(wanted []string) {
	counts := make([]float64, len(wanted))
	for word := range words(m.Key, true) {
		if i := slices.Index(wanted, word); i >= 0 {
			counts[i] += 2
		}
	}
	m.first = -1
	last := -1
	lastAt := 0
	inOrder := false
	for word, at := range words(m.head, true) {
		i := slices.Index(wanted, word)
		if i >= 0 {
			counts[i]++
			if m.first < 0 {
				m.first = at
			}
			if i > 0 && i == last+1 && !inOrder {
				inOrder = true
				m.first = lastAt
			}
		}
		last = i
		lastAt = at
	}
	const saturation, usualSize = 1.2, 500
	for _, count := range counts {
		count = max(count, 1)
		m.score += count / (count + saturation*(0.25+0.75*float64(m.size)/usualSize))
	}
	if inOrder {
		m.score *= 1.5
	}
}

// snippetOf shows the first wanted word, which may lie past what was ranked.
func (s *search) snippetOf(m *Match) string {
	if m.first >= 0 || m.size <= len(m.head) {
		return snippet(m.head, m.first)
	}
	_, value, _ := Get(s.tx, s.team, m.Key, 0)
	stretch := span{0, len(value)}
	if len(value) > indexedWhole {
		stretch = s.firstPartWithAWord(m.entry, value)
	}
	for word, at := range words(value[stretch.start:stretch.end], true) {
		if slices.Contains(s.wanted, word) {
			return snippet(value, stretch.start+at)
		}
	}
	return snippet(value, 0)
}

// firstPartWithAWord spares reading through a large value. It is empty if only the key has the words.
func (s *search) firstPartWithAWord(entry int64, value string) span {
	parts := split(value)
	first := len(parts)
	for word := range s.wanted {
		if part := s.partsWith(word)[entry]; part != 0 {
			first = min(first, part-firstValuePart)
		}
	}
	if first == len(parts) {
		return span{}
	}
	return parts[first]
}

// snippet returns the text around an offset.
func snippet(value string, offset int) string {
	start := max(0, min(offset, len(value))-snippetLead)
	for start > 0 && !utf8.RuneStart(value[start]) {
		start--
	}
	text := strings.Join(strings.Fields(prose.Shorten(value[start:], snippetLength)), " ")
	if start > 0 {
		return "…" + text
	}
	return text
}
