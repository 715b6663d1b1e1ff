package team

import (
	"cmp"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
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
	const selectElsewhere = `SELECT member_id, kind, awaited, began_at, expires_at FROM waits
		WHERE team_id = $1 AND ended_at = 0 AND node <> $2`
	for w := range db.Each(tx, scanWait, selectElsewhere, t.ID, p.store.Node) {
		a.elsewhere[w.member] = append(a.elsewhere[w.member], w)
	}
	return a
}

func scanWait(row db.Row) *Wait {
	var w Wait
	row.Scan(&w.member, &w.Kind, &w.Awaited, &w.Since, &w.Until)
	w.First = w.Since
	return &w
}

// Without leaves out a wait that is about to end, so that its own result does not show it as parked.
func (a *Attendance) Without(ending *Wait) *Attendance {
	a.ending = ending
	return a
}

// Whereabouts is one member's presence.
type Whereabouts struct {
	Presence  wire.Presence
	Wait      *Wait // what it is parked on, if it is waiting
	LastSeen  db.Time
	Working   bool    // it may yet change something by itself
	parked    bool    // it has a wait of any kind
	offlineAt db.Time // when it goes offline with no further sign of life
}

// waitsOf returns a member's waits on every server: those on a condition first, and then the oldest.
func (a *Attendance) waitsOf(member int64) []*Wait {
	a.presence.mu.Lock()
	waits := slices.Concat(a.presence.parked[member], a.elsewhere[member])
	a.presence.mu.Unlock()
	slices.SortFunc(waits, func(a, b *Wait) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Since, b.Since))
	})
	return waits
}

// Of returns a member's presence.
func (a *Attendance) Of(m *Member) Whereabouts {
	// The waits come first: one that ends records a sign of life before it goes, so one of the two is found.
	waits := a.waitsOf(m.ID)
	at := Whereabouts{Presence: wire.PresenceActive, LastSeen: max(m.lastSeen, a.presence.recent.of(m.ID))}

	presentUntil := max(at.LastSeen, m.expectedAt, a.presence.Since(a.team))
	inTool := false
	for _, w := range waits {
		presentUntil = max(presentUntil, w.Until)
		if w.Until < a.now || w == a.ending {
			continue
		}
		at.parked = true
		if w.Kind == InTool {
			inTool = true
		} else if at.Wait == nil {
			at.Presence = wire.PresenceWaiting
			at.Wait = w
		}
	}
	// Another server may hold a sign of life that it has yet to store.
	at.offlineAt = presentUntil.Add(a.team.OfflineAfter + 2*lag(a.team))

	// A settled member goes quiet with no change and no notice.
	wentQuiet := m.Settled() != "" && at.offlineAt <= cmp.Or(a.team.PausedAt, a.now)
	if m.Offline || m.Status == wire.MemberRemoved || wentQuiet {
		at.Presence = wire.PresenceOffline
		at.Wait = nil
	}

	onCondition := at.Wait != nil && at.Wait.Kind == OnCondition
	resting := m.Status == wire.MemberIdle || m.Status == wire.MemberBlocked || onCondition
	inQueue := at.Wait != nil && at.Wait.Kind == InQueue
	at.Working = m.Settled() == "" && (inTool || inQueue || !resting)
	return at
}

// Describe returns a member as a list shows it, but for its task.
func (a *Attendance) Describe(m *Member) wire.Member {
	at := a.Of(m)
	described := wire.Member{
		Name:      m.Name,
		Role:      m.Role,
		Status:    m.Status,
		Note:      m.Note,
		Presence:  at.Presence,
		LastSeen:  at.LastSeen,
		Unread:    m.Queued,
		Agent:     m.Agent,
		Lifecycle: m.Lifecycle,
	}
	described.Listening, described.NotListening = a.Listening(m)
	if at.Wait != nil {
		described.WaitingFor = at.Wait.Awaited
		described.WaitingSince = at.Wait.Since
	}
	return described
}

// Overdue returns the members who have been silent for too long, and when the next will have been.
func (a *Attendance) Overdue(members []*Member) (overdue []*Member, next db.Time) {
	for _, m := range members {
		if m.Settled() != "" {
			continue
		}
		offlineAt := a.Of(m).offlineAt
		if offlineAt <= a.now {
			overdue = append(overdue, m)
		} else {
			next = db.Sooner(next, offlineAt)
		}
	}
	return overdue, next
}

// TakeOffline marks a member offline. That has consequences.
func TakeOffline(tx *db.Tx, t *Team, m *Member) {
	m.Offline = true
	setOffline(tx, Server(t), m.ID, true)
}
