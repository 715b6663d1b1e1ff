package watch

import (
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// Mark is how far one tool, with one filter, has shown a member the log. It is
// stored a moment late, so a restart may repeat a change but cannot skip one.
type Mark struct {
	store        *db.DB
	team, member int64
	// What the tool has shown with no filter, it has shown for every filter. So both names count.
	filtered, unfiltered string
	unstored             int64
}

// markRecord is a row of the table marks.
type markRecord struct {
	team, member int64
	name         string
	rev          int64
}

func (r markRecord) Slot() db.Slot { return db.Slot{Table: "marks", ID: r.member, Name: r.name} }

// Statement stores only a revision that the log has. One that a failover has lost would hide the changes up to it.
func (r markRecord) Statement() db.Statement {
	return db.SQL(`INSERT INTO marks (team_id, rev, member_id, filter)
		SELECT team_id, rev, $3, $4 FROM log WHERE team_id = $1 AND rev = $2
		ON CONFLICT (member_id, filter) DO UPDATE SET rev = excluded.rev WHERE excluded.rev > marks.rev`,
		r.team, r.rev, r.member, r.name)
}

// OpenMark must be called before the snapshot that Rev reads.
func OpenMark(store *db.DB, team, member int64, tool, filter string) *Mark {
	m := &Mark{store: store, team: team, member: member, filtered: tool + filter, unfiltered: tool}
	m.unstored = max(m.unstoredRev(m.filtered), m.unstoredRev(m.unfiltered))
	return m
}

func (m *Mark) unstoredRev(name string) int64 {
	slot := markRecord{member: m.member, name: name}.Slot()
	return db.Unstored[markRecord](m.store, slot).rev
}

// Rev returns the last revision shown, or 0.
func (m *Mark) Rev(tx *db.Tx) int64 {
	const query = `SELECT max(rev) FROM marks WHERE member_id = $1 AND filter IN ($2, $3)`
	return max(m.unstored, tx.Int(query, m.member, m.filtered, m.unfiltered))
}

// Advance records that the member has been shown the log up to rev.
func (m *Mark) Advance(rev int64) {
	rev = max(rev, m.unstoredRev(m.filtered))
	m.store.StoreLater(markRecord{team: m.team, member: m.member, name: m.filtered, rev: rev}, time.Second)
}
