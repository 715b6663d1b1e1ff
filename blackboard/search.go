package blackboard

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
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

// Place is where a search goes on. Matches come in two tiers, those that are
// strong in every word first, and in each tier in windows, the newest first.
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
	size  int
	head  string
	first int // the offset of the best word in the value, or -1
	score float64
}

// queryWords returns the distinct words of a query. It has no operators, so any text is one.
func queryWords(query string) (distinct []string) {
	for word := range words(query, false) {
		if !slices.Contains(distinct, word) {
			if distinct = append(distinct, word); len(distinct) == mostQueryWords {
				break
			}
		}
	}
	return distinct
}

// Search yields the keys under a prefix that match a query, best first. Call CatchUp before it.
func Search(tx *db.Tx, team int64, query, prefix string, from Place) iter.Seq[*Match] {
	wanted := queryWords(query)
	var weak, strong []int64
	for _, word := range wanted {
		weak, strong = append(weak, term(team, word, false)), append(strong, term(team, word, true))
	}
	tiers := [][2][]int64{{strong, nil}, {weak, strong}}
	return func(yield func(*Match) bool) {
		for at := from; len(wanted) > 0 && at.Tier < len(tiers); {
			condition, terms := tx.HasTerms(tiers[at.Tier][0], tiers[at.Tier][1])
			matches := db.All(tx, func(row db.Row) *Match {
				var m Match
				row.Scan(&m.doc, &m.Key, &m.Version, &m.size, &m.head)
				return &m
			}, `SELECT docid, e.key, e.version, e.size, substr(e.value, 1, $6) FROM search_terms CROSS JOIN search_docs d CROSS JOIN entries e
				WHERE `+condition+` AND docid < $2 AND d.id = docid AND e.id = d.entry_id AND e.team_id = $7 AND NOT e.deleted AND e.key >= $3 AND e.key < $4
				ORDER BY docid DESC LIMIT $5`, terms, cmp.Or(at.Below, math.MaxInt64), prefix, db.PrefixEnd(prefix), window, rankedCharacters, team)
			next := Place{Tier: at.Tier + 1}
			if len(matches) == window {
				next = Place{Tier: at.Tier, Below: matches[window-1].doc}
			}
			if len(matches) > 0 {
				at.Below = matches[0].doc + 1
			}
			for _, m := range matches {
				m.rank(wanted)
			}
			slices.SortStableFunc(matches, func(a, b *Match) int { return cmp.Compare(b.score, a.score) })
			for _, m := range matches[min(at.Skip, len(matches)):] {
				at.Skip++
				if m.Next, m.Snippet = at, m.snippet(tx, team, wanted); !yield(m) {
					return
				}
			}
			at = next
		}
	}
}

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
	last, lastAt, inOrder := -1, 0, false
	for word, at := range words(m.head, true) {
		i := slices.Index(wanted, word)
		if i >= 0 {
			counts[i]++
			if m.first < 0 {
				m.first = at
			}
			if i > 0 && i == last+1 && !inOrder {
				inOrder, m.first = true, lastAt
			}
		}
		last, lastAt = i, at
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

func (m *Match) snippet(tx *db.Tx, team int64, wanted []string) string {
	value, first := m.head, m.first
	if first < 0 && m.size > len(value) {
		_, value, _ = Get(tx, team, m.Key, 0)
		for word, at := range words(value, true) {
			if slices.Contains(wanted, word) {
				first = at
				break
			}
		}
	}
	start := max(0, min(first, len(value))-snippetLead)
	for start > 0 && !utf8.RuneStart(value[start]) {
		start--
	}
	snippet := strings.Join(strings.Fields(prose.Shorten(value[start:], snippetLength)), " ")
	if start > 0 {
		return "…" + snippet
	}
	return snippet
}
