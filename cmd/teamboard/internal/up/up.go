// Package up takes a goal to a checked branch: it finds or runs a server, makes the team, runs the runner
// in the user's repository, and shows how the work goes until the lead calls it finished.
package up

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard"
	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/gitwork"
	"github.com/teamboard/teamboard/internal/agent/runner"
	"github.com/teamboard/teamboard/internal/terminal"
)

// Options are what the user has asked for. With no Goal, a team goes on.
type Options struct {
	Goal   string
	Team   string
	Review string
	Budget *float64
	Choices

	// Server is for a server that has to be started. Its Data also has the runner's file, logs and worktrees.
	Server teamboard.Config
	// Token returns the operator's token for a server that is running.
	Token func(url string) (string, error)
}

// ErrPaused is Run's error when the user has ended it before the team finished.
var ErrPaused = errors.New("paused")

// session is one run of the command.
type session struct {
	options Options
	saved   *saved
	goesOn  bool // the team is from an earlier run
	config  runner.Config
	project *gitwork.Project
	screen  *screen
	log     *slog.Logger
	client  *client.Client
	began   time.Time
	// question is the one that the prompt offers to answer.
	question atomic.Pointer[wire.Message]
	// leadWasFailed says that the lead failed in an earlier run, and has yet to start in this one.
	leadWasFailed bool
}

// Run returns nil once the team has finished. The end of ctx pauses the team.
func Run(ctx context.Context, options Options) error {
	s := &session{options: options, screen: newScreen()}
	s.log = slog.New(warnings{screen: s.screen, away: new(atomic.Int64)})
	slog.SetDefault(s.log) // a server of our own logs there
	err := s.plan(ctx)
	if err == nil {
		err = s.withServer(ctx, func() error { return s.runTeam(ctx) })
	}
	if err != nil && ctx.Err() != nil {
		return ErrPaused
	}
	return err
}

func (s *session) runTeam(ctx context.Context) error {
	status, err := s.findTeam(ctx)
	if err != nil {
		return err
	}
	s.began = time.Now()
	switch {
	case status == nil:
		err = s.createTeam(ctx)
	case status.Finished != nil:
		return s.report(ctx)
	default:
		err = s.resumeTeam(ctx, status)
	}
	if err != nil {
		return err
	}
	s.introduce(ctx)

	ending := s.work(ctx)
	s.saved.Worked += time.Since(s.began)
	if err := s.saved.write(); err != nil {
		s.log.Warn("cannot save the time worked", "error", err)
	}
	if errors.Is(ending, ErrPaused) {
		s.screen.print(fmt.Sprintf("\nPaused. To go on: %s\n", s.goOnCommand()))
	}
	if ending != nil {
		return ending
	}
	return s.report(context.WithoutCancel(ctx))
}

// work runs the runner and shows progress. It returns nil when the team has finished, with every agent stopped.
func (s *session) work(ctx context.Context) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	isLive := s.screen.goLive()
	if isLive {
		go func() {
			s.serveConsole(ctx)
			end(ErrPaused)
		}()
	}

	// The runner outlasts ctx, so that the pause reaches the agents before their processes end.
	running, stopRunner := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		err := s.project.Run(running, s.client, s.config, s.log)
		if err == nil {
			err = errClosed
		}
		end(err)
	}()

	ending := newProgress(s).follow(ctx)
	s.screen.goPlain() // from here on, a second Ctrl-C ends the process at once
	if errors.Is(ending, context.Canceled) {
		ending = ErrPaused
	}
	if ending != nil && !errors.Is(ending, errClosed) {
		s.pause()
	}
	stopRunner()
	<-stopped
	return ending
}

var errClosed = errors.New("the team was closed before it finished. What it has merged is still on its branch")

// farewell bounds a last call to a server that may be away.
const farewell = 5 * time.Second

func (s *session) pause() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_, err := s.client.TeamUpdate(ctx, wire.TeamUpdateArgs{Paused: new(true)})
	if err != nil {
		s.log.Warn("cannot pause the team, but its agents stop", "error", err)
	}
}

// goOnCommand is the command that takes this team up again.
func (s *session) goOnCommand() string {
	latest, err := findSaved(s.saved.folder, "")
	if err == nil && latest != nil && latest.Team == s.saved.Team {
		return "teamboard up"
	}
	return "teamboard up --team=" + terminal.ShellWord(s.saved.Team)
}
