package tools

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/team"
)

var teamAddMember = call.Define(call.About{
	Permit:      team.Permit{Name: "team_add_member", Who: team.Leads, Effect: team.Writes},
	Stores:      true,
	Description: "Add members to the running team. Returns their tokens.",
}, addMember, text.MemberAdded)

func addMember(c call.Context, tx *db.Tx, args wire.TeamAddMemberArgs) (*wire.MemberAdded, error) {
	added, err := team.Join(tx, c.Actor(), args)
	if err != nil {
		return nil, err
	}
	return &wire.MemberAdded{NewMember: added[0], More: added[1:]}, nil
}

var shutdownRequest = call.Define(call.About{
	Permit:      team.Permit{Name: "shutdown_request", Who: team.Leads, Effect: team.Writes},
	Description: "Remove a member. Its waits end, its tokens stop working, and its tasks and paths are freed.",
	Destructive: true,
}, removeMember, text.StatusSet)

func removeMember(c call.Context, tx *db.Tx, args wire.ShutdownRequestArgs) (*wire.StatusSet, error) {
	member, err := team.Remove(tx, c.Actor(), args.MemberName)
	if err != nil {
		return nil, err
	}
	return statusOf(member), nil
}

var setStatus = call.Define(call.About{
	Permit:      team.Permit{Name: "set_status", Who: team.Members, Effect: team.Speaks},
	Description: "Tell the team how you are doing. done or failed tells the lead and frees your open tasks and paths.",
}, setOwnStatus, text.StatusSet)

func setOwnStatus(c call.Context, tx *db.Tx, args wire.SetStatusArgs) (*wire.StatusSet, error) {
	member, err := team.SetOwnStatus(tx, c.Actor(), args.Status, args.Note)
	if err != nil {
		return nil, err
	}
	return statusOf(member), nil
}

func statusOf(m *team.Member) *wire.StatusSet {
	return &wire.StatusSet{Member: m.Name, Status: m.Status, Note: m.Note}
}
