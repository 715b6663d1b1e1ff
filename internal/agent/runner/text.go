package runner

import (
	"context"
	"strings"

	"github.com/teamboard/teamboard/internal/agent/runner/guard"
)

// runText runs a text agent for one turn: the prompt goes to its standard input, and its exit ends the turn.
func (r *run) runText(ctx context.Context, work Work) ending {
	prompt, err := r.textPrompt(ctx, work)
	if err != nil {
		return ending{stopped: ctx.Err() != nil, err: err}
	}
	r.bell.close() // from here on, only the agent's own calls are a sign of its life

	stopTrimming := r.output.keepShort()
	process, err := r.spawn(ctx, guard.Spec{
		Command: r.profile.Command,
		Env:     r.environment(work),
		Stdin:   strings.NewReader(r.profile.input(prompt)),
		Stdout:  r.output.file,
		Stderr:  r.output.file,
	})
	var exit guard.Exit
	if err != nil {
		exit.Failure = err.Error()
	} else {
		<-process.ended
		exit = process.exit
	}
	stopTrimming()

	lastLines := r.output.lastLines(r.agent.client.Token)
	r.output.mark(describe(exit))
	if exit.Failure != "" && !exit.Stopped {
		return ending{err: &failure{note: withLastLines(describe(exit), lastLines), verdictStands: true}}
	}
	return ending{stopped: exit.Stopped}
}

// textPrompt marks the member busy and returns its prompt, which delivers its new messages.
func (r *run) textPrompt(ctx context.Context, work Work) (string, error) {
	err := r.showBusy(ctx)
	if err != nil {
		return "", err
	}
	var briefing string
	err = r.agent.persist(ctx, func(ctx context.Context) (err error) {
		briefing, err = r.agent.client.CallText(ctx, "briefing", nil)
		return err
	})
	r.setbacks = setbacks{}
	return paragraphs(r.opening(work, textGuide), briefing, work.Text) + "\n", err
}
