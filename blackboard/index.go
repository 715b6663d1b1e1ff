package blackboard

import (
	"context"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/watch"
)

// Each step of indexing is small, so that it holds up no writer for long.
const (
	keysPerStep  = 200
	bytesPerStep = 256 << 10
	// A word is strong in a key whose name has it, or whose value repeats it or is at most shortValue words.
	shortValue = 3
)

// document is a key as the index is to have it.
type document struct {
	entry, stamp int64
	key, value   string
	terms        []int64
}

// CatchUp brings a team's search index up to every write made so far. Indexing
// in the writes' own transactions would make them five times slower.
func CatchUp(ctx context.Context, store *db.DB, team int64) error {
	var position, head int64
	var logged bool
	err := store.Read(func(tx *db.Tx) error {
		position, head = tx.Int(`SELECT rev FROM search_positions WHERE team_id = $1`, team), watch.Head(tx, team).Rev
		logged = position > 0 && watch.Kept(tx, team, position)
		if logged && tx.Int(`SELECT rev FROM log /* INDEXED BY log_of_keys */ WHERE team_id = $1 AND rev > $2 AND type IN ('key.written', 'key.deleted') LIMIT 1`, team, position) == 0 {
			head = position
		}
		return nil
	})
	if err != nil || position >= head {
		return err
	}
	// The log names the keys that have changed. Without it, every key is compared with the index.
	for after, finished := "", false; !finished && err == nil; {
		var keys []string
		err = store.Read(func(tx *db.Tx) error {
			if logged = logged && watch.Kept(tx, team, position); logged {
				keys = db.All(tx, func(row db.Row) (key string) {
					row.Scan(&position, &key)
					return key
				}, `SELECT rev, name FROM log /* INDEXED BY log_of_keys */ WHERE team_id = $1 AND rev > $2 AND rev <= $3
					AND type IN ('key.written', 'key.deleted') ORDER BY rev LIMIT $4`, team, position, head, keysPerStep)
			} else if keys = db.Column[string](tx, `SELECT key FROM entries WHERE team_id = $1 AND key > $2 ORDER BY key LIMIT $3`, team, after, keysPerStep); len(keys) > 0 {
				after = keys[len(keys)-1]
			}
			return ctx.Err()
		})
		finished = len(keys) < keysPerStep
		for keys = slices.Compact(slices.Sorted(slices.Values(keys))); len(keys) > 0 && err == nil; {
			keys, err = indexSome(store, team, keys)
		}
	}
	if err != nil {
		return err
	}
	return store.Write(team, func(tx *db.Tx) error {
		tx.Exec(`INSERT INTO search_positions (team_id, rev) VALUES ($1, $2)
			ON CONFLICT (team_id) DO UPDATE SET rev = $2 WHERE search_positions.rev < $2`, team, head)
		return nil
	})
}

// indexSome indexes one step's worth of the keys, and returns the others.
func indexSome(store *db.DB, team int64, keys []string) (rest []string, err error) {
	var docs []document
	err = store.Read(func(tx *db.Tx) error {
		for size := 0; len(keys) > 0 && size < bytesPerStep; keys = keys[1:] {
			d := document{key: keys[0]}
			if tx.Row(`SELECT id, stamp, value FROM (SELECT id, 2 * version + CASE WHEN deleted THEN 1 ELSE 0 END AS stamp, value FROM entries WHERE team_id = $1 AND key = $2) e
				WHERE NOT EXISTS (SELECT 1 FROM search_docs WHERE entry_id = e.id AND stamp >= e.stamp)`, team, d.key).Scan(&d.entry, &d.stamp, &d.value) {
				docs, size = append(docs, d), size+len(d.value)
			}
		}
		return nil
	})
	if err != nil || len(docs) == 0 {
		return keys, err
	}
	for i := range docs {
		docs[i].analyse(team)
	}
	return keys, store.Write(team, func(tx *db.Tx) error {
		replaceDocuments(tx, team, docs)
		return nil
	})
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
func replaceDocuments(tx *db.Tx, team int64, docs []document) {
	var outdated []int64
	docs = slices.DeleteFunc(docs, func(d document) bool {
		var id, stamp int64
		if tx.Row(`SELECT id, stamp FROM search_docs WHERE entry_id = $1`, d.entry).Scan(&id, &stamp) && stamp < d.stamp {
			outdated = append(outdated, id)
		}
		return stamp >= d.stamp // another search has got there first
	})
	slices.Sort(outdated)
	for _, id := range outdated {
		tx.Exec(`DELETE FROM search_docs WHERE id = $1`, id)
	}
	for _, id := range outdated {
		tx.Exec(`DELETE FROM search_terms WHERE docid = $1`, id)
	}
	ids := make([]int64, len(docs))
	for i, d := range docs {
		ids[i] = tx.Insert(`INSERT INTO search_docs (team_id, entry_id, stamp) VALUES ($1, $2, $3) RETURNING id`, team, d.entry, d.stamp)
	}
	for i, d := range docs {
		tx.Exec(`INSERT INTO search_terms (docid, terms) VALUES ($1, $2)`, ids[i], tx.Terms(d.terms))
	}
}
