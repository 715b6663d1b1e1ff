package tools

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/alert"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

var teamStatus = call.DefinePlanned(call.About{
	Permit: team.Permit{Name: "team_status", Who: team.Anyone},
	Description: "Show who is doing or waiting for what, task counts and any stall. " +
		"With watch, first sleep until a member or task changes.",
}, planStatus, text.TeamStatus)

func planStatus(c call.Context, args wire.TeamStatusArgs) (plan call.Plan[*wire.TeamStatus], err error) {
	after, err := c.Pages().Number(args.Page)
	if err != nil {
		return plan, err
	}
	follower, err := c.Follow(args.Following, watch.Filter{Members: true})
	if err != nil {
		return plan, err
	}
	limit := pageLimit(c, args.Limit)

	plan.Wait = ifWatching(c, waitingOf(args.Following), follower.Wait("a change in the team"))
	plan.Answer = func(tx *db.Tx) (status *wire.TeamStatus, err error) {
		status = describeTeam(c, tx)
		status.Followed, err = follower.Collect(tx, limit, args.Page != "" || args.Member != "")
		if err != nil {
			return nil, err
		}
		status.NeedsUser = openQuestions(c, tx)
		status.Alerts = standingAlerts(c, tx)
		if args.Member == "" {
			status.Members, status.NextPage = pageOfMembers(c, tx, after, limit)
			return status, nil
		}
		only, err := team.FindMember(tx, c.Actor().Team.ID, args.Member)
		if err != nil {
			return nil, err
		}
		status.Members = []wire.Member{memberDescriber(c, tx)(only)}
		return status, nil
	}
	return plan, nil
}

// describeTeam returns the parts of a status that are no lists.
func describeTeam(c call.Context, tx *db.Tx) *wire.TeamStatus {
	c.Actor().ReloadTeam(tx)
	t := c.Actor().Team
	status := &wire.TeamStatus{
		Team:     t.Describe(),
		Tasks:    task.Counts(tx, t.ID),
		Stall:    task.DescribeStall(tx, t),
		Finished: team.Finished(tx, t),
		Prompt:   team.Prompt(tx, t.ID),
		Usage:    usage.OfTeam(tx, t.ID),
	}
	c.Room().Take(len(text.StallLines(status.Stall) + text.FinishedLines(status.Finished)))
	c.Room().Take(len(text.UsageLine(status.Usage, status.Settings)))
	return status
}

func openQuestions(c call.Context, tx *db.Tx) []wire.Message {
	all := messagesOf(team.OpenQuestions(tx, c.Actor(), wire.MaxLimit+1))
	questions := paging.Fit(c.Room().Share(4), all, wire.MaxLimit, text.QuestionRow.Size)
	if questions.More {
		c.Warn("More questions wait for the user than are shown; read_messages with the operator's token has them all.")
	}
	return questions.Items
}

// standingAlerts returns nil to one who may not see them.
func standingAlerts(c call.Context, tx *db.Tx) []wire.Alert {
	if !c.Actor().SeesAlerts() {
		return nil
	}
	all := slices.Values(alert.Standing(tx, c.Actor().Team))
	own := each(all, func(a wire.TeamAlert) wire.Alert { return a.Alert })
	alerts := paging.Fit(c.Room().Share(4), own, wire.MaxLimit, text.AlertRow.Size)
	if alerts.More {
		c.Warn("More alerts stand than are shown.")
	}
	return alerts.Items
}

func pageOfMembers(c call.Context, tx *db.Tx, after int64, limit int) (page []wire.Member, nextPage string) {
	describe := memberDescriber(c, tx)
	var ids []int64
	members := each(team.ListMembers(tx, c.Actor().Team.ID, after, limit+1), func(m *team.Member) wire.Member {
		ids = append(ids, m.ID)
		return describe(m)
	})
	fitting := paging.Fit(c.Room(), members, limit, text.MemberRow.Size)
	if fitting.More {
		nextPage = c.Pages().Make(ids[len(fitting.Items)-1])
	}
	return fitting.Items, nextPage
}

// memberDescriber returns a function that gives a member its presence, its task and its usage, with no further query.
func memberDescriber(c call.Context, tx *db.Tx) func(*team.Member) wire.Member {
	attendance := c.Attendance(tx)
	working := task.Current(tx, c.Actor().Team.ID)
	used := usage.OfMembers(tx, c.Actor().Team.ID)
	return func(m *team.Member) wire.Member {
		described := attendance.Describe(m)
		described.Task = working[m.ID]
		described.Usage = new(used[m.ID])
		return described
	}
}
