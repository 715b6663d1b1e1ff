package tools

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	// handoverBytes is how much of inputs and notes a JSON result brings with a task.
	handoverBytes = 256 << 10
	mostBlockers  = 100
)

var taskClaim = call.DefinePlanned(call.About{
	Permit: team.Permit{Name: "task_claim", Who: team.Participants, Effect: team.Writes},
	Description: "Take a ready task: it comes with its inputs and its blockers' notes, and its paths are reserved. " +
		"With watch, sleep until one is ready.",
}, planClaim, text.TaskClaimed)

func planClaim(c call.Context, args wire.TaskClaimArgs) (plan call.Plan[*wire.TaskClaimed], err error) {
	take := func(tx *db.Tx, me *team.Actor) (*task.Task, error) { return task.Claim(tx, me, args.TaskID) }
	plan.Wait = ifWatching(c, args.Waiting, claimWait(c.Actor(), args.TaskID))
	plan.Answer = func(tx *db.Tx) (result *wire.TaskClaimed, err error) {
		result = &wire.TaskClaimed{}
		result.Task, result.Handover, err = claim(c, tx, take)
		return result, err
	}
	return plan, nil
}

// taker takes a task for an actor, or returns nil if there is none.
type taker func(*db.Tx, *team.Actor) (*task.Task, error)

// claim calls take, unless the call's wait has ended early. Without a task it says what else there is to do.
func claim(c call.Context, tx *db.Tx, take taker) (*wire.Task, wire.Handover, error) {
	me := c.Actor()
	if c.Writes() {
		claimed, err := take(tx, me)
		if err != nil {
			return nil, wire.Handover{}, err
		}
		if claimed != nil {
			handover := handOver(tx, me, claimed.Task, c.Room())
			noteReads(c, tx, me, handover)
			return &claimed.Task, handover, nil
		}
	}
	return nil, wire.Handover{
		MoreToCome: new(task.MayCome(tx, me)),
		Unfinished: task.InProgress(tx, me.Team.ID, me.ID),
		FromRunner: task.IsHandedWork(me),
	}, nil
}

// claimNext adds the caller's next task to the result of an update.
func claimNext(c call.Context, tx *db.Tx, result *wire.TaskUpdated) (err error) {
	if c.Room().IsText() {
		c.Room().Take(len(text.TaskRow.Text(result.Task)))
	}
	result.Next, result.Handover, err = claim(c, tx, task.ClaimNext)
	return err
}

// handOver returns what a task's new owner needs in order to start, as far as it fits.
func handOver(tx *db.Tx, owner *team.Actor, t wire.Task, room *paging.Room) wire.Handover {
	teamID := owner.Team.ID
	if room.IsText() {
		room.Take(len(text.WholeTask(t)))
	}
	room = room.AtMost(handoverBytes)
	handover := wire.Handover{Inputs: []wire.Input{}, FromRunner: task.IsHandedWork(owner)}

	forNotes := room.Share(3)
	for _, blocker := range task.BlockerNotes(tx, teamID, t.ID, mostBlockers) {
		size := text.BlockerRow.Size(room, blocker)
		if size > forNotes.Left() {
			handover.UnreadBlockers = append(handover.UnreadBlockers, blocker.ID)
			continue
		}
		forNotes.Take(size)
		handover.Blockers = append(handover.Blockers, blocker)
	}

	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Inputs, t.ContextKeys)))) {
		summary, exists := blackboard.Find(tx, teamID, key)
		if !exists {
			handover.AbsentInputs = append(handover.AbsentInputs, key)
			continue
		}
		input, fits := readInput(tx, teamID, summary, room)
		if !fits {
			handover.UnreadInputs = append(handover.UnreadInputs, key)
			continue
		}
		handover.Inputs = append(handover.Inputs, input)
	}
	return handover
}

// noteReads makes what a handover shows count as read.
func noteReads(c call.Context, tx *db.Tx, owner *team.Actor, handover wire.Handover) {
	for _, key := range handover.AbsentInputs {
		c.NoteRead(tx, owner, key, 0)
	}
	for _, input := range handover.Inputs {
		c.NoteRead(tx, owner, input.Key, input.Version)
		c.ShowsWhole(input.Key)
	}
}

// readInput reads a key and takes room for it, if it fits whole.
func readInput(tx *db.Tx, teamID int64, key wire.KeySummary, room *paging.Room) (input wire.Input, fits bool) {
	if key.Size > room.Left() {
		return input, false
	}
	_, value, err := blackboard.Get(tx, teamID, key.Key, 0)
	input = wire.Input{Key: key.Key, Version: key.Version, Value: value}
	size := text.InputRow.Size(room, input)
	if err != nil || size > room.Left() {
		return input, false
	}
	room.Take(size)
	return input, true
}

