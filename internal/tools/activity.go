package tools

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/activity"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

func report(recorder *activity.Recorder) *call.Tool {
	about := call.About{
		// An agent's last words, and what they cost, come after it has closed its team.
		Permit:      team.Permit{Name: "report", Who: team.Members, Effect: team.Speaks, EvenIfClosed: true},
		Description: "Record what a member's agent says and starts, what its session has used, and whether its model works.",
		ForPrograms: true,
	}
	plan := func(c call.Context, args wire.ReportArgs) (call.Plan[*wire.Done], error) {
		return planReport(c.Actor(), recorder, args)
	}
	return call.DefinePlanned(about, plan, nil)
}

func planReport(me *team.Actor, recorder *activity.Recorder, args wire.ReportArgs) (plan call.Plan[*wire.Done], err error) {
	if err := activity.Check(args.Activity); err != nil {
		return plan, err
	}
	if args.Usage != nil {
		if err := usage.Check(*args.Usage); err != nil {
			return plan, err
		}
	}
	// Most reports have only activity, or figures that are known, and so need no commit.
	plan.Changes = func(tx *db.Tx) bool {
		return args.Usage != nil && usage.IsNews(tx, me.ID, *args.Usage) ||
			args.Limited != nil && *args.Limited != team.IsLimited(tx, me.ID)
	}
	plan.Answer = func(tx *db.Tx) (*wire.Done, error) {
		if tx.Writable() && args.Usage != nil {
			usage.Record(tx, me, *args.Usage)
		}
		if tx.Writable() && args.Limited != nil {
			team.SetLimited(tx, me.ID, *args.Limited)
		}
		return &wire.Done{OK: true}, nil
	}
	plan.After = func() { recorder.Add(me.Team.ID, me.ID, args.Activity) }
	return plan, nil
}

func memberActivity(recorder *activity.Recorder) *call.Tool {
	about := call.About{
		Permit:      team.Permit{Name: "member_activity", Who: team.Leads},
		Description: "Show the latest of what a member has said and which tools it has started. With watch, wait for more.",
	}
	plan := func(c call.Context, args wire.MemberActivityArgs) (call.Plan[*wire.ActivityList], error) {
		// One who follows will be woken for the lines that are yet to be stored. Any other must see them now.
		if !args.Watch || args.Since == "" {
			recorder.Flush()
		}
		return planActivity(c, args)
	}
	return call.DefinePlanned(about, plan, text.Activity)
}

func planActivity(c call.Context, args wire.MemberActivityArgs) (plan call.Plan[*wire.ActivityList], err error) {
	t := c.Actor().Team
	var member *team.Member
	var since int64
	err = c.Read(func(tx *db.Tx) (err error) {
		member, err = team.FindMember(tx, t.ID, args.Member)
		if err != nil {
			return err
		}
		since, err = activity.Resolve(tx, t, member.ID, args.Since)
		return err
	})
	if err != nil {
		return plan, err
	}
	limit := pageLimit(c, args.Limit)

	plan.Wait = ifWatching(c, args.Waiting, &call.Wait{
		Hinted: true,
		Wants:  func(*watch.Change) bool { return false },
		Check: func(tx *db.Tx) (call.Progress, error) {
			met := activity.Newest(tx, member.ID) > since
			return call.Progress{Met: met, Awaited: "activity of " + prose.Name(member.Name)}, nil
		},
	})
	plan.Answer = func(tx *db.Tx) (*wire.ActivityList, error) {
		list := &wire.ActivityList{Activity: []wire.Activity{}}
		var lines []activity.Line
		if args.Since == "" && !args.Watch {
			lines = latestThatFit(c.Room(), activity.Latest(tx, member.ID, limit))
		} else {
			lines = firstThatFit(c.Room(), activity.After(tx, member.ID, since, limit))
			list.Missed = since != 0 && len(lines) > 0 && lines[0].Number > since+1
		}
		last := since
		for _, line := range lines {
			list.Activity = append(list.Activity, line.Activity)
			last = line.Number
		}
		list.Cursor = activity.Cursor(t, member.ID, last)
		return list, nil
	}
	return plan, nil
}

func firstThatFit(room *paging.Room, lines []activity.Line) []activity.Line {
	size := func(room *paging.Room, line activity.Line) int { return text.ActivityRow.Size(room, line.Activity) }
	return paging.Fit(room, slices.Values(lines), len(lines), size).Items
}

func latestThatFit(room *paging.Room, lines []activity.Line) []activity.Line {
	slices.Reverse(lines)
	lines = firstThatFit(room, lines)
	slices.Reverse(lines)
	return lines
}
