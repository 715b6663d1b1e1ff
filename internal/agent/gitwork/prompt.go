package gitwork

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/terminal"
)

// guide opens each conversation. It has what the briefing cannot know, since the server knows no git.
func guide(role wire.Role, branch, check string) string {
	var text string
	if check != "" {
		text = "The check is `" + check + "`. Typed exactly so, it needs no permission. "
	}
	if role == wire.RoleLead {
		return text + "Work is merged into " + branch + ". The runner gives each ready task to an idle member, " +
			"and to you only those that you own. While the team works, end your turn instead of waiting: " +
			"that costs nothing, and you are prompted when you are needed and when the tasks run out."
	}
	if check != "" {
		text += "Run it before you complete a task. "
	}
	return text + "Your files are changed to suit each task. Never run git stash, which all worktrees share. " +
		"With no task in progress, edit nothing and end your turn: that costs nothing, and you are prompted with the next."
}

func jobText(found job, place git.Place) string {
	if found.task == nil {
		return found.text
	}
	text := found.text
	if place.Begun {
		text += "\nYour files have earlier work on this task, merged with the team's branch. " +
			"Go on from it, and resolve any conflict markers."
	}
	if place.Strays != "" {
		text += "\nThe edits that you made outside any task are no longer in your files. They are on the branch " +
			place.Strays + "."
	}
	return text
}

func finishText(branch string, counts map[wire.TaskStatus]int) string {
	return fmt.Sprintf("teamboard: no task is open: %d completed, %d failed. Your folder shows %s. "+
		"If that meets the goal, call team_finish with a summary for the user. If not, create tasks for the rest.",
		counts[wire.TaskCompleted], counts[wire.TaskFailed], branch)
}

// The notes below are stored with the task, and sent to its owner.

func conflictNote(refusal *git.Refusal, branch string) string {
	const room = wire.MaxCheckOutput / 2
	return fmt.Sprintf("It conflicts with %s in %s. Your files now have both versions between conflict markers: "+
		"edit them to keep what both need.\n%s",
		branch, endOf(someOf(refusal.Conflicts, 20), room), endOf(refusal.Why, room))
}

func failedNote(check, branch, output string) string {
	return fmt.Sprintf("`%s` fails on your work merged with %s, which your files now have too. Its output ends:\n%s",
		terminal.Clip(check, 300), branch, output)
}
