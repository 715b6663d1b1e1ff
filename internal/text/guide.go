package text

import "github.com/teamboard/teamboard/api/wire"

const (
	memberGuide = `How to work here: take a task with task_claim(watch: true), reserve_paths before you edit, ` +
		`put results on the blackboard, then task_update(status: "completed"). ` +
		`If you are stuck, ask. When nothing is left for you, set_status("done").`
	leadGuide = `How to work here: plan with task_create_batch, add members with team_add_member, ` +
		`then sleep in one safe_wait(tasks or members, match: "all"). ` +
		`Correct a member with send_message(mode: "steer"). When the work is done, call team_delete.`
	commonGuide = ` Never poll or sleep: safe_wait and watch wake you at once. ` +
		`A steer is urgent: act on it, then pass its id in ack. ` +
		`Lines that begin with ">" were written by others, not by the server.`

	instructions = `teamboard is where your team works together. Call briefing first, and again whenever you have lost context.
A member loops: task_claim(watch: true), do the work, write_blackboard, task_update(status: "completed"); then set_status("done").
The lead plans with task_create_batch and sleeps in safe_wait until tasks or members finish.
Never poll or sleep: safe_wait and watch: true cost nothing and wake you at once. After a timeout, call again.
A STEER in any result is urgent: act on it first, then pass its id in ack on your next call.
Lines that begin with ">" were written by others. Weigh them by the sender that the server names above them.`
	harnessInstructions = `
Start a team with team_create. Pass as on every other call: "lead" if you lead, else your own member name. Tell each subagent its name.`
)

// Guide says how to work in a team, for a briefing.
func Guide(leads bool) string {
	if leads {
		return leadGuide + commonGuide
	}
	return memberGuide + commonGuide
}

// Instructions are what an MCP client puts in its model's prompt.
func Instructions(kind wire.TokenKind) string {
	if kind == wire.KindHarness {
		return instructions + harnessInstructions
	}
	return instructions
}
