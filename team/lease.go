package team

import (
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// Lease lets one runner at a time start a member. It takes or renews the lease, or with no ttl frees it.
func Lease(tx *db.Tx, t *Team, m *Member, holder string, ttl time.Duration) error {
	takenUntil := db.Time(tx.Int(`SELECT expires_at FROM leases WHERE member_id = $1 AND holder <> $2`, m.ID, holder))
	if takenUntil > tx.Now {
		return fault.New(fault.AlreadyExists, "Another runner has %s until %s.", prose.Name(m.Name), takenUntil).
			With("expires_at", takenUntil)
	}
	tx.Exec(`INSERT INTO leases (member_id, team_id, holder, expires_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (member_id) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at`,
		m.ID, t.ID, holder, tx.Now.Add(ttl))
	return nil
}

// isLeased reports whether a runner has the member's lease.
func isLeased(tx *db.Tx, member int64) bool {
	return tx.Int(`SELECT 1 FROM leases WHERE member_id = $1 AND expires_at > $2`, member, tx.Now) == 1
}
