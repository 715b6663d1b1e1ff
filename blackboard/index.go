package blackboard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/watch"
)

const (
	// A round reads a few keys. It indexes them in steps, each so small that it holds up no writer for long.
	keysPerRound  = 200
	bytesPerRound = 256 << 10
	termsPerStep  = 2000
	rowsPerInsert = 50
	// catchUpPatience leaves a search time to answer within 10 s.
	catchUpPatience = 9 * time.Second
)

// position is how far a team's index has got. The log names the keys that have
// changed. Where it is no longer kept, every key is walked through instead.
type position struct {
	rev     int64
	walking bool
	lastKey string
	steps   int64 // rises with each change to the index
}

func readPosition(tx *db.Tx, team int64) (p position) {
	const query = `SELECT rev, walking, last_key, steps FROM search_positions WHERE team_id = $1`
	tx.Row(query, team).Scan(&p.rev, &p.walking, &p.lastKey, &p.steps)
	return p
}

func writePosition(tx *db.Tx, team int64, p position) {
	tx.Exec(`INSERT INTO search_positions (team_id, rev, walking, last_key, steps) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (team_id) DO UPDATE SET rev = $2, walking = $3, last_key = $4, steps = $5`,
		team, p.rev, p.walking, p.lastKey, p.steps)
}

// CatchUp brings a team's search index up to every write made so far. Indexing
// in the writes' own transactions would make them five times slower.
func CatchUp(ctx context.Context, store *db.DB, team int64) error {
	ctx, cancel := context.WithTimeout(db.ForTeam(ctx, team), catchUpPatience)
	defer cancel()
	err := catchUp(ctx, store, team)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fault.New(fault.Unavailable, "The search index is still catching up. Search again: it goes on from here.")
	}
	return err
}

