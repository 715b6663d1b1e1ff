package tools

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/history"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

func teamCreate(store *db.DB, pruner *history.Pruner) *call.Tool {
	about := call.About{
		Permit:      team.Permit{Name: "team_create", Who: team.Creators, Effect: team.Writes},
		Description: "Create a team with a lead and members. Returns each one's token.",
		Teamless:    []wire.TokenKind{wire.KindOperator, wire.KindHarness},
	}
	plan := func(c call.Context, args wire.TeamCreateArgs) (plan call.Plan[*wire.TeamCreated], err error) {
		founding, err := team.Found(c.Token(), args)
		if err == nil && founding.IsLarge() {
			defer pruner.Reconsider() // It erases the members if their team never comes.
			err = storeMembersAhead(c, store, founding)
		}
		plan.Answer = func(tx *db.Tx) (*wire.TeamCreated, error) {
			members, err := founding.Create(tx)
			if err != nil {
				return nil, err
			}
			warnOf(c, founding.Warnings)
			return &wire.TeamCreated{Team: founding.Team.Name, Members: members}, nil
		}
		return plan, err
	}
	return call.DefinePlanned(about, plan, text.TeamCreated)
}

// storeMembersAhead does nothing if the name is taken: the call will be refused, or is a repeat.
func storeMembersAhead(c call.Context, store *db.DB, founding *team.Founding) error {
	var nameIsFree bool
	err := c.Read(func(tx *db.Tx) error {
		nameIsFree = founding.NameIsFree(tx)
		return nil
	})
	if err != nil || !nameIsFree {
		return err
	}
	return founding.StoreAhead(c.Context(), store)
}

var teamList = call.Define(call.About{
	Permit:      team.Permit{Name: "team_list", Who: team.Anyone},
	Description: "List the teams that this token sees.",
	Teamless:    []wire.TokenKind{wire.KindOperator, wire.KindHarness, wire.KindViewer},
}, listTeams, text.TeamList)

func listTeams(c call.Context, tx *db.Tx, args wire.TeamListArgs) (*wire.TeamList, error) {
	after, err := c.Pages().Number(args.Page)
	if err != nil {
		return nil, err
	}
	limit := pageLimit(c, args.Limit)
	teams := team.List(tx, c.Token(), false, after, limit+1)
	entries := each(slices.Values(teams), func(t *team.Team) wire.TeamEntry {
		return wire.TeamEntry{Name: t.Handle(), State: t.State()}
	})
	fitting := paging.Fit(c.Room(), entries, limit, text.TeamRow.Size)
	list := &wire.TeamList{Teams: fitting.Items}
	if fitting.More {
		list.NextPage = c.Pages().Make(teams[len(fitting.Items)-1].ID)
	}
	return list, nil
}

var teamUpdate = call.Define(call.About{
	Permit:      team.Permit{Name: "team_update", Who: team.Leads, Effect: team.Writes},
	Description: "Change the team's prompt or settings.",
}, updateTeam, text.TeamUpdated)

func updateTeam(c call.Context, tx *db.Tx, args wire.TeamUpdateArgs) (*wire.TeamUpdated, error) {
	me := c.Actor()
	if args.Paused != nil {
		if err := me.CheckPause(); err != nil {
			return nil, err
		}
	}
	warnings, err := team.Update(tx, me, args)
	if err != nil {
		return nil, err
	}
	warnOf(c, warnings)
	if args.BudgetUSD != nil || args.BudgetTokens != nil {
		usage.EnforceBudget(tx, me.Team)
		warnOf(c, usage.BudgetWarnings(tx, me.Team))
	}
	if args.Paused != nil && !*args.Paused {
		if err := usage.CheckResume(tx, me.Team); err != nil {
			return nil, err
		}
	}
	if args.Paused != nil {
		lasted := team.SetPaused(tx, me, *args.Paused)
		task.ExtendReservations(tx, me.Team.ID, lasted)
	}
	return &wire.TeamUpdated{Team: me.Team.Describe()}, nil
}

var teamDelete = call.Define(call.About{
	Permit:      team.Permit{Name: "team_delete", Who: team.Leads, Effect: team.Writes},
	Description: "Close the team for good. Every wait ends; its data stays readable. To say that the work is done, call team_finish.",
	Destructive: true,
}, closeTeam, text.TeamUpdated)

func closeTeam(c call.Context, tx *db.Tx, _ wire.TeamDeleteArgs) (*wire.TeamUpdated, error) {
	me := c.Actor()
	me.ReloadTeam(tx)
	if err := task.PermitClosing(tx, me); err != nil {
		return nil, err
	}
	team.Close(tx, me)
	return &wire.TeamUpdated{Team: me.Team.Describe()}, nil
}

func teamPurge(pruner *history.Pruner) *call.Tool {
	about := call.About{
		Permit:      team.Permit{Name: "team_purge", Who: team.Operators, Effect: team.Writes},
		Description: "Erase a closed team with all its keys, tasks, messages and tokens. This cannot be undone.",
		Destructive: true,
		Teamless:    operatorOnly,
	}
	plan := func(c call.Context, args wire.TeamPurgeArgs) (call.Plan[*wire.TeamPurged], error) {
		return planPurge(c, pruner, args), nil
	}
	return call.DefinePlanned(about, plan, text.TeamPurged)
}

// planPurge makes the team vanish at once, and answers when its rows have been erased too.
func planPurge(c call.Context, pruner *history.Pruner, args wire.TeamPurgeArgs) (plan call.Plan[*wire.TeamPurged]) {
	plan.Answer = func(tx *db.Tx) (*wire.TeamPurged, error) {
		t, err := team.Find(tx, c.Token(), args.Name)
		if err != nil {
			return nil, err
		}
		return &wire.TeamPurged{Team: t.Handle()}, history.Purge(tx, t)
	}
	plan.Then = func(purged *wire.TeamPurged) (call.Plan[*wire.TeamPurged], error) {
		answer := func(*db.Tx) (*wire.TeamPurged, error) { return purged, nil }
		return call.Plan[*wire.TeamPurged]{Answer: answer}, pruner.FinishPurges(c.Context())
	}
	return plan
}
