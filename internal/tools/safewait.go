package tools

import (
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

var safeWait = call.DefinePlanned(call.About{
	Permit: team.Permit{Name: "safe_wait", Who: team.Anyone},
	Description: "Sleep until keys exist, tasks or members finish, or a message comes; at once if that is so already. " +
		"A steer ends it early. Use it instead of polling or sleep.",
}, planSafeWait, text.Outcome)

func planSafeWait(c call.Context, args wire.SafeWaitArgs) (plan call.Plan[*wire.Outcome], err error) {
	conditions := conditionsOf(c.Actor(), args)
	if len(conditions) > wire.MaxConditions {
		return plan, call.ErrTooManyConditions()
	}
	var outcome *wire.Outcome // of the latest look
	plan.Wait = &call.Wait{
		Timeout:      args.Timeout,
		OutlastsDone: len(conditions) > 0,
		Wants: func(change *watch.Change) bool {
			return slices.ContainsFunc(conditions, func(c condition) bool { return c.wants(change) })
		},
		Check: func(tx *db.Tx) (progress call.Progress, err error) {
			outcome, err = examine(tx, conditions)
			if err != nil {
				return progress, err
			}
			met := len(outcome.Met) > 0 && (args.Match != wire.MatchAll || len(outcome.Pending) == 0)
			return call.Progress{Met: met, Awaited: text.Awaited(args, outcome.Pending)}, nil
		},
	}
	if len(conditions) == 0 {
		plan.Wait.Kind = team.Asleep
	}
	plan.Answer = func(tx *db.Tx) (*wire.Outcome, error) {
		if args.Messages {
			undelivered := team.Undelivered(tx, c.Actor().ID, 0, wire.DefaultLimit+1)
			outcome.Messages = c.HandAll(c.Room().Share(2), undelivered, wire.DefaultLimit).Items
		}
		return outcome, nil
	}
	return plan, nil
}

func examine(tx *db.Tx, conditions []condition) (*wire.Outcome, error) {
	outcome := &wire.Outcome{Met: []wire.Finding{}, Pending: []wire.Finding{}}
	for _, condition := range conditions {
		finding, err := condition.find(tx)
		switch {
		case err != nil:
			return nil, err
		case finding.Value != nil:
			outcome.Met = append(outcome.Met, finding)
		default:
			outcome.Pending = append(outcome.Pending, finding)
		}
	}
	return outcome, nil
}

// condition is an outcome that a wait can be for.
type condition struct {
	// find returns a finding, which has a value if the condition is met.
	find  func(*db.Tx) (wire.Finding, error)
	wants func(*watch.Change) bool
}

func conditionsOf(me *team.Actor, args wire.SafeWaitArgs) []condition {
	var all []condition
	for _, key := range args.Keys {
		all = append(all, keyCondition(me.Team.ID, key))
	}
	for _, id := range args.Tasks {
		all = append(all, taskCondition(me.Team.ID, id))
	}
	for _, name := range args.Members {
		all = append(all, memberCondition(me.Team.ID, name))
	}
	if args.Messages {
		all = append(all, messageCondition(me.ID))
	}
	return all
}

func keyCondition(teamID int64, key string) condition {
	prefix, wild := strings.CutSuffix(key, "*")
	find := func(tx *db.Tx) (wire.Finding, error) {
		finding := wire.Finding{Type: watch.Key, Name: key}
		if err := blackboard.CheckKey(key); err != nil {
			return finding, fault.In("keys", err)
		}
		first := blackboard.List(tx, teamID, prefix, "", 1)
		if len(first) > 0 && (wild || first[0].Key == key) {
			finding.Key = first[0].Key
			finding.Value = &first[0].Preview
		}
		return finding, nil
	}
	wants := func(change *watch.Change) bool {
		return change.Type == "key.written" && (change.Name == key || wild && strings.HasPrefix(change.Name, prefix))
	}
	return condition{find, wants}
}

func taskCondition(teamID int64, id wire.TaskID) condition {
	find := func(tx *db.Tx) (wire.Finding, error) {
		finding := wire.Finding{Type: watch.Task, Name: id.String()}
		status, note, err := task.Outcome(tx, teamID, id)
		if !status.IsOpen() {
			finding.Value = new(string(status))
			finding.Note = note
		}
		return finding, err
	}
	wants := func(change *watch.Change) bool {
		return change.Topic() == watch.Task && change.Number == int64(id) && !wire.TaskStatus(change.Detail).IsOpen()
	}
	return condition{find, wants}
}

func memberCondition(teamID int64, name string) condition {
	var id int64 // set once, by the first look: after that the hub reads it
	find := func(tx *db.Tx) (wire.Finding, error) {
		m, err := team.FindMember(tx, teamID, name)
		if err != nil {
			return wire.Finding{}, err
		}
		if m.Role == wire.RoleUser {
			return wire.Finding{}, fault.Invalid("The user never settles. To wait for the user, pass messages: true or call ask.")
		}
		if id == 0 {
			id = m.ID
		}
		finding := wire.Finding{Type: watch.Member, Name: m.Name}
		if m.Settled() != "" {
			finding.Value = new(string(m.Settled()))
			finding.Note = m.Note
		}
		return finding, nil
	}
	wants := func(change *watch.Change) bool { return change.Topic() == watch.Member && change.MemberID == id }
	return condition{find, wants}
}

func messageCondition(member int64) condition {
	find := func(tx *db.Tx) (wire.Finding, error) {
		for m := range team.Undelivered(tx, member, 0, wire.MaxLimit) {
			if !m.IsDoneNotice() {
				return wire.Finding{Type: watch.Message, Name: m.ID.String(), Value: new(prose.Head(m.Body, 200))}, nil
			}
		}
		return wire.Finding{Type: watch.Message, Name: "messages"}, nil
	}
	return condition{find, isMessageFor(member)}
}