func claimWait(me *team.Actor, id wire.TaskID) *call.Wait {
	awaited := "a task to claim"
	if id != 0 {
		awaited = "task " + id.String() + " to be ready"
	}
	return &call.Wait{
		// A task becomes ready when a path is freed, or by a change to itself or to a blocker,
		// neither of which is then in progress.
		Wants: func(change *watch.Change) bool {
			inProgress := change.Detail == string(wire.TaskInProgress)
			return change.Topic() == watch.Path || change.Topic() == watch.Task && (!inProgress || id != 0)
		},
		Check: func(tx *db.Tx) (call.Progress, error) {
			choice, err := task.Choose(tx, me, id)
			if task.IsNotReady(err) {
				err = nil
			}
			// A runner hands out work between turns, so its member must not wait for any within one.
			progress := call.Progress{Met: choice.Task != 0 || task.IsHandedWork(me), Awaited: awaited}
			if me.Team.PausedAt == 0 {
				progress.Again = choice.Again
			}
			return progress, err
		},
	}
}

var taskUpdate = call.DefinePlanned(call.About{
	Permit: team.Permit{Name: "task_update", Who: team.Participants, Effect: team.Writes},
	Description: "Update your task: status completed or failed when it ends, a note, progress or a handoff. " +
		"The lead may change any task.",
}, planUpdate, text.TaskUpdated)

func planUpdate(c call.Context, args wire.TaskUpdateArgs) (plan call.Plan[*wire.TaskUpdated], err error) {
	waits := args.ClaimNext && args.Watch
	if args.Watch && !args.ClaimNext {
		c.Warn("watch was ignored: it goes with claim_next.")
	}
	plan.Answer = func(tx *db.Tx) (*wire.TaskUpdated, error) {
		if waits {
			// A refused call changes nothing, so the wait must be sure of its place before the task is changed.
			err := c.KeepPlace(tx)
			if err != nil {
				return nil, err
			}
		}
		return updateTask(c, tx, args)
	}
	if waits {
		plan.Then = func(updated *wire.TaskUpdated) (call.Plan[*wire.TaskUpdated], error) {
			return planNextClaim(c, args, updated), nil
		}
	}
	return plan, nil
}

func updateTask(c call.Context, tx *db.Tx, args wire.TaskUpdateArgs) (*wire.TaskUpdated, error) {
	me := c.Actor()
	updated, warnings, err := task.Update(tx, me, args)
	if err != nil {
		return nil, err
	}
	warnOf(c, warnings)
	result := &wire.TaskUpdated{Task: updated.Task}
	if args.Status != "" {
		result.Unblocked = task.Unblocked(tx, me.Team.ID, updated)
	}
	if args.ClaimNext && !args.Watch {
		err = claimNext(c, tx, result)
	}
	return result, err
}

// planNextClaim waits for the next task once the update has been committed. It ends as soon as none can come,
// or the caller has another task to go on with.
func planNextClaim(c call.Context, args wire.TaskUpdateArgs, updated *wire.TaskUpdated) call.Plan[*wire.TaskUpdated] {
	me := c.Actor()
	ready := claimWait(me, 0)
	wait := &call.Wait{
		Timeout: args.Timeout,
		Wants:   func(change *watch.Change) bool { return change.Topic() == watch.Path || change.Topic() == watch.Task },
		Check: func(tx *db.Tx) (call.Progress, error) {
			progress, err := ready.Check(tx)
			hasWork := progress.Met || task.CameBack(tx, me) != 0 || task.CanGoOn(tx, me, updated.Task.ID)
			progress.Met = hasWork || !task.MayCome(tx, me)
			return progress, err
		},
	}
	answer := func(tx *db.Tx) (*wire.TaskUpdated, error) {
		// The task may have been reviewed meanwhile, and the result shows the state as it is at return.
		current, err := task.Get(tx, me.Team.ID, updated.Task.ID)
		if err != nil {
			return nil, err
		}
		result := &wire.TaskUpdated{Task: current.Task, Unblocked: task.Unblocked(tx, me.Team.ID, current)}
		return result, claimNext(c, tx, result)
	}
	return call.Plan[*wire.TaskUpdated]{Wait: wait, Answer: answer, WritesToo: true}
}
