package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/agent/retry"
	"github.com/teamboard/teamboard/internal/agent/runner/guard"
	"github.com/teamboard/teamboard/internal/agent/session"
)

const (
	// A program gets silent_after to answer at its start, but within these bounds.
	shortestOpening = 10 * time.Second
	longestOpening  = 2 * time.Minute

	// exitPatience is how long a program that has closed its output gets to exit by itself.
	exitPatience = time.Second

	// mostCrashes in a row set a member failed. A process that has lasted for steadyAfter begins a new row.
	mostCrashes = 3
	steadyAfter = 10 * time.Minute
)

// program is a live agent's process, with the session that is open on it.
type program struct {
	session.Session
	process *process
	launch  *session.Launch
	pipes   []*os.File // the runner's ends
	stderr  tail
	began   time.Time
	resumed bool
}

// converse runs a live agent, from its first turn until its process ends.
func (r *run) converse(ctx context.Context, work Work) ending {
	stopTrimming := r.output.keepShort()
	defer stopTrimming()
	c := newConversation(r)
	stopReporting := c.reporter.start(ctx)
	defer stopReporting()
	defer c.reporter.setLimited(false) // with no process, nothing is being refused
	defer c.withdrawQuestions(ctx)
	defer c.leaveQueue()

	err := c.open(ctx, work, r.earlierConversation())
	if err != nil && c.program != nil && c.program.resumed && ctx.Err() == nil {
		r.log.Warn("could not resume its conversation, so it starts a new one", "error", err)
		c.closeProgram(err)
		err = c.open(ctx, work, "")
	}
	if err != nil {
		cause := c.closeProgram(err)
		if ctx.Err() != nil {
			return ending{stopped: true, between: true}
		}
		c.reporter.add(session.Failed, cause)
		return ending{err: notStarted(errors.New(cause))}
	}

	err = c.hold(ctx, work)
	if ctx.Err() != nil || retry.IsUseless(err) {
		c.closeProgram(nil)
		return ending{stopped: true, between: !c.inTurn}
	}
	return c.afterLoss(err)
}

// afterLoss says what follows when the conversation cannot go on in this process.
func (c *conversation) afterLoss(err error) ending {
	if time.Since(c.program.began) > steadyAfter {
		c.crashes = 0
	}
	// A conversation that is damaged or too long fails each time that it is resumed. It stays saved until the
	// model has answered in a new one, since the fault may as well be an expired login.
	resumedInVain := c.program.resumed && !c.saved
	if failed, final := errors.AsType[*failure](err); final {
		c.closeProgram(nil)
		c.reporter.add(session.Failed, failed.note)
		if failed.ofTurn && resumedInVain {
			c.unresumable = true
			return ending{err: errors.New("its resumed conversation failed: " + failed.note)}
		}
		return ending{err: err}
	}
	process := c.program.process
	cause := c.closeProgram(err)
	switch {
	case !c.inTurn:
		c.log.Warn("ended between turns; its next one resumes the conversation", "cause", cause)
		return ending{between: true}
	case errors.Is(err, session.ErrEnded) && process.exit.Stopped && c.lease.hasLapsed():
		return ending{stopped: true}
	}
	c.reporter.add(session.Failed, cause)
	if errors.Is(err, errSilent) {
		c.unresumable = resumedInVain
		return ending{err: errors.New(cause)} // silence has its own count
	}
	c.crashes++
	if c.crashes >= mostCrashes {
		return ending{err: &failure{note: fmt.Sprintf("it ended %d times in a row; %s", c.crashes, cause), verdictStands: true}}
	}
	c.unresumable = resumedInVain && c.crashes == mostCrashes-1
	return ending{err: errors.New(cause)}
}

// open starts the program, and a conversation with it. closeProgram must follow, also after an error.
func (c *conversation) open(ctx context.Context, work Work, resume string) error {
	self, err := harness.Program()
	if err != nil {
		return err
	}
	log := maskedLog{c.output, c.agent.client.Token}
	launch, err := session.Prepare(session.Spec{
		Protocol:  c.profile.Protocol,
		Program:   c.profile.Program,
		Command:   c.profile.Command,
		Dir:       c.dir,
		Env:       c.environment(work),
		Teamboard: self,
		Resume:    resume,
		Log:       log,
		Gate:      c.gate,
		Permit:    c.permit,
	})
	if err != nil {
		return err
	}
	p := &program{launch: launch, began: time.Now(), resumed: resume != ""}
	c.program = p

	theirInput, input, err := os.Pipe()
	if err != nil {
		return err
	}
	p.pipes = append(p.pipes, input)
	output, theirOutput, err := os.Pipe()
	if err != nil {
		theirInput.Close()
		return err
	}
	p.pipes = append(p.pipes, output)
	p.process, err = c.spawn(ctx, guard.Spec{
		Command: launch.Command,
		Env:     launch.Env,
		Stdin:   theirInput,
		Stdout:  theirOutput,
		Stderr:  io.MultiWriter(log, &p.stderr),
	})
	theirInput.Close()
	theirOutput.Close()
	if err != nil {
		return err
	}
	// A daemon that the program has started may hold its output open.
	go func() {
		<-p.process.ended
		_ = output.SetReadDeadline(time.Now().Add(exitPatience)) // fails only if it is closed already
	}()

	opening, cancel := context.WithTimeout(ctx, min(max(c.profile.SilentAfter, shortestOpening), longestOpening))
	defer cancel()
	p.Session, err = launch.Open(opening, input, output)
	return err
}

// closeProgram ends the program, and describes err for the team with what the program's end adds to it.
func (c *conversation) closeProgram(err error) (cause string) {
	p := c.program
	c.program = nil
	if err != nil {
		cause = err.Error()
	}
	if p == nil {
		return cause
	}
	secret := c.agent.client.Token
	if p.process != nil {
		if errors.Is(err, session.ErrEnded) {
			select {
			case <-p.process.ended:
			case <-time.After(exitPatience):
			}
		}
		p.process.stop()
		<-p.process.ended
		c.output.mark(describe(p.process.exit))
		if !p.process.exit.Stopped {
			cause = describe(p.process.exit) + "; " + cause
		}
	}
	if p.Session != nil {
		p.Close()
	}
	for _, pipe := range p.pipes {
		pipe.Close()
	}
	p.launch.Close()
	return withLastLines(shorten(masked(cause, secret), tailBytes), p.stderr.lastLines(secret))
}
