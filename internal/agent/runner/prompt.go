package runner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/safewait"
)

// What the runner says to an agent in its own name.
const (
	forgotten = "You have run before and remember none of it. read_messages with show all has your earlier messages."
	restarted = "teamboard: your program ended in the middle of your turn and has been started again. " +
		"The outcome of any tool that was running is unknown: check before you retry. Go on with your work."
	goOn     = "teamboard: your turn was cut short. Go on with your work."
	mailHead = "teamboard: this came for you."
)

// preface opens a conversation. It is the runner's own words, so that a program never takes a
// teammate's for one of its commands.
func preface(role wire.Role) string {
	who := "a member"
	if role == wire.RoleLead {
		who = "the lead"
	}
	return "You are " + who + " of a team of agents, and nobody is at this terminal: " +
		"the team sees only what you give to the teamboard tools.\n"
}

func textGuide(role wire.Role) string {
	const rest = "When there is nothing left to do, end your turn: a new message or task starts you again."
	if role == wire.RoleLead {
		return rest
	}
	return "When your work is finished, call set_status with status done. " + rest
}

// liveGuide overrules the briefing's advice to wait in a tool, where each timeout costs a request to the model.
func liveGuide(role wire.Role) string {
	const rest = "Wherever the briefing says to sleep or wait for work, end your turn instead: that costs nothing. "
	if role == wire.RoleLead {
		return rest + "You are prompted when a message comes, a member settles, or nobody is working. " +
			"To reach the user, use ask or send_message."
	}
	return rest + "You are prompted when a message or a task comes. Set your status to done only if you expect no more work."
}

func silenceText(after time.Duration) string {
	return fmt.Sprintf("teamboard: you were interrupted after %v with no output. "+
		"If a command was running, its outcome is unknown: check before you retry, "+
		"and run a long one in the background. Go on with your work.", after)
}

// mailRoom is how many bytes of messages go into one prompt. The rest come with the next.
const mailRoom = 60_000

// mailText returns the first messages that fit in a prompt, each labelled with its sender.
func mailText(messages []client.Message) (text string, shown []client.Message) {
	if len(messages) == 0 {
		return "", nil
	}
	text = mailHead
	for i, message := range messages {
		if i > 0 && len(text)+len(message.Text) > mailRoom {
			return text, messages[:i]
		}
		text = paragraphs(text, safewait.Message{Text: message.Text}.String())
	}
	return text, messages
}

// interruptedText tells a model, as `teamboard run` would, that a steer has stopped its tool.
func interruptedText(stopped runningTool) string {
	interrupted := safewait.InterruptedError{Tool: stopped.line, Elapsed: time.Since(stopped.since)}
	return interrupted.Error()
}

// paragraphs joins the parts that are not empty.
func paragraphs(parts ...string) string {
	trimmed := make([]string, len(parts))
	for i, part := range parts {
		trimmed[i] = strings.TrimRight(part, "\n")
	}
	return strings.Join(slices.DeleteFunc(trimmed, func(part string) bool { return part == "" }), "\n\n")
}
