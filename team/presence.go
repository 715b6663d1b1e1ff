package team

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// Kinds of wait.
const (
	OnCondition = "condition" // the member is not working
	Asleep      = "sleep"     // it will go on by itself
	InQueue     = "queue"     // it has work, and will start when its runner has a free slot
	InTool      = "tool"      // it is working, and something listens for it
)

const (
	// A wait that was shorter than this is left out of the timeline.
	briefWait = time.Second
	// renewalGap is how long a model may take to call again after a timeout.
	renewalGap = time.Minute
)

// Wait is a parked wait.
type Wait struct {
	Kind    string
	Awaited string
	Since   db.Time
	Until   db.Time
	// First is Since, or if this renews a wait that timed out on this server, that wait's First.
	First db.Time

	number, team, member int64
	lag                  time.Duration
}

// Presence knows who is there. Signs of life and this server's parked waits
// are kept in memory and stored a moment later, so a read costs no commit.
type Presence struct {
	store      *db.DB
	awakeSince atomic.Int64

	mu     sync.Mutex
	last   int64
	parked map[int64][]*Wait // by member
	lapsed map[int64]Wait    // by member, if its last wait timed out
}

// NewPresence returns the presence of a server that has just started.
func NewPresence(store *db.DB) *Presence {
	p := &Presence{store: store, parked: map[int64][]*Wait{}, lapsed: map[int64]Wait{}}
	p.Awake()
	return p
}

// Awake says that the server could not have heard from anyone until now.
func (p *Presence) Awake() { p.awakeSince.Store(int64(db.Now())) }

// Since is when the team's clocks last started: silence before it counts against nobody.
func (p *Presence) Since(t *Team) db.Time { return max(db.Time(p.awakeSince.Load()), t.ResumedAt) }

// lag is how late a sign of life may be stored.
func lag(t *Team) time.Duration { return min(time.Second, t.OfflineAfter/10) }

func sighting(member int64) db.Slot { return db.Slot{Table: "sightings", ID: member} }

// Seen records a sign of life.
func (p *Presence) Seen(a *Actor) {
	if a.IsMember() {
		p.seen(a.Team.ID, a.ID, lag(a.Team))
	}
}

const recordSighting = `INSERT INTO sightings (last_seen, member_id, team_id) VALUES ($1, $2, $3)
	ON CONFLICT (member_id) DO UPDATE SET last_seen = excluded.last_seen WHERE excluded.last_seen > sightings.last_seen`

func (p *Presence) seen(team, member int64, within time.Duration) {
	p.store.Defer(sighting(member), within, recordSighting, db.Now(), member, team)
}

// CheckRoom refuses a member that has as many waits parked as it may.
func (p *Presence) CheckRoom(tx *db.Tx, a *Actor) error {
	elsewhere := p.countElsewhere(tx, a)
	p.mu.Lock()
	defer p.mu.Unlock()
	return checkParked(len(p.parked[a.ID]) + elsewhere)
}

// countElsewhere returns how many waits the actor has parked on other servers.
func (p *Presence) countElsewhere(tx *db.Tx, a *Actor) int {
	if !p.store.IsShared() {
		return 0
	}
	return int(tx.Int(`SELECT count(*) FROM waits
		WHERE team_id = $1 AND ended_at = 0 AND member_id = $2 AND node <> $3 AND expires_at > $4`,
		a.Team.ID, a.ID, p.store.Node, tx.Now))
}

func checkParked(waits int) error {
	if waits >= wire.MaxParked {
		return fault.New(fault.TooMany,
			"You have %d waits parked, which is the limit. Let one end; a safe_wait can hold many conditions.",
			wire.MaxParked)
	}
	return nil
}

