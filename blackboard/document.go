package blackboard

import (
	"hash/crc64"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// A word is strong in a key whose name has it, or whose value repeats it or is at most shortValue words.
	shortValue = 3
	// A value of up to indexedWhole bytes is one document. A larger one also has a document
	// for each part, so that an append costs the index only the last one.
	indexedWhole = 64 << 10
	partSize     = 16 << 10
	// longestWord is how far a part goes on past its size, to end between two words.
	longestWord = 1 << 10
)

// The numbers of a key's documents.
const (
	mainPart = iota // the key, and its value or the start of a large one
	keyPart
	firstValuePart
)

// indexed is a row of search_docs.
type indexed struct{ id, stamp int64 }

// edit replaces one document in the index.
type edit struct {
	entry, part int64
	oldID       int64 // 0 if there is none
	oldOnly     bool  // nothing takes its place
	oldTerms    int   // about how many the old one has, if it is the main document
	stamp       int64
	terms       []int64
}

// cost is about how many terms the index must go through. How many an old part has is a guess.
func (e edit) cost() int {
	const termsOfAKey, termsOfAPart = 20, 1000
	switch {
	case e.oldID == 0:
		return len(e.terms)
	case e.part == mainPart:
		return len(e.terms) + max(termsOfAKey, e.oldTerms)
	}
	return len(e.terms) + termsOfAPart
}

// editsFor returns what brings the index up to a key's present state.
// The main document comes last, since its stamp says that all are current.
func editsFor(team int64, k *changedKey) []edit {
	var parts []string
	start := k.value
	if len(k.value) > indexedWhole {
		parts = []string{k.key}
		for _, part := range split(k.value) {
			parts = append(parts, k.value[part.start:part.end])
		}
		start = parts[firstValuePart-keyPart]
	}
	main := edit{entry: k.entry, part: mainPart, oldID: k.old.id, oldTerms: k.oldTerms, stamp: k.stamp}
	if !k.isDeleted() {
		main.terms = mainTerms(team, k.key, start)
	}
	return append(partEdits(team, k, parts), main)
}

// partEdits may leave a word out of all but the first part of the value that has it.
// So a part's stamp is a checksum of all the text up to its end.
func partEdits(team int64, k *changedKey, parts []string) (edits []edit) {
	var checksum uint64
	earlier := map[string]bool{}
	for i, text := range parts {
		checksum = crc64.Update(checksum, crc64.MakeTable(crc64.ECMA), []byte(text))
		e := edit{entry: k.entry, part: int64(keyPart + i), stamp: int64(checksum >> 1)}
		old, exists := k.oldParts[e.part]
		if exists && old.stamp == e.stamp {
			continue
		}
		e.oldID = old.id
		for word := range words(text, true) {
			if !earlier[word] {
				earlier[word] = true
				e.terms = append(e.terms, partTerm(team, word))
			}
		}
		if e.part == keyPart { // A snippet needs the word's place in the value too.
			clear(earlier)
		}
		edits = append(edits, e)
	}
	for _, part := range slices.Sorted(maps.Keys(k.oldParts)) {
		if part >= int64(keyPart+len(parts)) {
			edits = append(edits, edit{entry: k.entry, part: part, oldID: k.oldParts[part].id, oldOnly: true})
		}
	}
	return edits
}

func mainTerms(team int64, key, text string) (terms []int64) {
	counts := map[string]int{}
	length := 0
	for word := range words(text, true) {
		counts[word]++
		length++
	}
	for word := range words(key, true) {
		counts[word] += 2
	}
	for word, count := range counts {
		terms = append(terms, term(team, word, false))
		if count > 1 || length <= shortValue {
			terms = append(terms, term(team, word, true))
		}
	}
	return terms
}

// span is a stretch of a value, in bytes.
type span struct{ start, end int }

// split cuts a value into parts. An append leaves all but the last as they were.
func split(value string) (parts []span) {
	start := 0
	for len(value)-start > partSize+longestWord {
		end := runeStart(value, start+partSize)
		limit := runeStart(value, start+partSize+longestWord)
		gap := strings.IndexFunc(value[end:limit], func(r rune) bool { return !isWordPart(r) })
		if gap >= 0 {
			parts = append(parts, span{start, end + gap})
			start = end + gap
			continue
		}
		// A script without spaces is indexed by neighbouring characters, so the two parts share one.
		parts = append(parts, span{start, limit})
		start = runeStart(value, limit-1)
	}
	return append(parts, span{start, len(value)})
}

// runeStart returns the start of the character that has a byte.
func runeStart(text string, at int) int {
	for range utf8.UTFMax - 1 {
		if utf8.RuneStart(text[at]) {
			break
		}
		at--
	}
	return at
}
