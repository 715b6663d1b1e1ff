package team

import (
	"cmp"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// Period is a stretch of a member's past. It has not ended if To is 0.
type Period struct {
	Condition Condition
	Reason    string // what it waited for, or why it was blocked or failed
	From, To  db.Time
}

// RemovedSince returns the members that were still in the team at a moment, and have been removed.
func RemovedSince(tx *db.Tx, team int64, since db.Time) []*Member {
	return db.All(tx, scanMember, selectBriefly+`WHERE m.team_id = $1 AND status = 'removed' AND changed_at >= $2
		ORDER BY id`, team, since)
}

// StatusPeriods returns what a member has been since a moment, newest first.
// It reads at most limit changes, and reports whether that was too few.
func StatusPeriods(tx *db.Tx, team int64, m *Member, since db.Time, limit int) (periods []Period, cut bool) {
	scan := func(row db.Row) Period {
		var p Period
		var then Member
		var offline int
		row.Scan(&p.From, &then.Status, &offline, &p.Reason)
		then.Offline = offline != 0
		p.Condition = storedCondition(&then)
		return p
	}
	changes := db.Each(tx, scan, `SELECT at, detail, number, note FROM log /* INDEXED BY log_of_members */
		WHERE team_id = $1 AND member_id = $2 AND substr(type, 1, 3) = 'mem' ORDER BY rev DESC LIMIT $3`,
		team, m.ID, limit)

	var until db.Time
	read := 0
	for p := range changes {
		last := len(periods) - 1
		if last >= 0 && periods[last].Condition == p.Condition && periods[last].Reason == p.Reason {
			periods[last].From = p.From
		} else {
			p.To = until
			periods = append(periods, p)
		}
		until = p.From
		if until <= since {
			return periods, false
		}
		read++
	}
	if periods == nil {
		// Its last change is older than the kept history.
		changedAt := db.Time(tx.Int(`SELECT changed_at FROM members WHERE id = $1`, m.ID))
		return []Period{{Condition: storedCondition(m), From: changedAt}}, false
	}
	return periods, read == limit
}

// isPauseOrder is the SQL condition that the message m began or ended a pause.
const isPauseOrder = ` m.message_type IN ('pause', 'resume') AND m.addressee = '*' AND m.source IN ('user', 'system') `

// IsPauseOrder reports whether the message began or ended a pause.
func (m *Message) IsPauseOrder() bool {
	fromAuthority := m.Source == wire.SourceUser || m.Source == wire.SourceSystem
	return (m.Type == typePause || m.Type == typeResume) && m.To == wire.NameEveryone && fromAuthority
}

// PausePeriods returns the team's pauses since a moment, newest first.
func PausePeriods(tx *db.Tx, t *Team, since db.Time) []Period {
	type order struct {
		at      db.Time
		resumes bool
	}
	scan := func(row db.Row) order {
		var o order
		row.Scan(&o.at, &o.resumes)
		return o
	}
	orders := db.Each(tx, scan, `SELECT m.sent_at, m.message_type = 'resume'
		FROM messages m /* INDEXED BY messages_of_pauses */
		WHERE m.team_id = $1 AND`+isPauseOrder+`ORDER BY m.number DESC`, t.ID)

	var pauses []Period
	if t.PausedAt != 0 {
		pauses = append(pauses, Period{Condition: ConditionPaused, From: t.PausedAt})
	}
	var resumedAt db.Time
	for o := range orders {
		if o.resumes {
			resumedAt = o.at
		} else if resumedAt != 0 {
			pauses = append(pauses, Period{Condition: ConditionPaused, From: o.at, To: resumedAt})
			resumedAt = 0
		}
		if o.at <= since {
			break
		}
	}
	return pauses
}

// TimeSpent sums up, by condition, how much of the time between two moments some periods cover.
// Where they overlap, the condition of the highest rank counts.
func TimeSpent(periods []Period, from, to db.Time) map[Condition]time.Duration {
	type edge struct {
		at        db.Time
		condition Condition
		change    int
	}
	var edges []edge
	for _, p := range periods {
		start := max(p.From, from)
		end := min(cmp.Or(p.To, to), to)
		if start < end {
			edges = append(edges, edge{start, p.Condition, 1}, edge{end, p.Condition, -1})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })

	spent := map[Condition]time.Duration{}
	holding := map[Condition]int{}
	for _, e := range edges {
		for _, condition := range slices.Backward(precedence) {
			if holding[condition] > 0 {
				spent[condition] += e.at.Sub(from)
				break
			}
		}
		holding[e.condition] += e.change
		from = e.at
	}
	return spent
}

// WaitPeriods returns by member the stored waits that ended after a moment, the latest limit of them,
// and whether there were more.
// Waits are stored late, so one that is stored as parked may have just ended. It is given the end until,
// and Attendance knows whether it goes on.
func WaitPeriods(tx *db.Tx, team int64, since, until db.Time, limit int) (
	byMember map[int64][]Period, cut bool,
) {
	const selectWaits = `SELECT member_id, began_at, ended_at, substr(awaited, 1, 200) FROM waits
		WHERE team_id = $1 AND kind <> 'tool' AND `
	type wait struct {
		Period
		member int64
	}
	scan := func(row db.Row) wait {
		w := wait{Period: Period{Condition: ConditionWaiting}}
		row.Scan(&w.member, &w.From, &w.To, &w.Reason)
		w.To = cmp.Or(w.To, until)
		return w
	}
	waits := db.Each(tx, scan, selectWaits+`ended_at = 0 UNION ALL
		SELECT * FROM (`+selectWaits+`ended_at > $2 ORDER BY ended_at DESC LIMIT $3) ended`, team, since, limit)

	byMember = map[int64][]Period{}
	read := 0
	for w := range waits {
		read++
		byMember[w.member] = append(byMember[w.member], w.Period)
	}
	return byMember, read >= limit
}

// SentSteer is a steer from a person or an agent, as one recipient got it.
type SentSteer struct {
	ID        wire.MessageID
	From      string
	Recipient int64
	At        db.Time
}

// SteersSince returns the steers that the actor may see, newest first. It looks at the latest limit receipts,
// and reports whether that was too few to reach back to since.
func SteersSince(tx *db.Tx, a *Actor, since db.Time, limit int) (steers []SentSteer, cut bool) {
	type receipt struct {
		SentSteer
		sender  int64
		isSteer bool
	}
	scan := func(row db.Row) receipt {
		var r receipt
		row.Scan(&r.ID, &r.From, &r.Recipient, &r.At, &r.sender, &r.isSteer)
		return r
	}
	receipts := db.Each(tx, scan, `SELECT m.number, m.sender, r.member_id, m.sent_at, m.sender_id,
			m.mode = 'steer' AND NOT (`+isPauseOrder+`)
		FROM receipts r /* INDEXED BY receipts_by_message */ CROSS JOIN messages m
		WHERE r.team_id = $1 AND m.team_id = $1 AND m.number = r.message ORDER BY r.message DESC LIMIT $2`,
		a.Team.ID, limit)

	read := 0
	for r := range receipts {
		if r.At < since {
			return steers, false
		}
		read++
		if r.isSteer && r.sender != 0 && (a.SeesAllMessages() || r.sender == a.ID || r.Recipient == a.ID) {
			steers = append(steers, r.SentSteer)
		}
	}
	return steers, read == limit
}