// Park records a member's wait, unless it has too many. End must follow.
func (p *Presence) Park(tx *db.Tx, a *Actor, w *Wait) error {
	elsewhere := p.countElsewhere(tx, a)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := checkParked(len(p.parked[a.ID]) + elsewhere); err != nil {
		return err
	}
	p.last++
	w.number = p.last
	w.team = a.Team.ID
	w.member = a.ID
	w.lag = lag(a.Team)
	w.First = w.Since
	if w.Kind == OnCondition {
		last := p.lapsed[a.ID]
		if last.Awaited == w.Awaited && w.Since.Sub(last.Until) < renewalGap {
			w.First = last.First
		}
		delete(p.lapsed, a.ID)
	}
	p.parked[a.ID] = append(p.parked[a.ID], w)
	p.record(w, 0)
	return nil
}

// Reword changes what a parked wait is shown as waiting for.
// Others may be reading w, so it returns a wait to take its place.
func (p *Presence) Reword(w *Wait, awaited string) *Wait {
	reworded := *w
	reworded.Awaited = awaited
	p.mu.Lock()
	defer p.mu.Unlock()
	p.parked[w.member][slices.Index(p.parked[w.member], w)] = &reworded
	p.record(&reworded, 0)
	return &reworded
}

func (w *Wait) slot() db.Slot { return db.Slot{Table: "waits", ID: w.number} }

func (p *Presence) record(w *Wait, endedAt db.Time) {
	const recordWait = `INSERT INTO waits (node, number, team_id, member_id, kind, began_at, expires_at, ended_at, awaited)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (node, number) DO UPDATE SET ended_at = excluded.ended_at, awaited = excluded.awaited`
	p.store.Defer(w.slot(), w.lag, recordWait,
		p.store.Node, w.number, w.team, w.member, w.Kind, w.Since, w.Until, endedAt, w.Awaited)
	p.store.Hint(w.team)
}

// End records that a parked wait is over.
func (p *Presence) End(w *Wait) {
	p.seen(w.team, w.member, w.lag)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.parked[w.member] = slices.DeleteFunc(p.parked[w.member], func(other *Wait) bool { return other == w })
	if len(p.parked[w.member]) == 0 {
		delete(p.parked, w.member)
	}
	now := db.Now()
	if w.Kind == OnCondition && now >= w.Until {
		p.lapsed[w.member] = *w
	}
	if w.Kind != InTool && now.Sub(w.Since) >= briefWait {
		p.record(w, now)
	} else {
		p.store.Defer(w.slot(), w.lag, `DELETE FROM waits WHERE node = $1 AND number = $2`, p.store.Node, w.number)
		p.store.Hint(w.team)
	}
}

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

// EndOrphans ends the waits of servers that no longer run, and reports whether
// there were any. Their members were there until now.
func (p *Presence) EndOrphans(running []int64) (found bool, err error) {
	type orphan struct{ node, number, team, member int64 }
	var orphans []orphan
	var stored map[int64]bool
	err = p.store.Read(context.TODO(), func(tx *db.Tx) error {
		stored = db.Map[int64, bool](tx, `SELECT number, TRUE FROM waits /* INDEXED BY waits_parked */ WHERE node = $1 AND ended_at = 0`, p.store.Node)
		for _, node := range db.Column[int64](tx, `SELECT DISTINCT node FROM waits /* INDEXED BY waits_parked */ WHERE ended_at = 0`) {
			if !slices.Contains(running, node) {
				orphans = append(orphans, db.All(tx, func(row db.Row) (o orphan) {
					row.Scan(&o.node, &o.number, &o.team, &o.member)
					return o
				}, `SELECT node, number, team_id, member_id FROM waits WHERE node = $1 AND ended_at = 0`, node)...)
			}
		}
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
	for _, o := range orphans {
		p.seen(o.team, o.member, time.Second)
	}
	p.store.Flush()
	return true, p.store.Write(context.TODO(), db.NoTeam, func(tx *db.Tx) error {
		for _, o := range orphans {
			tx.Exec(`UPDATE waits SET ended_at = CASE WHEN expires_at < $3 THEN expires_at ELSE $3 END WHERE node = $1 AND number = $2 AND ended_at = 0`, o.node, o.number, tx.Now)
			p.store.Hint(o.team)
		}
		return nil
	})
}
