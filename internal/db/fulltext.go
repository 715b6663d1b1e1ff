package db

import (
	"strconv"
	"strings"
)

// A term of the table search_terms is a number. The caller makes them, so both
// engines find the same, and no query has a syntax to get wrong.

// Terms writes terms as the column search_terms.terms stores them.
func (tx *Tx) Terms(terms []int64) string {
	base, joint := 36, " "
	if tx.postgres {
		base, joint = 10, ","
	}
	words := make([]string, len(terms))
	for i, term := range terms {
		words[i] = strconv.FormatInt(term, base)
	}
	if tx.postgres {
		return "{" + strings.Join(words, joint) + "}"
	}
	return strings.Join(words, joint)
}

// CountTerms returns about how many terms a row of search_terms has.
func (tx *Tx) CountTerms(doc int64) int {
	count := `length(terms) / 13` // a term has about 12 digits
	if tx.postgres {
		count = `cardinality(terms)`
	}
	return int(tx.Int(`SELECT `+count+` FROM search_terms WHERE docid = $1`, doc))
}

// HasTerms returns a condition on search_terms, and its argument $1: a row has
// all of the terms, but not all of those in unless, if there are any.
func (tx *Tx) HasTerms(terms, unless []int64) (condition, argument string) {
	if tx.postgres { // the best plan for a rare word is the worst for a common one
		_ = tx.session.exec(`SET LOCAL plan_cache_mode = force_custom_plan`, nil)
	}
	switch {
	case tx.postgres && len(unless) == 0:
		return "terms @> $1::BIGINT[]", tx.Terms(terms)
	case tx.postgres:
		const allButNotAll = "terms @> split_part($1, ' ', 1)::BIGINT[] AND NOT terms @> split_part($1, ' ', 2)::BIGINT[]"
		return allButNotAll, tx.Terms(terms) + " " + tx.Terms(unless)
	case len(unless) == 0:
		return "terms MATCH $1", tx.Terms(terms)
	}
	return "terms MATCH $1", "(" + tx.Terms(terms) + ") NOT (" + tx.Terms(unless) + ")"
}

// MergeTerms does a short part of what keeps the index quick to search, and reports whether it had anything to do.
// Each transaction that changes search_terms leaves SQLite a segment to merge.
func (tx *Tx) MergeTerms() (didWork bool) {
	if tx.postgres {
		return false
	}
	before := tx.Int(`SELECT total_changes()`)
	// This writes at most 32 pages, and merges once there are 4 segments of a size. The statement counts as one change.
	tx.Exec(`INSERT INTO search_terms (search_terms) VALUES ('merge=32,4')`)
	return tx.Int(`SELECT total_changes()`) > before+1
}
