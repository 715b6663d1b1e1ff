package text

import (
	"fmt"
	"math"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/safewait"
)

// InputRow shows a key that comes with a task.
var InputRow = paging.Row[wire.Input]{
	JSONSize: func(in wire.Input) int { return 50 + len(in.Key) + len(in.Value) },
	Text: func(in wire.Input) string {
		quoted, _ := prose.Quote(in.Value, math.MaxInt)
		return fmt.Sprintf("Input %s, version %d:\n%s", prose.Name(in.Key), in.Version, quoted)
	},
}

// BlockerRow shows what an earlier task has left for this one.
var BlockerRow = paging.Row[wire.Blocker]{
	JSONSize: func(b wire.Blocker) int { return 80 + len(b.Subject) + len(b.Note) },
	Text: func(b wire.Blocker) string {
		return titled(fmt.Sprintf("Note from %s %q (%s)", b.ID, prose.Shorten(b.Subject, 60), b.Status), b.Note)
	},
}

// claimed adds a task that is now the caller's, with all that came with it.
func (p *Page) claimed(t wire.Task, h wire.Handover) {
	p.rest = fmt.Sprintf("task_get(task_id: %q) has all of it", t.ID)
	// The inputs follow with their values, so the task need not name them.
	t.Inputs = nil
	t.ContextKeys = nil
	p.add(WholeTask(t))
	p.add(rows(h.Blockers, BlockerRow))
	p.add(rows(h.Inputs, InputRow))
	if len(h.UnreadBlockers) > 0 {
		p.end("Notes too long to show here, which task_get has: %s.", prose.List(h.UnreadBlockers, 8))
	}
	if len(h.UnreadInputs) > 0 {
		p.end("Inputs too large to show here; read them with read_blackboard: %s.", someKeys(h.UnreadInputs))
	}
	if len(h.AbsentInputs) > 0 {
		p.end("Inputs that do not exist yet: %s.", someKeys(h.AbsentInputs))
	}
}

func someKeys(keys []string) string { return prose.Shorten(prose.List(prose.Names(keys), 8), 200) }

// howToComplete teaches the short loop: one call ends a task and brings the next.
func (p *Page) howToComplete(t wire.Task, h wire.Handover) {
	if h.FromRunner {
		p.end(`When it is done, call task_update(task_id: %q, status: "completed", technical_note) and end your turn. `+
			`Your changes are then committed, checked and merged for you.`, t.ID)
		return
	}
	p.end(`It is yours. When it is done, call task_update(task_id: %q, status: "completed", technical_note, `+
		`claim_next: true, watch: true).`, t.ID)
}

// noTask says what to do when no task was claimed.
func (p *Page) noTask(h wire.Handover, watched bool) {
	noneCanCome := h.MoreToCome != nil && !*h.MoreToCome
	switch {
	case p.reason == safewait.ReasonClosed:
		p.end("No task was claimed.")
	case h.FromRunner:
		p.end("In this team the runner hands out the tasks. End your turn, and you will be given the next.")
	case h.Unfinished != 0:
		p.saysWhatNext = true
		p.end("No other task was claimed. You still have %s in progress; task_get shows it.", h.Unfinished)
	case p.reason == safewait.ReasonSteer || p.reason == safewait.ReasonShutdown:
		p.end("No task was claimed. If you are to go on, task_claim(watch: true) waits for one.")
	case noneCanCome && p.forLead:
		p.saysWhatNext = true
		p.end("No task is left for you. Once all are finished, call team_finish.")
	case noneCanCome:
		p.saysWhatNext = true
		p.end(`No task is left for you. Call set_status(status: "done") and end your turn.`)
	case watched:
		p.end("No task was claimed.")
	default:
		p.end("No task is ready yet. task_claim(watch: true) sleeps until one is.")
	}
}

// TaskClaimed writes the result of task_claim.
func TaskClaimed(p *Page, args wire.TaskClaimArgs, r *wire.TaskClaimed) {
	if r.Task == nil {
		p.noTask(r.Handover, args.Watch)
		return
	}
	p.claimed(*r.Task, r.Handover)
	p.howToComplete(*r.Task, r.Handover)
}

// Assignment writes a task that a runner has claimed for its member.
func Assignment(r wire.TaskClaimed) string {
	p := &Page{limit: wire.MaxResultText}
	TaskClaimed(p, wire.TaskClaimArgs{}, &r)
	text, _ := p.finish()
	return text
}

// TaskUpdated writes the result of task_update.
func TaskUpdated(p *Page, args wire.TaskUpdateArgs, r *wire.TaskUpdated) {
	if r.Next == nil || r.Next.ID != r.Task.ID {
		p.add(TaskRow.Text(r.Task))
	}
	if args.Status == wire.TaskCompleted && r.Task.Status == wire.TaskInReview {
		p.submitted(r.Task)
	}
	mayHaveWaited := args.ClaimNext && args.Watch
	if mayHaveWaited && r.Task.Status == wire.TaskCompleted && r.Task.Round > 0 {
		p.line("It was accepted.")
	}
	p.unblocked(r.Unblocked)
	switch {
	case r.Next != nil:
		p.line("%s", nextHeading(*r.Next))
		p.claimed(*r.Next, r.Handover)
		p.howToComplete(*r.Next, r.Handover)
	case args.ClaimNext:
		p.again = "task_claim(watch: true, timeout: %v)"
		p.noTask(r.Handover, args.Watch)
	}
}

func nextHeading(t wire.Task) string {
	if t.Round > 0 {
		return "Your next task is back from review:"
	}
	return "Your next task:"
}

func (p *Page) submitted(t wire.Task) {
	if t.Stage == wire.StageReview {
		p.line("It is not completed until %s has reviewed it. You will be told if it comes back.", prose.Name(t.Review))
		return
	}
	p.line("It is not completed until it has been checked and merged, which begins when its owner's turn ends.")
}

func (p *Page) unblocked(ids []wire.TaskID) {
	if len(ids) > 0 {
		p.line("That unblocked %s.", prose.List(ids, 10))
	}
}

// TaskReviewed writes the result of task_review.
func TaskReviewed(p *Page, args wire.TaskReviewArgs, r *wire.TaskReviewed) {
	switch {
	case args.Verdict == wire.VerdictReject && r.Task.Owner == "":
		p.line("Rejected %s. Its owner has gone, so it is pending for anyone to claim.", r.Task.ID)
	case args.Verdict == wire.VerdictReject:
		p.line("Rejected %s. It is back with %s.", r.Task.ID, prose.Name(r.Task.Owner))
	case r.Task.Status == wire.TaskCompleted:
		p.line("Accepted %s. It is completed.", r.Task.ID)
	default:
		p.line("Accepted %s. It is completed once it has been merged.", r.Task.ID)
	}
	p.unblocked(r.Unblocked)
}

// TeamFinished writes the result of team_finish.
func TeamFinished(p *Page, _ wire.TeamFinishArgs, r *wire.TeamFinished) {
	p.line("The team %s has finished, and the user has your summary. End your turn.", prose.Name(r.Team))
}
