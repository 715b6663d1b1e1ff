package blackboard

import (
	"cmp"
	"maps"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// Changed returns up to limit of the keys that others have changed since the actor read them or was last told, by key.
// After the actor's own write there is no news, because that call's result had it.
func (r *Reads) Changed(tx *db.Tx, a *team.Actor, unstored []Read, limit int) []wire.ChangedKey {
	changed := r.changedStored(tx, a)
	for _, read := range unstored {
		delete(changed, read.key)
		if read.rev == a.Head.Rev {
			continue
		}
		var version, writer int64
		tx.Row(`SELECT CASE WHEN deleted THEN 0 ELSE version END, actor FROM entries WHERE team_id = $1 AND key = $2`,
			a.Team.ID, read.key).Scan(&version, &writer)
		if version != read.told && writer != a.ID {
			changed[read.key] = wire.ChangedKey{Key: read.key, ReadVersion: read.version, Version: version}
		}
	}
	byKey := slices.SortedFunc(maps.Values(changed), func(a, b wire.ChangedKey) int { return cmp.Compare(a.Key, b.Key) })
	return byKey[:min(len(byKey), limit)]
}

func (r *Reads) changedStored(tx *db.Tx, a *team.Actor) map[string]wire.ChangedKey {
	changed := map[string]wire.ChangedKey{}
	if !a.HasReads {
		return changed
	}
	who := reader{a.Team.ID, a.ID}
	since := r.currentAt(who)
	if since == 0 || hasKeyChanged(tx, a, since) {
		scan := func(row db.Row) (c wire.ChangedKey) {
			row.Scan(&c.Key, &c.ReadVersion, &c.Version)
			return c
		}
		const query = `SELECT r.key, r.version, CASE WHEN e.deleted THEN 0 ELSE e.version END
			FROM reads r CROSS JOIN entries e
			WHERE r.member_id = $2 AND e.team_id = $1 AND e.key = r.key
				AND CASE WHEN e.deleted THEN 0 ELSE e.version END <> r.told AND e.actor <> $2`
		for c := range db.Each(tx, scan, query, a.Team.ID, a.ID) {
			changed[c.Key] = c
		}
	}
	// A write may see others' in its batch that a full disk then undoes, and their revisions are used again.
	if len(changed) == 0 && !tx.Writable() && !tx.Failed() {
		r.markCurrent(who, since, a.Head.Rev)
	}
	return changed
}

// hasKeyChanged reports whether the log has a change to a key after a revision, or may have had one that is pruned.
func hasKeyChanged(tx *db.Tx, a *team.Actor, since int64) bool {
	if since == a.Head.Rev {
		return false
	}
	const query = `SELECT 1 FROM log /* INDEXED BY log_of_keys */
		WHERE team_id = $1 AND rev > $2 AND type IN ('key.written', 'key.deleted') LIMIT 1`
	return tx.Int(query, a.Team.ID, since) == 1 || !watch.Kept(tx, a.Team.ID, since)
}

// currentAt is 0 if that is not known. It never is where another server may have stored an older read.
func (r *Reads) currentAt(who reader) int64 {
	if r.store.IsShared() {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current[who]
}

// markCurrent moves a member's revision on, unless it has been set back since it was looked up.
func (r *Reads) markCurrent(who reader, was, now int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.current) >= mostReaders {
		clear(r.current)
	}
	if r.current[who] == was {
		r.current[who] = now
	}
}
