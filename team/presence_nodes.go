package team

import (
	"context"
	"slices"
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// Reassert stores this server's waits again, but for those whose numbers are
// in stored. While it was cut off, another may have taken it for dead.
func (p *Presence) Reassert(stored map[int64]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, waits := range p.parked {
		for _, w := range waits {
			if !stored[w.number] {
				p.record(w, 0)
			}
		}
	}
}

// orphan is a wait that is stored as parked on a server that no longer runs.
type orphan struct{ node, number, team, member int64 }

// EndOrphans ends the waits of servers that no longer run, and reports whether
// there were any. Their members were there until now.
func (p *Presence) EndOrphans(ctx context.Context, running []int64) (found bool, err error) {
	var orphans []orphan
	var stored map[int64]bool
	err = p.store.Read(ctx, func(tx *db.Tx) error {
		const selectOwn = `SELECT number, TRUE FROM waits /* INDEXED BY waits_parked */ WHERE node = $1 AND ended_at = 0`
		stored = db.Map[int64, bool](tx, selectOwn, p.store.Node)
		orphans = findOrphans(tx, running)
		return nil
	})
	if err != nil {
		return false, err
	}
	// Another server's list of who runs may be older than this one's start or return.
	p.Reassert(stored)
	if len(orphans) == 0 {
		return false, nil
	}
	// The signs of life are stored first, so that nobody is seen with neither a wait nor one of those.
	for _, o := range orphans {
		p.seen(o.team, o.member, time.Second)
	}
	p.store.Flush()
	return true, p.store.Write(ctx, db.NoTeam, func(tx *db.Tx) error {
		for _, o := range orphans {
			tx.Exec(`UPDATE waits SET ended_at = CASE WHEN expires_at < $3 THEN expires_at ELSE $3 END
				WHERE node = $1 AND number = $2 AND ended_at = 0`, o.node, o.number, tx.Now)
			p.store.Hint(o.team)
		}
		return nil
	})
}

func findOrphans(tx *db.Tx, running []int64) (orphans []orphan) {
	scan := func(row db.Row) (o orphan) {
		row.Scan(&o.node, &o.number, &o.team, &o.member)
		return o
	}
	nodes := db.Column[int64](tx, `SELECT DISTINCT node FROM waits /* INDEXED BY waits_parked */ WHERE ended_at = 0`)
	for _, node := range nodes {
		if !slices.Contains(running, node) {
			const selectParked = `SELECT node, number, team_id, member_id FROM waits WHERE node = $1 AND ended_at = 0`
			orphans = append(orphans, db.All(tx, scan, selectParked, node)...)
		}
	}
	return orphans
}
