package blackboard

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

const (
	mostQueryWords = 32
	// window is how many matches are ranked against each other. It keeps a
	// search for a common word as quick on a large board as on a small one.
	window = 200
	// rankedCharacters is how much of a value its rank is judged by.
	rankedCharacters = 4096
	snippetLead      = 60 // bytes before the match
	snippetLength    = 200
)

// Matches come in tiers, and in each tier in windows, the newest first.
const (
	tierStrong = iota // strong in every word
	tierWeak
	tierParts // a large value that has a word only far from its start
	tiers
)

// Place is where a search goes on.
type Place struct {
	Tier  int
	Below int64 // the window's documents have ids below this, unless it is 0
	Skip  int   // this many of them have been shown
}

// Match is a key that has every word of a query.
type Match struct {
	wire.Match
	// Next is the place after it.
	Next Place `json:"-"`

	doc   int64
	entry int64
	size  int
	head  string
	first int // the offset of the best word in the value, or -1
	score float64
}

// queryWords returns the distinct words of a query. It has no operators, so any text is one.
func queryWords(query string) (distinct []string) {
	for word := range words(query, false) {
		if !slices.Contains(distinct, word) {
			distinct = append(distinct, word)
		}
		if len(distinct) == mostQueryWords {
			break
		}
	}
	return distinct
}

// search is one query in one snapshot.
type search struct {
	tx     *db.Tx
	team   int64
	prefix string
	wanted []string
	// The terms of the wanted words.
	weak, strong []int64
	// inParts has, for each wanted word, the large values that have it. It is read when first needed.
	inParts []map[int64]int
}

// Search yields the keys under a prefix that match a query, best first. Call CatchUp before it.
func Search(tx *db.Tx, team int64, query, prefix string, from Place) iter.Seq[*Match] {
	s := &search{tx: tx, team: team, prefix: prefix, wanted: queryWords(query)}
	for _, word := range s.wanted {
		s.weak = append(s.weak, term(team, word, false))
		s.strong = append(s.strong, term(team, word, true))
	}
	return func(yield func(*Match) bool) {
		at := from
		for len(s.wanted) > 0 && at.Tier < tiers && !tx.Failed() {
			matches, next := s.window(at)
			if len(matches) > 0 {
				at.Below = matches[0].doc + 1
			}
			for _, m := range matches {
				m.rank(s.wanted)
			}
			slices.SortStableFunc(matches, func(a, b *Match) int { return cmp.Compare(b.score, a.score) })
			for _, m := range matches[min(at.Skip, len(matches)):] {
				at.Skip++
				m.Next = at
				m.Snippet = s.snippetOf(m)
				if !yield(m) {
					return
				}
			}
			at = next
		}
	}
}

// matchColumns reads the start of a value from entries, which always has that much of it.
var matchColumns = fmt.Sprintf(`d.id, e.id, e.key, e.version,
	(SELECT size FROM whole_entries WHERE id = e.id), substr(e.value, 1, %d)`, rankedCharacters)

func scanMatch(row db.Row) *Match {
	var m Match
	row.Scan(&m.doc, &m.entry, &m.Key, &m.Version, &m.size, &m.head)
	return &m
}

// window returns the matches of one window, the newest first, and the place after it.
func (s *search) window(at Place) (matches []*Match, next Place) {
	below := cmp.Or(at.Below, math.MaxInt64)
	switch at.Tier {
	case tierStrong:
		matches = s.matchMainDocuments(s.strong, nil, below)
	case tierWeak:
		matches = s.matchMainDocuments(s.weak, s.strong, below)
	default:
		matches = s.matchParts(below)
	}
	if len(matches) == window {
		return matches, Place{Tier: at.Tier, Below: matches[window-1].doc}
	}
	return matches, Place{Tier: at.Tier + 1}
}

func (s *search) matchMainDocuments(terms, unless []int64, below int64) []*Match {
	condition, argument := s.tx.HasTerms(terms, unless)
	return db.All(s.tx, scanMatch, `SELECT `+matchColumns+` FROM search_terms CROSS JOIN search_docs d CROSS JOIN entries e
		WHERE `+condition+` AND docid < $2 AND d.id = docid AND e.id = d.entry_id
			AND e.team_id = $3 AND NOT e.deleted AND e.key >= $4 AND e.key < $5
		ORDER BY docid DESC LIMIT $6`, argument, below, s.team, s.prefix, db.PrefixEnd(s.prefix), window)
}

// matchParts finds the large values that have every word somewhere, but not all in their main document.
func (s *search) matchParts(below int64) (matches []*Match) {
	docs := s.docsWithEveryWordInParts()
	for _, doc := range slices.Backward(docs) {
		if doc >= below {
			continue
		}
		m := scanMatch(s.tx.Row(`SELECT `+matchColumns+` FROM search_docs d JOIN entries e ON e.id = d.entry_id
			WHERE d.id = $1 AND e.team_id = $2 AND NOT e.deleted AND e.key >= $3 AND e.key < $4`,
			doc, s.team, s.prefix, db.PrefixEnd(s.prefix)))
		if m.doc == 0 || s.mainDocumentMatches(doc) {
			continue
		}
		matches = append(matches, m)
		if len(matches) == window {
			break
		}
	}
	return matches
}

func (s *search) mainDocumentMatches(doc int64) bool {
	condition, argument := s.tx.HasTerms(s.weak, nil)
	return s.tx.Int(`SELECT 1 FROM search_terms WHERE `+condition+` AND docid = $2`, argument, doc) == 1
}

// docsWithEveryWordInParts returns their main documents, in order.
func (s *search) docsWithEveryWordInParts() (docs []int64) {
	entries := slices.Collect(maps.Keys(s.partsWith(0)))
	for word := 1; word < len(s.wanted) && len(entries) > 0; word++ {
		having := s.partsWith(word)
		entries = slices.DeleteFunc(entries, func(entry int64) bool {
			_, has := having[entry]
			return !has
		})
	}
	for _, entry := range entries {
		docs = append(docs, s.tx.Int(`SELECT id FROM search_docs WHERE entry_id = $1 AND part = 0`, entry))
	}
	slices.Sort(docs)
	return docs
}

// partsWith returns the large values that have a wanted word, each with
// the first part of the value that has it, or 0 if only the key does.
func (s *search) partsWith(word int) map[int64]int {
	if s.inParts == nil {
		s.inParts = make([]map[int64]int, len(s.wanted))
	}
	if s.inParts[word] == nil {
		condition, argument := s.tx.HasTerms([]int64{partTerm(s.team, s.wanted[word])}, nil)
		s.inParts[word] = db.Map[int64, int](s.tx, `SELECT d.entry_id, coalesce(min(nullif(d.part, $2)), 0)
			FROM search_terms CROSS JOIN search_docs d WHERE `+condition+` AND d.id = docid GROUP BY d.entry_id`,
			argument, keyPart)
	}
	return s.inParts[word]
}