func catchUp(ctx context.Context, store *db.DB, team int64) error {
	release, err := store.Alone(ctx, team, "indexing")
	if err != nil {
		return err
	}
	defer release()
	var goal int64
	for {
		var from, to position
		var keys []*changedKey
		err := store.Read(ctx, func(tx *db.Tx) error {
			if goal == 0 {
				goal = watch.Head(tx, team).Rev
			}
			from = readPosition(tx, team)
			keys, to = nextRound(tx, team, from, goal)
			return nil
		})
		if err != nil || to == from {
			return err
		}
		// Finding the words needs neither a snapshot nor the lock.
		var edits []edit
		for _, key := range keys {
			edits = append(edits, editsFor(team, key)...)
		}
		err = applyInSteps(ctx, store, team, edits, from, to)
		if err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

// changedKey is a key as the index is to have it.
type changedKey struct {
	rev, entry int64
	stamp      int64 // twice the version, and one more once it is deleted
	size       int
	key, value string
	old        indexed           // its main document
	oldTerms   int               // about how many terms that has
	oldParts   map[int64]indexed // any other documents, by their numbers
	hasParts   bool
}

func (k *changedKey) isDeleted() bool { return k.stamp%2 == 1 }

// keyColumns has a value only if it is small: a round may end before it comes to a large one.
const keyColumns = `e.id, 2 * e.version + CASE WHEN e.deleted THEN 1 ELSE 0 END, e.size, e.key,
	CASE WHEN e.size <= 4096 THEN e.value ELSE '' END, coalesce(d.id, 0), coalesce(d.stamp, 0),
	EXISTS (SELECT 1 FROM search_docs WHERE entry_id = e.id AND part > 0) `

const (
	selectKeysAfter = `SELECT 0, ` + keyColumns + `
		FROM whole_entries e LEFT JOIN search_docs d ON d.entry_id = e.id AND d.part = 0
		WHERE e.team_id = $1 AND e.key > $2 ORDER BY e.key LIMIT $3`
	selectKeysInLog = `SELECT l.rev, ` + keyColumns + `
		FROM (SELECT rev, name FROM log /* INDEXED BY log_of_keys */
			WHERE team_id = $1 AND rev > $2 AND rev <= $3 AND type IN ('key.written', 'key.deleted') ORDER BY rev LIMIT $4) l
		JOIN whole_entries e ON e.team_id = $1 AND e.key = l.name
		LEFT JOIN search_docs d ON d.entry_id = e.id AND d.part = 0 ORDER BY l.rev`
)

func scanChangedKey(row db.Row) *changedKey {
	var k changedKey
	row.Scan(&k.rev, &k.entry, &k.stamp, &k.size, &k.key, &k.value, &k.old.id, &k.old.stamp, &k.hasParts)
	return &k
}

// nextRound returns the keys to index next, and the position after them.
func nextRound(tx *db.Tx, team int64, from position, goal int64) (keys []*changedKey, to position) {
	to = from
	if from.rev == 0 || !watch.Kept(tx, team, from.rev) {
		to = position{rev: watch.Head(tx, team).Rev, walking: true, steps: from.steps}
	}
	var found []*changedKey
	if to.walking {
		found = db.All(tx, scanChangedKey, selectKeysAfter, team, to.lastKey, keysPerRound)
		to.walking = len(found) > 0
	} else {
		found = db.All(tx, scanChangedKey, selectKeysInLog, team, to.rev, goal, keysPerRound)
	}
	size := 0
	for _, k := range found {
		if size >= bytesPerRound {
			break
		}
		to.rev = max(to.rev, k.rev)
		to.lastKey = k.key
		isListed := slices.ContainsFunc(keys, func(other *changedKey) bool { return other.entry == k.entry })
		if k.old.stamp == k.stamp || isListed {
			continue
		}
		k.readRest(tx)
		keys = append(keys, k)
		size += k.size
	}
	return keys, to
}

// readRest reads what only some keys have.
func (k *changedKey) readRest(tx *db.Tx) {
	if k.old.id != 0 {
		k.oldTerms = tx.CountTerms(k.old.id)
	}
	if len(k.value) < k.size {
		tx.Row(`SELECT value FROM whole_entries WHERE id = $1`, k.entry).Scan(&k.value)
	}
	if !k.hasParts {
		return
	}
	type numbered struct {
		part int64
		indexed
	}
	scan := func(row db.Row) (n numbered) {
		row.Scan(&n.part, &n.id, &n.stamp)
		return n
	}
	k.oldParts = map[int64]indexed{}
	for n := range db.Each(tx, scan, `SELECT part, id, stamp FROM search_docs WHERE entry_id = $1 AND part > 0`, k.entry) {
		k.oldParts[n.part] = n.indexed
	}
}

var errOvertaken = errors.New("another server has changed the index meanwhile")

// applyInSteps moves the position only with the last step. If it is cut short, the next round finds what is left.
func applyInSteps(ctx context.Context, store *db.DB, team int64, edits []edit, from, to position) error {
	for {
		step := firstStep(edits)
		edits = edits[len(step):]
		next := from
		if len(edits) == 0 {
			next = to
		}
		next.steps = from.steps + 1
		err := store.Write(ctx, team, func(tx *db.Tx) error {
			if readPosition(tx, team) != from {
				return errOvertaken
			}
			tx.WakeNobody()
			removeDocuments(tx, step)
			addDocuments(tx, team, step)
			writePosition(tx, team, next)
			return nil
		})
		if err == nil && len(step) > 0 {
			err = merge(ctx, store, team)
		}
		if err != nil || len(edits) == 0 {
			return err
		}
		from = next
	}
}

// merge tidies the index after a step. Left undone, the work would pile up until one commit had to do it all.
func merge(ctx context.Context, store *db.DB, team int64) (err error) {
	for more := !store.IsShared(); more && err == nil; {
		err = store.Write(ctx, team, func(tx *db.Tx) error {
			tx.WakeNobody()
			more = tx.MergeTerms()
			return nil
		})
	}
	return err
}

func firstStep(edits []edit) []edit {
	cost := 0
	for i, e := range edits {
		if cost >= termsPerStep {
			return edits[:i]
		}
		cost += e.cost()
	}
	return edits
}

// removeDocuments goes in the order of ids: FTS4 writes a segment whenever an id goes back.
func removeDocuments(tx *db.Tx, edits []edit) {
	var ids []int64
	for _, e := range edits {
		if e.oldID != 0 {
			ids = append(ids, e.oldID)
		}
	}
	slices.Sort(ids)
	for _, id := range ids {
		tx.Exec(`DELETE FROM search_docs WHERE id = $1`, id)
		tx.Exec(`DELETE FROM search_terms WHERE docid = $1`, id)
	}
}

func addDocuments(tx *db.Tx, team int64, edits []edit) {
	docs := slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return e.oldOnly })
	slices.SortStableFunc(docs, func(a, b edit) int { return cmp.Compare(a.entry, b.entry) })
	for group := range slices.Chunk(docs, rowsPerInsert) {
		var rows, terms []any
		for _, d := range group {
			rows = append(rows, team, d.entry, d.part, d.stamp)
		}
		ids := db.Column[int64](tx, `INSERT INTO search_docs (team_id, entry_id, part, stamp) VALUES `+
			db.ValueRows(len(group), 4)+` RETURNING id`, rows...)
		// The ids rise with the rows, in whatever order they are returned.
		slices.Sort(ids)
		for i, id := range ids {
			terms = append(terms, id, tx.Terms(group[i].terms))
		}
		tx.Exec(`INSERT INTO search_terms (docid, terms) VALUES `+db.ValueRows(len(group), 2), terms...)
	}
}
