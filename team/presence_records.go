package team

import "github.com/teamboard/teamboard/internal/db"

// These are what a [Presence] stores a moment late.

// sighting is a member's latest sign of life.
type sighting struct {
	team, member int64
	at           db.Time
}

func (s sighting) Slot() db.Slot { return db.Slot{Table: "sightings", ID: s.member} }

func (s sighting) Statement() db.Statement {
	return db.SQL(`INSERT INTO sightings (last_seen, member_id, team_id) VALUES ($1, $2, $3)
		ON CONFLICT (member_id) DO UPDATE SET last_seen = excluded.last_seen
		WHERE excluded.last_seen > sightings.last_seen`, s.at, s.member, s.team)
}

// waitRecord is a wait on this server, parked or ended.
type waitRecord struct {
	node    int64
	wait    Wait
	endedAt db.Time
}

func (r waitRecord) Slot() db.Slot { return db.Slot{Table: "waits", ID: r.wait.number} }

func (r waitRecord) Statement() db.Statement {
	w := r.wait
	return db.SQL(`INSERT INTO waits (node, number, team_id, member_id, kind, began_at, expires_at, ended_at, awaited)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (node, number) DO UPDATE SET ended_at = excluded.ended_at, awaited = excluded.awaited`,
		r.node, w.number, w.team, w.member, w.Kind, w.Since, w.Until, r.endedAt, w.Awaited)
}

// waitErasure takes the place of an ended wait that the timeline is not to show.
type waitErasure struct{ node, number int64 }

func (e waitErasure) Slot() db.Slot { return db.Slot{Table: "waits", ID: e.number} }

func (e waitErasure) Statement() db.Statement {
	return db.SQL(`DELETE FROM waits WHERE node = $1 AND number = $2`, e.node, e.number)
}
