package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/runner/guard"
)

// The prompt starts with the runner's own words, so that a CLI never takes a
// teammate's for one of its commands.
const (
	preface = "You are a member of a team of agents, and nobody is at this terminal: the team sees only what you give to the teamboard tools.\n" +
		"When your work is finished, call set_status with status done. When there is nothing left to do, end your turn: a new message or task starts you again.\n"
	prefaceAgain = "You have run before and remember none of it. read_messages with show all has your earlier messages.\n"
)

// run starts the agent, waits for its end and reports that. It returns an error if the agent crashed.
func (m *member) run(ctx context.Context, l *lease, profile Profile) error {
	if err := m.revokeEarlierTokens(ctx); err != nil {
		return err
	}
	return m.withToken(ctx, func(agent *client.Client) error {
		if err := m.checkWanted(ctx, agent); err != nil {
			return err
		}
		output, err := openLog(m.config.LogDir, m.client.Team, m.name, profile.Command)
		if err != nil {
			return err
		}
		defer output.Close()
		allowed, cancel := within(ctx, l.held)
		defer cancel()
		prompt, err := m.brief(allowed, agent)
		if err != nil {
			return err
		}
		stopRotating := output.keepShort()
		exit := m.execute(allowed, l, agent, guard.Spec{
			Command: profile.Command,
			Dir:     profile.Dir,
			Env:     m.environment(profile, agent),
			Input:   profile.input(prompt),
			Output:  output.File,
		})
		stopRotating()

		lastLines := output.lastLines(agent.Token)
		output.mark(describe(exit))
		tidying, cancel := lingering(ctx)
		defer cancel()
		tidying, cancel = within(tidying, l.held)
		defer cancel()
		if err := m.report(tidying, agent, exit, lastLines); err != nil && !refused(err) {
			m.log.Warn("could not tell the team that it has ended", "error", err)
		}
		if exit.Failure != "" && !exit.Stopped {
			return fmt.Errorf("%s; see %s", exit.Failure, output.Name())
		}
		return nil
	})
}

// checkWanted keeps a member that has finished from being started for mere
// news: that a pause is over, or that it has lost its tasks. The second follows
// a crash, and would start it again to crash again for ever.
func (m *member) checkWanted(ctx context.Context, agent *client.Client) error {
	self, err := peek(ctx, observer(*agent), m.log, client.PeekRequest{Modes: []string{"steer", "question", "followup"}})
	if err != nil || self.Status != "done" && self.Status != "failed" {
		return err
	}
	for _, message := range self.Messages {
		news := message.Mode == "steer" && (message.Source == "system" || message.Source == "user" && message.MessageType == "resume")
		if !news {
			return nil
		}
	}
	return errNotNeeded
}

// brief marks the member busy and returns its prompt, which delivers its new messages.
func (m *member) brief(ctx context.Context, agent *client.Client) (string, error) {
	prompt := preface
	if m.current().Status != "starting" {
		prompt += prefaceAgain
	}
	if err := m.setStatus(ctx, agent, "busy", ""); err != nil {
		return "", err
	}
	var briefing string
	err := persist(ctx, m.log, func(ctx context.Context) (err error) {
		briefing, err = agent.CallText(ctx, "briefing", nil)
		return err
	})
	return prompt + "\n" + briefing, err
}

func (m *member) environment(profile Profile, agent *client.Client) []string {
	return environment(append(os.Environ(), profile.Env...), m.client.Token,
		"PWD="+profile.Dir,
		"TEAMBOARD_URL="+agent.URL,
		"TEAMBOARD_TOKEN="+agent.Token,
		"TEAMBOARD_TEAM="+agent.Team,
		"TEAMBOARD_MEMBER="+m.name,
		"TEAMBOARD_RUNNER=1")
}

// execute runs the process until it exits, ctx ends, or its token stops working.
func (m *member) execute(ctx context.Context, l *lease, agent *client.Client, spec guard.Spec) guard.Exit {
	spec.Deadline, spec.Grace = *l.stopAt.Load(), grace(m.config.Lease)
	process, err := guard.Start(spec)
	if err != nil {
		return guard.Exit{Failure: err.Error()}
	}
	began := time.Now()
	m.log.Info("started", "agent", m.current().Agent, "pid", process.PID, "log", spec.Output.Name())

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(ctx, process.Stop)()
	go func() {
		for l.renewed.wait(ctx) {
			process.Extend(*l.stopAt.Load())
		}
	}()
	// The token, not the name, says whether this is still the member: it may have been removed and added again.
	go func() {
		for m.doubted.wait(ctx) {
			if self, err := peek(ctx, observer(*agent), m.log, client.PeekRequest{}); refused(err) {
				stop(errRemoved)
			} else if err == nil && self.Reason == "closed" {
				stop(ErrTeamClosed)
			}
		}
	}()

	exit := process.Wait()
	log := m.log.With("after", time.Since(began).Round(time.Millisecond))
	if cause := context.Cause(ctx); cause != nil && (exit.Stopped || exit.Failure != "") {
		exit.Stopped = true // a service manager signals the runner and its agents together
		if !errors.Is(cause, context.Canceled) {
			log = log.With("because", cause)
		}
	}
	log.Info(describe(exit))
	return exit
}

func describe(exit guard.Exit) string {
	switch {
	case exit.Stopped:
		return "stopped"
	case exit.Failure != "":
		return "crashed: " + exit.Failure
	}
	return "exited"
}

// report sets the status that the agent's end calls for. Its own verdict on its work stands.
func (m *member) report(ctx context.Context, agent *client.Client, exit guard.Exit, lastLines string) error {
	self, err := peek(ctx, observer(*agent), m.log, client.PeekRequest{})
	switch {
	case err != nil:
		return err
	case self.Status == "done", self.Status == "failed":
		return nil
	case exit.Stopped && self.Status != "blocked":
		return m.setStatus(ctx, agent, "idle", noteStopped)
	case !exit.Stopped && exit.Failure != "":
		if lastLines != "" {
			lastLines = ". Its last lines:\n" + lastLines
		}
		return m.setStatus(ctx, agent, "failed", describe(exit)+lastLines)
	case self.Status == "busy":
		return m.setStatus(ctx, agent, "idle", noteExited)
	}
	return nil
}

func (m *member) setStatus(ctx context.Context, agent *client.Client, status, note string) error {
	return call(ctx, observer(*agent), m.log, "set_status", args{"status": status, "note": note}, nil)
}
