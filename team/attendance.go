package team

import (
	"cmp"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
)

// Attendance is who is there in one team, at one moment.
type Attendance struct {
	presence  *Presence
	team      *Team
	now       db.Time
	elsewhere map[int64][]*Wait // parked on other servers, by member
	ending    *Wait
}

// Attendance reads the team's presence.
func (p *Presence) Attendance(tx *db.Tx, t *Team) *Attendance {
	a := &Attendance{presence: p, team: t, now: tx.Now, elsewhere: map[int64][]*Wait{}}
	if !p.store.IsShared() {
		return a
	}
	for w := range db.Each(tx, func(row db.Row) *Wait {
		var w Wait
		row.Scan(&w.member, &w.Kind, &w.Awaited, &w.Since, &w.Until)
		w.First = w.Since
		return &w
	}, `SELECT member_id, kind, awaited, began_at, expires_at FROM waits WHERE team_id = $1 AND ended_at = 0 AND node <> $2`, t.ID, p.store.Node) {
		a.elsewhere[w.member] = append(a.elsewhere[w.member], w)
	}
	return a
}

// Without leaves out a wait that is about to end, so that its own result does not show it as parked.
func (a *Attendance) Without(ending *Wait) *Attendance {
	a.ending = ending
	return a
}

// Whereabouts is one member's presence.
type Whereabouts struct {
	Presence  string
	Wait      *Wait // what it is parked on, if it is Waiting
	LastSeen  db.Time
	Working   bool    // it may yet change something by itself
	offlineAt db.Time // when it goes offline with no further sign of life
}

// Of returns a member's presence.
func (a *Attendance) Of(m *Member) Whereabouts {
	p := a.presence
	p.mu.Lock()
	waits := slices.Concat(p.parked[m.ID], a.elsewhere[m.ID])
	p.mu.Unlock()
	at := Whereabouts{Presence: Active, LastSeen: m.lastSeen}
	if unstored := p.store.Deferred(sighting(m.ID)); unstored != nil {
		at.LastSeen = max(at.LastSeen, unstored[0].(db.Time))
	}
	present, inTool := max(at.LastSeen, m.expectedAt, p.Since(a.team)), false
	slices.SortFunc(waits, func(a, b *Wait) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Since, b.Since)) })
	for _, w := range waits {
		present = max(present, w.Until)
		switch {
		case w.Until < a.now || w == a.ending:
		case w.Kind == InTool:
			inTool = true
		case at.Wait == nil:
			at.Presence, at.Wait = Waiting, w
		}
	}
	// Another server may hold a sign of life that it has yet to store.
	at.offlineAt = present.Add(a.team.OfflineAfter + 2*lag(a.team))
	// A settled member goes quiet with no change and no notice.
	if m.Offline || m.Status == Removed || m.Settled() != "" && at.offlineAt <= cmp.Or(a.team.PausedAt, a.now) {
		at.Presence, at.Wait = Offline, nil
	}
	resting := m.Status == Idle || m.Status == Blocked || at.Wait != nil && at.Wait.Kind == OnCondition
	at.Working = m.Settled() == "" && (inTool || !resting)
	return at
}

// Overdue returns the members who have been silent for too long, and when the next will have been.
func (a *Attendance) Overdue(members []*Member) (overdue []*Member, next db.Time) {
	for _, m := range members {
		if m.Settled() != "" {
			continue
		}
		if at := a.Of(m).offlineAt; at <= a.now {
			overdue = append(overdue, m)
		} else {
			next = db.Sooner(next, at)
		}
	}
	return overdue, next
}

// TakeOffline marks a member offline. Settle applies what follows from it.
func TakeOffline(tx *db.Tx, t *Team, m *Member) {
	m.Offline = true
	setOffline(tx, Server(t), m.ID, true)
}
