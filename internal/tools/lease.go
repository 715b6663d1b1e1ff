package tools

import (
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

const longestLease = time.Hour

var lease = call.Define(call.About{
	Permit:      team.Permit{Name: "lease", Who: team.Leads, Effect: team.Speaks, EvenIfClosed: true},
	Description: "Take, renew or free the right to run a member, which one runner has at a time.",
	ForPrograms: true,
	Observes:    true,
}, takeLease, nil)

func takeLease(c call.Context, tx *db.Tx, args wire.LeaseArgs) (*wire.Done, error) {
	t := c.Actor().Team
	member, err := team.FindMember(tx, t.ID, args.Member)
	if err != nil {
		return nil, err
	}
	if err := team.CheckLabel("holder", args.Holder, 256); err != nil {
		return nil, err
	}
	seconds := min(max(args.TTL, 0), longestLease.Seconds())
	return &wire.Done{OK: true}, team.Lease(tx, t, member, args.Holder, time.Duration(seconds*float64(time.Second)))
}
