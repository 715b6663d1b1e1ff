package runner

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/agent/runner/guard"
)

// ownVariables starts the names of the variables that say who an agent is.
const ownVariables = "TEAMBOARD_"

// Environment is the runner's variables and the additions, less teamboard's own and any other that holds the token.
func Environment(runnerToken string, additions ...string) []string {
	return slices.DeleteFunc(append(os.Environ(), additions...), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, ownVariables) || strings.Contains(value, runnerToken)
	})
}

// environment adds the variables that say who the agent is.
func (r *run) environment(work Work) []string {
	return append(append(Environment(r.owner.client.Token, r.profile.Env...), work.Env...),
		"PWD="+r.dir,
		"TEAMBOARD_URL="+r.agent.client.URL,
		"TEAMBOARD_TOKEN="+r.agent.client.Token,
		"TEAMBOARD_TEAM="+r.agent.client.Team,
		"TEAMBOARD_MEMBER="+r.name,
		"TEAMBOARD_RUNNER=1")
}

// process is an agent's program, which runs for as long as the lease is renewed.
type process struct {
	stop  func()
	ended chan struct{}
	exit  guard.Exit // set before ended is closed
}

// spawn starts a process. The end of ctx stops it.
func (r *run) spawn(ctx context.Context, spec guard.Spec) (*process, error) {
	spec.Dir = r.dir
	spec.Deadline = *r.lease.stopAt.Load()
	spec.Grace = grace(r.config.Lease)
	guarded, err := guard.Start(spec)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	r.log.Info("started", "agent", r.current().Agent, "pid", guarded.PID, "log", r.output.path())

	p := &process{stop: guarded.Stop, ended: make(chan struct{})}
	stopExtending := background(ctx, func(ctx context.Context) {
		for r.lease.renewed.wait(ctx) {
			guarded.Extend(*r.lease.stopAt.Load())
		}
		guarded.Stop()
	})
	go func() {
		defer close(p.ended)
		p.exit = guarded.Wait()
		stopExtending()
		log := r.log.With("after", time.Since(began).Round(time.Millisecond))
		if cause := context.Cause(ctx); cause != nil && (p.exit.Stopped || p.exit.Failure != "") {
			p.exit.Stopped = true // a service manager signals the runner and its agents together
			if !errors.Is(cause, context.Canceled) {
				log = log.With("because", cause)
			}
		}
		log.Info(describe(p.exit))
	}()
	return p, nil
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

func withLastLines(cause, lastLines string) string {
	if lastLines == "" {
		return cause
	}
	return strings.TrimSuffix(cause, ".") + ". Its last lines:\n" + lastLines
}
