package blackboard

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/watch"
)

// Each step of indexing is small, so that it holds up no writer for long.
const (
	keysPerStep   = 200
	bytesPerStep  = 256 << 10
	rowsPerInsert = 50
	// A word is strong in a key whose name has it, or whose value repeats it or is at most shortValue words.
	shortValue = 3
)

// position is how far a team's index has got. The log names the keys that have
// changed. Where it is no longer kept, every key is walked through instead.
type position struct {
	rev     int64
	walking bool
	lastKey string
}

func readPosition(tx *db.Tx, team int64) (p position) {
	tx.Row(`SELECT rev, walking, last_key FROM search_positions WHERE team_id = $1`, team).Scan(&p.rev, &p.walking, &p.lastKey)
	return p
}

// document is a key as the index is to have it.
type document struct {
	rev, entry, stamp int64
	size              int
	key, value        string
	oldID, oldStamp   int64 // of what the index has
	terms             []int64
}

// CatchUp brings a team's search index up to every write made so far. Indexing
// in the writes' own transactions would make them five times slower.
func CatchUp(ctx context.Context, store *db.DB, team int64) error {
	for goal := int64(0); ; {
		var from, to position
		var docs []*document
		err := store.Read(context.TODO(), func(tx *db.Tx) error {
			if from = readPosition(tx, team); goal == 0 {
				goal = watch.Head(tx, team).Rev
			}
			docs, to = nextStep(tx, team, from, goal)
			return ctx.Err()
		})
		if err != nil || to == from {
			return err
		}
		for _, d := range docs {
			d.analyse(team)
		}
		err = store.Write(context.TODO(), team, func(tx *db.Tx) error {
			if readPosition(tx, team) == from { // or another search has taken this step
				replaceDocuments(tx, team, docs)
				tx.Exec(`INSERT INTO search_positions (team_id, rev, walking, last_key) VALUES ($1, $2, $3, $4)
					ON CONFLICT (team_id) DO UPDATE SET rev = $2, walking = $3, last_key = $4`, team, to.rev, to.walking, to.lastKey)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// documentColumns has a value only if it is small: a step may end before it comes to a large one.
const documentColumns = `e.id, 2 * e.version + CASE WHEN e.deleted THEN 1 ELSE 0 END, e.size, e.key, CASE WHEN e.size <= 4096 THEN e.value ELSE '' END,
	coalesce(d.id, 0), coalesce(d.stamp, 0) `

func scanDocument(row db.Row) *document {
	var d document
	row.Scan(&d.rev, &d.entry, &d.stamp, &d.size, &d.key, &d.value, &d.oldID, &d.oldStamp)
	return &d
}

// nextStep returns the documents to index next, and the position after them.
func nextStep(tx *db.Tx, team int64, from position, goal int64) (docs []*document, to position) {
	if to = from; from.rev == 0 || !watch.Kept(tx, team, from.rev) {
		to = position{rev: watch.Head(tx, team).Rev, walking: true}
	}
	var found []*document
	if to.walking {
		found = db.All(tx, scanDocument, `SELECT 0, `+documentColumns+`FROM entries e LEFT JOIN search_docs d ON d.entry_id = e.id
			WHERE e.team_id = $1 AND e.key > $2 ORDER BY e.key LIMIT $3`, team, to.lastKey, keysPerStep)
		to.walking = len(found) > 0
	} else {
		found = db.All(tx, scanDocument, `SELECT l.rev, `+documentColumns+`FROM (SELECT rev, name FROM log /* INDEXED BY log_of_keys */
				WHERE team_id = $1 AND rev > $2 AND rev <= $3 AND type IN ('key.written', 'key.deleted') ORDER BY rev LIMIT $4) l
			JOIN entries e ON e.team_id = $1 AND e.key = l.name LEFT JOIN search_docs d ON d.entry_id = e.id ORDER BY l.rev`, team, to.rev, goal, keysPerStep)
	}
	size := 0
	for _, d := range found {
		if size >= bytesPerStep {
			break
		}
		to.rev, to.lastKey = max(to.rev, d.rev), d.key
		if d.oldStamp == d.stamp || slices.ContainsFunc(docs, func(other *document) bool { return other.entry == d.entry }) {
			continue
		}
		if len(d.value) < d.size {
			tx.Row(`SELECT value FROM entries WHERE id = $1`, d.entry).Scan(&d.value)
		}
		docs, size = append(docs, d), size+d.size
	}
	return docs, to
}

func (d *document) analyse(team int64) {
	if d.stamp%2 == 1 {
		return
	}
	counts, length := map[string]int{}, 0
	for word := range words(d.value, true) {
		counts[word]++
		length++
	}
	for word := range words(d.key, true) {
		counts[word] += 2
	}
	for word, count := range counts {
		if d.terms = append(d.terms, term(team, word, false)); count > 1 || length <= shortValue {
			d.terms = append(d.terms, term(team, word, true))
		}
	}
}

// replaceDocuments deletes, then inserts, each in the order of ids: FTS4 writes a segment whenever an id goes back.
func replaceDocuments(tx *db.Tx, team int64, docs []*document) {
	slices.SortFunc(docs, func(a, b *document) int { return cmp.Compare(a.oldID, b.oldID) })
	for _, d := range docs {
		if d.oldID != 0 {
			tx.Exec(`DELETE FROM search_docs WHERE id = $1`, d.oldID)
			tx.Exec(`DELETE FROM search_terms WHERE docid = $1`, d.oldID)
		}
	}
	slices.SortFunc(docs, func(a, b *document) int { return cmp.Compare(a.entry, b.entry) })
	for group := range slices.Chunk(docs, rowsPerInsert) {
		var rows, terms []any
		for _, d := range group {
			rows = append(rows, team, d.entry, d.stamp)
		}
		ids := db.Map[int64, int64](tx, `INSERT INTO search_docs (team_id, entry_id, stamp) VALUES `+valueRows(len(group), 3)+` RETURNING entry_id, id`, rows...)
		for _, d := range group {
			terms = append(terms, ids[d.entry], tx.Terms(d.terms))
		}
		tx.Exec(`INSERT INTO search_terms (docid, terms) VALUES `+valueRows(len(group), 2), terms...)
	}
}

// valueRows writes ($1, $2), ($3, $4) and so on.
func valueRows(rows, columns int) string {
	var list []string
	for row := range rows {
		var arguments []string
		for column := range columns {
			arguments = append(arguments, "$"+strconv.Itoa(row*columns+column+1))
		}
		list = append(list, "("+strings.Join(arguments, ", ")+")")
	}
	return strings.Join(list, ", ")
}
