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
	filters      [2]string // the tool with this filter, and with none
	unstored     int64
}

// OpenMark must be called before the snapshot that Rev reads.
func OpenMark(store *db.DB, team, member int64, tool, filter string) *Mark {
	m := &Mark{store: store, team: team, member: member, filters: [2]string{tool + filter, tool}}
	m.unstored = max(m.deferred(m.filters[0]), m.deferred(m.filters[1]))
	return m
}

func (m *Mark) slot(filter string) db.Slot {
	return db.Slot{Table: "marks", ID: m.member, Name: filter}
}

func (m *Mark) deferred(filter string) int64 {
	if args := m.store.Deferred(m.slot(filter)); args != nil {
		return args[0].(int64)
	}
	return 0
}

// Rev returns the last revision shown, or 0.
func (m *Mark) Rev(tx *db.Tx) int64 {
	return max(m.unstored, tx.Int(`SELECT max(rev) FROM marks WHERE member_id = $1 AND filter IN ($2, $3)`, m.member, m.filters[0], m.filters[1]))
}

// Advance records that the member has been shown the log up to rev.
func (m *Mark) Advance(rev int64) {
	m.store.Defer(m.slot(m.filters[0]), time.Second, `INSERT INTO marks (rev, member_id, filter, team_id) VALUES ($1, $2, $3, $4)
		ON CONFLICT (member_id, filter) DO UPDATE SET rev = excluded.rev WHERE excluded.rev > marks.rev`,
		max(rev, m.deferred(m.filters[0])), m.member, m.filters[0], m.team)
}
