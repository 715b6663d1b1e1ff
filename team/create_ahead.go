package team

// A new team may have ten thousand members, and one transaction for them all would hold up every team. So they are
// stored ahead in short ones. Nothing finds a member but through its team, so the team still appears all at once.
//
// Until then its id is in the table purges, with a time a little ahead. If the team never comes, the pruner erases the rows.

import (
	"context"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

const (
	membersPerStep = 128
	bytesPerStep   = 512 << 10
	// keptAhead is how long the rows are kept after a step, which is longer than the next may wait for its turn.
	keptAhead = 30 * time.Second
)

// IsLarge reports whether the members are too many for one transaction.
func (f *Founding) IsLarge() bool { return len(firstStep(f.members)) < len(f.members) }

// NameIsFree reports whether no open team has the name.
func (f *Founding) NameIsFree(tx *db.Tx) bool {
	old := byName(tx, f.Team.Name)
	return old == nil || old.ClosedAt != 0
}

// firstStep returns as many of the members as one transaction should store.
func firstStep(members []newcomer) []newcomer {
	bytes := 0
	for i, m := range members {
		if i == membersPerStep || bytes >= bytesPerStep {
			return members[:i]
		}
		bytes += textSize(m.Profile)
	}
	return members
}

// StoreAhead stores the members, so that [Founding.Create] has little left to do.
func (f *Founding) StoreAhead(ctx context.Context, store *db.DB) error {
	var creator *Actor
	err := store.Write(ctx, db.NoTeam, func(tx *db.Tx) error {
		f.Team.ID = tx.NextID("teams")
		tx.Exec(`INSERT INTO purges (team, at) VALUES ($1, $2)`, f.Team.ID, tx.Now.Add(keptAhead))
		creator = f.insertUser(tx)
		return nil
	})
	for err == nil && len(f.ahead) < len(f.members) {
		err = store.Write(ctx, db.NoTeam, func(tx *db.Tx) error {
			if err := f.keepRows(tx); err != nil {
				return err
			}
			some := firstStep(f.members[len(f.ahead):])
			f.ahead = append(f.ahead, insertMembers(tx, creator, some, f.lastRev())...)
			return nil
		})
	}
	return err
}

// keepRows puts off the erasing, unless that may have begun.
func (f *Founding) keepRows(tx *db.Tx) error {
	// The margin is for another server's clock, and for this transaction's own length.
	kept := tx.Affected(`UPDATE purges SET at = $2 WHERE team = $1 AND at > $3`,
		f.Team.ID, tx.Now.Add(keptAhead), tx.Now.Add(keptAhead/2))
	if kept == 0 {
		return fault.New(fault.Unavailable, "Creating the team took too long, so there is none. Try again.")
	}
	return nil
}

// adopt gives the members that were stored ahead their team.
func (f *Founding) adopt(tx *db.Tx) ([]wire.NewMember, error) {
	if err := f.keepRows(tx); err != nil {
		return nil, err
	}
	tx.Exec(`DELETE FROM purges WHERE team = $1`, f.Team.ID)
	return f.ahead, insertTeam(tx, f.Team, f.args.Prompt)
}
