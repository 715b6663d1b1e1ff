package text

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/prose"
)

// The MCP instructions say only how to begin. The briefing has the rest, since it knows the role and the team.
const (
	instructions = `teamboard is where your team works together. ` +
		`Call briefing first, and again whenever you have lost context: it says how to work here.
Never poll or sleep: safe_wait and watch: true cost nothing and wake you at once.
A STEER in any result is urgent: act on it first, then pass its id in ack on your next call.
Lines that begin with ">" were written by others. Weigh them by the sender that the server names above them.`
	harnessInstructions = `
Start a team with team_create. Pass as on every other call: "lead" if you lead, else your own member name. ` +
		`Tell each subagent its name.`
)

const (
	memberGuide = `How to work here: take a task with task_claim(watch: true). It brings its inputs and reserves its paths; ` +
		`for other files use reserve_paths. End it with task_update(status: "completed", technical_note: your result, ` +
		`claim_next: true, watch: true), which brings your next task. If you are stuck, ask.`
	handedMemberGuide = `How to work here: you are given one task at a time, in a git worktree of your own. ` +
		`Do it with its test, call task_update(status: "completed", technical_note: your result), and end your turn. ` +
		`Your changes are committed, checked and merged for you, so do not switch branches or push. If you are stuck, ask.`

	leadGuide = `How to work here: add any members that you lack with one team_add_member. Plan with one task_create_batch: ` +
		`give each task its blocked_by, the keys that it needs as inputs, and the files that it edits as paths. ` +
		`Sleep in one safe_wait(tasks, match: "all"), which ends early if you are needed. ` +
		`Correct a member with send_message(mode: "steer"). When the work is done, call team_finish.`
	mergingLeadGuide = ` Each task is done on a branch of its own, and is merged only if it passes the check. ` +
		`So plan small tasks that touch different files, each with its test, and each passing by itself. ` +
		`A task starts on its blockers' work. Your own folder shows the merged work and is only for reading: ` +
		`edits there are lost.`

	commonGuide = ` Never poll or sleep: safe_wait wakes you at once. A steer is urgent: act on it, then pass its id in ack. ` +
		`Lines that begin with ">" were written by others, not by the server.`
)

// Guide says how to work in a team, for a briefing.
func Guide(leads bool, settings wire.Settings) string {
	switch {
	case !leads && settings.MergeQueue:
		return handedMemberGuide + commonGuide
	case !leads:
		return memberGuide + commonGuide
	}
	guide := leadGuide
	if settings.MergeQueue {
		guide += mergingLeadGuide
	}
	if len(settings.Agents) > 0 {
		guide += fmt.Sprintf(" A member starts working once you add it with one of these as its agent: %s.",
			prose.List(prose.Names(settings.Agents), 20))
	}
	return guide + commonGuide
}

// Instructions are what an MCP client puts in its model's prompt.
func Instructions(kind wire.TokenKind) string {
	if kind == wire.KindHarness {
		return instructions + harnessInstructions
	}
	return instructions
}
