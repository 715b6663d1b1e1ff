package team

import (
	"cmp"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// Period is a stretch of a member's past. It has not ended if To is 0.
type Period struct {
	Condition Condition
	Awaited   string // for a wait
	From, To  db.Time
}

// CreatedAt returns when a team was made.
func CreatedAt(tx *db.Tx, team int64) db.Time {
	return db.Time(tx.Int(`SELECT created_at FROM teams WHERE id = $1`, team))
}

// StatusPeriods returns what a member has been since a moment, newest first, from at most limit of its changes.
func StatusPeriods(tx *db.Tx, team int64, m *Member, since db.Time, limit int) []Period {
	scan := func(row db.Row) Period {
		var p Period
		var then Member
		var offline int
		row.Scan(&p.From, &then.Status, &offline)
		then.Offline = offline != 0
		p.Condition = ConditionOf(&then, Whereabouts{})
		return p
	}
	changes := db.Each(tx, scan, `SELECT at, detail, number FROM log /* INDEXED BY log_of_members */
		WHERE team_id = $1 AND member_id = $2 AND substr(type, 1, 3) = 'mem' ORDER BY rev DESC LIMIT $3`,
		team, m.ID, limit)

	var periods []Period
	var until db.Time
	for p := range changes {
		last := len(periods) - 1
		if last >= 0 && periods[last].Condition == p.Condition {
			periods[last].From = p.From
		} else {
			p.To = until
			periods = append(periods, p)
		}
		until = p.From
		if until <= since {
			break
		}
	}
	if periods == nil {
		// Its last change is older than the kept history.
		return []Period{{Condition: ConditionOf(m, Whereabouts{})}}
	}
	return periods
}

// WaitPeriods returns by member the stored waits that ended after a moment, the latest limit of them.
// Waits are stored late, so one that is stored as parked may have just ended. It is given the end until,
// and Attendance knows whether it goes on.
func WaitPeriods(tx *db.Tx, team int64, since, until db.Time, limit int) map[int64][]Period {
	const selectWaits = `SELECT member_id, began_at, ended_at, substr(awaited, 1, 200) FROM waits
		WHERE team_id = $1 AND kind <> 'tool' AND `
	type wait struct {
		Period
		member int64
	}
	scan := func(row db.Row) wait {
		w := wait{Period: Period{Condition: ConditionWaiting}}
		row.Scan(&w.member, &w.From, &w.To, &w.Awaited)
		w.To = cmp.Or(w.To, until)
		return w
	}
	waits := db.Each(tx, scan, selectWaits+`ended_at = 0 UNION ALL
		SELECT * FROM (`+selectWaits+`ended_at > $2 ORDER BY ended_at DESC LIMIT $3) ended`, team, since, limit)

	byMember := map[int64][]Period{}
	for w := range waits {
		byMember[w.member] = append(byMember[w.member], w.Period)
	}
	return byMember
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
	receipts := db.Each(tx, scan, `SELECT m.number, m.sender, r.member_id, m.sent_at, m.sender_id, m.mode = 'steer'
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
