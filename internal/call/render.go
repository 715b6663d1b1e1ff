package call

import (
	"iter"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

func (c *call) frame() text.Frame {
	o := &c.outcome
	return text.Frame{
		Tool:     c.tool.Name,
		ForLead:  c.actor != nil && c.actor.Leads(),
		Steers:   o.steers,
		Changed:  o.changed,
		Warnings: c.warnings,
		Reason:   o.reason,
	}
}

// render writes the text, if one was asked for. A text may show fewer messages than the tool handed over, or more.
func (c *call) render(tx *db.Tx, step *step) {
	if !c.wantsText() {
		return
	}
	o := &c.outcome
	frame := c.frame()
	if o.reason != "" && o.reason != safewait.ReasonShutdown {
		isSteer := func(steer team.Steer) bool { return !steer.IsNotice() }
		frame.ByNotice = len(o.endedBy) > 0 && !slices.ContainsFunc(o.endedBy, isSteer)
		frame.Timeout = c.waiter.timeout
		frame.Followups = c.followups(tx)
		if _, isStatus := o.result.(*wire.TeamStatus); !isStatus {
			frame.Team = c.sumUpTeam(tx)
		}
	}
	rendered := text.Render(frame, func(p *text.Page) { step.write(p, o.result) }, unread{c, tx})
	o.text = rendered.Text
	o.shown = rendered.Shown
}

// followups yields the caller's undelivered followups, oldest first.
func (c *call) followups(tx *db.Tx) iter.Seq[wire.Message] {
	return func(yield func(wire.Message) bool) {
		for m := range team.Undelivered(tx, c.actor.ID, 0, wire.DefaultLimit) {
			if m.Mode != wire.ModeFollowup {
				continue
			}
			offered := c.offer(m.Message)
			if !yield(offered) {
				return
			}
		}
	}
}

func (c *call) sumUpTeam(tx *db.Tx) *text.Summary {
	t := c.actor.Team
	summary := &text.Summary{State: t.State(), Finished: t.FinishedAt != 0, Tasks: task.Counts(tx, t.ID)}
	others := team.FirstOthers(tx, c.actor, text.SummedUpMembers+1)
	summary.More = len(others) > text.SummedUpMembers
	attendance := c.Attendance(tx)
	for _, m := range others[:min(len(others), text.SummedUpMembers)] {
		described := attendance.Describe(m)
		if summary.Tasks[wire.TaskInProgress] > 0 {
			described.Task = task.InProgress(tx, t.ID, m.ID)
		}
		summary.Members = append(summary.Members, described)
	}
	return summary
}

// unread tells a text of the caller's undelivered followups.
type unread struct {
	call *call
	tx   *db.Tx
}

func (u unread) UnreadAfter(shown []wire.MessageID) int { return u.call.unreadAfter(shown) }

func (u unread) SendersAfter(shown []wire.MessageID) []string {
	return team.UnreadSenders(u.tx, u.call.actor.ID, shown)
}
