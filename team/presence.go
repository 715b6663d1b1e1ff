package team

import (
	"maps"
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
	recent     recentSightings

	mu       sync.Mutex
	last     int64
	parked   map[int64][]*Wait // by member
	timedOut map[int64]Wait    // by member: its last wait, for as long as the next could renew it
	tidiedAt db.Time           // when timedOut was last rid of the others
}

// NewPresence returns the presence of a server that has just started.
func NewPresence(store *db.DB) *Presence {
	p := &Presence{store: store, parked: map[int64][]*Wait{}, timedOut: map[int64]Wait{}}
	p.Awake()
	return p
}

// Awake says that the server could not have heard from anyone until now.
func (p *Presence) Awake() { p.awakeSince.Store(int64(db.Now())) }

// Since is when the team's clocks last started: silence before it counts against nobody.
func (p *Presence) Since(t *Team) db.Time { return max(db.Time(p.awakeSince.Load()), t.ResumedAt) }

// lag is how late a sign of life may be stored.
func lag(t *Team) time.Duration { return min(time.Second, t.OfflineAfter/10) }

// Seen records a sign of life.
func (p *Presence) Seen(a *Actor) {
	if a.IsMember() {
		p.seen(a.Team.ID, a.ID, lag(a.Team))
	}
}

func (p *Presence) seen(team, member int64, within time.Duration) {
	now := db.Now()
	p.recent.add(member, now)
	p.store.StoreLater(sighting{team: team, member: member, at: now}, within)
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
		last := p.timedOut[a.ID]
		if last.Awaited == w.Awaited && w.Since.Sub(last.Until) < renewalGap {
			w.First = last.First
		}
		delete(p.timedOut, a.ID)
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

// record stores a wait, which is still parked if endedAt is 0.
func (p *Presence) record(w *Wait, endedAt db.Time) {
	p.store.StoreLater(waitRecord{node: p.store.Node, wait: *w, endedAt: endedAt}, w.lag)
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
		p.rememberTimeout(w, now)
	}
	if w.Kind != InTool && now.Sub(w.Since) >= briefWait {
		p.record(w, now)
	} else {
		p.store.StoreLater(waitErasure{node: p.store.Node, number: w.number}, w.lag)
		p.store.Hint(w.team)
	}
}

// rememberTimeout needs the mutex held.
func (p *Presence) rememberTimeout(w *Wait, now db.Time) {
	if now.Sub(p.tidiedAt) > renewalGap {
		maps.DeleteFunc(p.timedOut, func(_ int64, old Wait) bool { return now.Sub(old.Until) > renewalGap })
		p.tidiedAt = now
	}
	p.timedOut[w.member] = *w
}
