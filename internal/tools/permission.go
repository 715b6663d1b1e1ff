package tools

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

var permission = call.Define(call.About{
	Permit:      team.Permit{Name: "permission", Who: team.Members, Effect: team.Speaks},
	Description: "Ask the user whether the agent may use a tool, unless an earlier always covers it.",
	ForPrograms: true,
}, askPermission, nil)

func askPermission(c call.Context, tx *db.Tx, args wire.PermissionArgs) (*wire.Permission, error) {
	return team.AskPermission(tx, c.Actor(), args)
}

var permissionAnswer = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "permission_answer", Who: team.Members},
	Description: "Show what the user has decided about a permission. With watch, first wait for that.",
	ForPrograms: true,
}, planPermissionAnswer, nil)

func planPermissionAnswer(c call.Context, args wire.PermissionAnswerArgs) (plan call.Plan[*wire.Permission], err error) {
	plan.Answer = func(tx *db.Tx) (*wire.Permission, error) { return team.GetPermission(tx, c.Actor(), args.ID) }
	plan.Wait = ifWatching(c, args.Waiting, &call.Wait{
		// An answer acks the question, so every decision is a change to the question itself.
		Wants: func(change *watch.Change) bool {
			return change.Topic() == watch.Message && change.Number == int64(args.ID)
		},
		Check: func(tx *db.Tx) (call.Progress, error) {
			found, err := team.GetPermission(tx, c.Actor(), args.ID)
			if err != nil {
				return call.Progress{}, err
			}
			return call.Progress{Met: found.Decision != wire.PermissionPending, Awaited: "the user's permission"}, nil
		},
	})
	return plan, nil
}

var permissionWithdraw = call.Define(call.About{
	Permit:      team.Permit{Name: "permission_withdraw", Who: team.Members, Effect: team.Speaks, EvenIfClosed: true},
	Description: "Take back a question for a permission that the agent no longer waits for.",
	ForPrograms: true,
}, withdrawPermission, nil)

func withdrawPermission(c call.Context, tx *db.Tx, args wire.PermissionWithdrawArgs) (*wire.Done, error) {
	team.WithdrawPermission(tx, c.Actor(), args.ID)
	return &wire.Done{OK: true}, nil
}
