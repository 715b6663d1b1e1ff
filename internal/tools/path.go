package tools

import (
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const defaultReservation = 30 * time.Minute

var reservePaths = call.DefinePlanned(call.About{
	Permit: team.Permit{Name: "reserve_paths", Who: team.Participants, Effect: team.Writes},
	Stores: true,
	Description: "Reserve files or folders beside your task's own paths, all or none, so that no teammate edits them. " +
		"With watch, sleep until they are free.",
}, planReservation, text.PathsReserved)

func planReservation(c call.Context, args wire.ReservePathsArgs) (plan call.Plan[*wire.PathsReserved], err error) {
	paths, err := task.CleanPaths(args.Paths)
	if err != nil {
		return plan, err
	}
	ttl := defaultReservation
	err = team.SetDuration(&ttl, "ttl", args.TTL)
	if err != nil {
		return plan, err
	}
	if len(paths) == 0 {
		return plan, fault.Invalid("paths is empty. Name the files or folders to reserve.")
	}
	if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "*") }) {
		c.Warn("A path is taken literally: * matches only itself. Reserve the folder instead.")
	}
	if task.FitNote(args.Note, len(paths)) != args.Note {
		c.Warn("The note was cut short, since each of so many paths has a copy.")
	}

	plan.Wait = ifWatching(c, args.Waiting, pathsWait(c.Actor(), paths))
	plan.Answer = func(tx *db.Tx) (*wire.PathsReserved, error) {
		if !c.Writes() {
			return &wire.PathsReserved{Paths: []string{}}, nil
		}
		expires, err := task.Reserve(tx, c.Actor(), paths, ttl, args.Note)
		return &wire.PathsReserved{Paths: paths, ExpiresAt: expires}, err
	}
	return plan, nil
}

func pathsWait(me *team.Actor, paths []string) *call.Wait {
	awaited := "the path " + prose.List(prose.Names(paths), 3)
	return &call.Wait{
		Wants: func(change *watch.Change) bool { return change.Topic() == watch.Path || change.Topic() == watch.Team },
		Check: func(tx *db.Tx) (call.Progress, error) {
			taken := task.Conflicts(tx, me, paths)
			progress := call.Progress{Met: len(taken) == 0, Awaited: awaited}
			if len(taken) > 0 && me.Team.PausedAt == 0 {
				progress.Again = taken[0].ExpiresAt
			}
			return progress, nil
		},
	}
}

var releasePaths = call.Define(call.About{
	Permit:      team.Permit{Name: "release_paths", Who: team.Participants, Effect: team.Writes},
	Description: "Free paths that you reserved.",
}, release, text.PathsReleased)

func release(c call.Context, tx *db.Tx, args wire.ReleasePathsArgs) (*wire.PathsReleased, error) {
	if args.Paths == nil {
		return &wire.PathsReleased{Paths: task.ReleaseAll(tx, c.Actor())}, nil
	}
	paths, err := task.CleanPaths(args.Paths)
	if err != nil {
		return nil, err
	}
	freed, unheld := task.Release(tx, c.Actor(), paths)
	for _, path := range unheld {
		c.Warn("You had not reserved %s; a folder is released whole.", prose.Name(path))
	}
	return &wire.PathsReleased{Paths: freed}, nil
}
