package tools

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

var taskReview = call.Define(call.About{
	Permit:      team.Permit{Name: "task_review", Who: team.Participants, Effect: team.Writes},
	Description: "Judge a task that waits for your review: accept completes it, reject gives it back to its owner.",
}, reviewTask, text.TaskReviewed)

func reviewTask(c call.Context, tx *db.Tx, args wire.TaskReviewArgs) (*wire.TaskReviewed, error) {
	reviewed, err := task.Review(tx, c.Actor(), args)
	if err != nil {
		return nil, err
	}
	return &wire.TaskReviewed{Task: reviewed.Task, Unblocked: task.Unblocked(tx, c.Actor().Team.ID, reviewed)}, nil
}

var teamFinish = call.Define(call.About{
	Permit:      team.Permit{Name: "team_finish", Who: team.Leads, Effect: team.Writes},
	Description: "Say that the work is done: the members stop and the user is told. The team stays, for more work.",
}, finishTeam, text.TeamFinished)

func finishTeam(c call.Context, tx *db.Tx, args wire.TeamFinishArgs) (*wire.TeamFinished, error) {
	me := c.Actor()
	me.ReloadTeam(tx)
	finished, err := task.Finish(tx, me, args.Summary, c.Attendance(tx))
	return &wire.TeamFinished{Team: me.Team.Name, Finished: finished}, err
}

var assign = call.Define(call.About{
	Permit: team.Permit{Name: "assign", Who: team.Operators, Effect: team.Writes},
	Description: "Return the task that a member is to work on, with its text for a prompt: " +
		"the one in progress, or else one that is claimed for it now.",
	ForPrograms: true,
}, assignTask, nil)

func assignTask(c call.Context, tx *db.Tx, args wire.AssignArgs) (*wire.Assigned, error) {
	member, err := c.Actor().ActFor(tx, args.Member)
	if err != nil {
		return nil, err
	}
	earlier := task.InProgress(tx, member.Team.ID, member.ID)
	assigned, err := task.Assign(tx, member)
	if assigned == nil || err != nil {
		return &wire.Assigned{}, err
	}
	result := &wire.Assigned{Claimed: assigned.ID != earlier}
	result.Task = &assigned.Task
	result.Handover = handOver(tx, member, assigned.Task, text.Frame{}.Room())
	// A runner also asks about a task that the member has been shown already, and then passes nothing on.
	if result.Claimed {
		noteReads(c, tx, member, result.Handover)
	}
	result.Text = text.Assignment(result.TaskClaimed)
	return result, nil
}

var evidence = call.Define(call.About{
	Permit:      team.Permit{Name: "evidence", Who: team.Operators, Effect: team.Writes},
	Description: "Report how a task's work fared in the check or the merge. A repeat changes nothing.",
	ForPrograms: true,
}, recordEvidence, nil)

func recordEvidence(c call.Context, tx *db.Tx, args wire.EvidenceArgs) (*wire.TaskReviewed, error) {
	of := c.Actor().Team
	t, err := task.RecordEvidence(tx, of, args)
	if err != nil {
		return nil, err
	}
	return &wire.TaskReviewed{Task: t.Task, Unblocked: task.Unblocked(tx, of.ID, t)}, nil
}
