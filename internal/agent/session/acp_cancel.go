package session

import (
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
)

// Some programs lose part of their conversation to a cancel that comes at the wrong moment. No tool runs at
// such a moment, so an interrupt waits a little for a better one. What is lost all the same is given again.

const (
	// cancelPatience is how long an interrupt waits for a better moment. It is well below interruptLimit.
	cancelPatience = 8 * time.Second
	// freshFor is how long a program may take to put a prompt into its conversation.
	freshFor = 3 * time.Second
	// maxSteps is how many of a forgotten turn's tools the model is reminded of.
	maxSteps = 40
)

// acpPrompt is the state of one session/prompt request.
type acpPrompt struct {
	body  string
	began time.Time
	heard bool
	steps []string // its last tools

	interruptedAt   time.Time
	cancelled       bool
	cancelledInTool bool
	restarting      bool // it is cancelled only to give the model a refusal's reason
}

func (p *acpPrompt) noteStep(tool Tool) {
	p.steps = append(p.steps, "- "+brief(tool.line()))
	p.steps = p.steps[max(0, len(p.steps)-maxSteps):]
}

// noteAnswer records that the model has begun to answer.
func (d *acpDriver) noteAnswer() {
	first := !d.prompt.heard
	d.prompt.heard = true
	d.answered = true
	d.modelAnswers()
	if first && d.interrupting() {
		d.interrupt()
	}
}

func (d *acpDriver) interrupt() {
	if d.prompt.interruptedAt.IsZero() {
		d.prompt.interruptedAt = time.Now()
	}
	if d.prompt.cancelled || !d.cancelWouldLose() {
		d.cancel()
	}
}

// cancelWouldLose reports whether it is worth waiting for a better moment.
func (d *acpDriver) cancelWouldLose() bool {
	p := d.prompt
	switch {
	case d.habits.forgetsCancelledTurn:
		return len(p.steps) > 0 && len(d.calls) == 0 && !d.refused && time.Since(p.interruptedAt) < cancelPatience
	case d.habits.dropsFreshPrompt:
		return !p.heard && time.Since(p.began) < freshFor
	}
	return false
}

func (d *acpDriver) cancel() {
	if !d.prompt.cancelled {
		d.prompt.cancelled = true
		d.prompt.cancelledInTool = len(d.calls) > 0
	}
	d.notifyRPC(acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: acp.SessionId(d.id)})
}

// recoverCancelled queues again, for the next prompt, whatever the cancel has taken out of the conversation.
func (d *acpDriver) recoverCancelled() {
	p := d.prompt
	forgotten := d.habits.forgetsCancelledTurn && !p.cancelledInTool
	// A program that is still starting can take longer than freshFor to reach its model.
	maybeDropped := d.habits.dropsFreshPrompt && !d.answered
	switch {
	case forgotten && p.heard && len(p.steps) > 0:
		reminder := "You had begun on this when you were interrupted. These tools have run already:"
		d.keepFirst(Text{Body: p.body + "\n\n" + reminder + "\n" + strings.Join(p.steps, "\n")})
	case forgotten && p.heard:
		d.keepFirst(Text{Body: p.body})
	case forgotten, maybeDropped:
		d.moveTexts(placed, waiting)
	}
}
