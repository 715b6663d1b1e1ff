package tools

import (
	"iter"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

const briefedKeys = 10

var briefing = call.Define(call.About{
	Permit: team.Permit{Name: "briefing", Who: team.Participants},
	Description: "Call this first, and whenever you have lost context: " +
		"who you are, your instructions, messages, tasks and teammates.",
}, brief, text.Briefing)

func brief(c call.Context, tx *db.Tx, args wire.BriefingArgs) (*wire.Briefing, error) {
	_, err := c.Pages().Number(args.Page)
	if err != nil {
		return nil, err
	}
	me := c.Actor()
	me.ReloadTeam(tx)
	profile := team.GetProfile(tx, me.ID)
	result := &wire.Briefing{
		Team:         me.Team.Name,
		State:        me.Team.State(),
		Member:       me.Name,
		Role:         me.Role,
		Status:       me.Status,
		Instructions: profile.Instructions,
		Skills:       profile.Skills,
		Prompt:       team.Prompt(tx, me.Team.ID),
		Stall:        task.DescribeStall(tx, me.Team),
		HowToWork:    text.Guide(me.Leads(), me.Team.Describe().Settings),
	}
	briefWork(c, tx, result, args, profile)
	return result, nil
}

// briefWork fills in the lists. Each gets a share of the room that those before it have left.
func briefWork(c call.Context, tx *db.Tx, b *wire.Briefing, args wire.BriefingArgs, profile wire.Profile) {
	const limit = wire.DefaultLimit
	me := c.Actor()
	teamID := me.Team.ID
	room := c.Room()
	if room.IsText() {
		room = paging.ForJSON() // the text cuts the lists itself, around the orders
	}

	orders := team.PastOrders(tx, me.ID)
	slices.Reverse(orders)
	pastSteers := paging.Fit(room.Share(4), messagesOf(slices.Values(orders)), limit, text.MessageRow.Size)
	b.PastSteers = briefed(b, "past_steers", pastSteers)

	if profile.Agent != "" {
		briefPast(tx, me, b, room)
	}

	b.Messages = []wire.Message{}
	if !args.NoMail {
		messages := c.HandAll(room.Share(3), team.Undelivered(tx, me.ID, 0, limit+1), limit)
		b.Messages = briefed(b, "messages", messages)
	}

	tasks := paging.Fit(room.Share(2), tasksOf(openTasks(tx, me, limit+1)), limit, text.TaskRow.Size)
	b.Tasks = briefed(b, "tasks", tasks)

	paths := paging.Fit(room.Share(4), slices.Values(task.Held(tx, me, limit+1)), limit, text.ReservationRow.Size)
	b.Paths = briefed(b, "paths", paths)

	roster := slices.Collect(each(team.ListMembers(tx, teamID, 0, limit+1), memberDescriber(c, tx)))
	b.Members = briefed(b, "members", paging.Fit(room.Share(2), slices.Values(roster), limit, text.MemberRow.Size))

	latest := blackboard.Latest(tx, teamID, briefedKeys+1)
	b.Keys = briefed(b, "keys", paging.Fit(room, slices.Values(latest), briefedKeys, text.KeyRow.Size))
}

// briefPast fills in what a member that has been started afresh no longer remembers.
func briefPast(tx *db.Tx, me *team.Actor, b *wire.Briefing, room *paging.Room) {
	const limit = 10
	earlier := team.LatestUnacked(tx, me.ID, limit)
	if first := team.FirstPrompt(tx, me.ID); first != nil {
		b.FirstPrompt = &first.Message
		earlier = slices.DeleteFunc(earlier, func(m *team.Message) bool { return m.ID == first.ID })
	}
	messages := paging.Fit(room.Share(4), messagesOf(slices.Values(earlier)), limit, text.MessageRow.Size)
	b.EarlierMessages = briefed(b, "earlier_messages", messages)

	lost := tasksOf(slices.Values(task.Lost(tx, me.Team.ID, me.ID, limit+1)))
	b.LostTasks = briefed(b, "lost_tasks", paging.Fit(room.Share(4), lost, limit, text.TaskRow.Size))
}

// briefed returns a list's items, and notes in the briefing if there are more.
func briefed[T any](b *wire.Briefing, field string, list paging.List[T]) []T {
	if list.More {
		b.Cut = append(b.Cut, field)
	}
	return list.Items
}

// openTasks yields a member's own open tasks after those that it is to review, and for the lead everyone's.
// Those that are under way come first.
func openTasks(tx *db.Tx, me *team.Actor, limit int) iter.Seq[*task.Task] {
	if !me.Leads() {
		toReview := task.Awaiting(tx, me.Team.ID, me.ID, limit)
		return slices.Values(slices.Concat(toReview, task.Owned(tx, me.Team.ID, me.ID, limit)))
	}
	var open []*task.Task
	for _, status := range []wire.TaskStatus{wire.TaskInReview, wire.TaskInProgress, wire.TaskPending} {
		open = slices.AppendSeq(open, task.List(tx, me.Team.ID, task.Query{Deep: true, Status: status, Limit: limit - len(open)}))
	}
	return slices.Values(open)
}
