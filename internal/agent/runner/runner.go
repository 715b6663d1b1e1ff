// Package runner starts a process for each member that names an agent, and
// keeps that process in step with the member.
//
// A text agent is one process for each turn (text.go). A live agent is one process for a whole
// conversation (conversation.go), and the runner can speak to it during a turn (turn.go).
//
// Whether a member should run follows from the server's state alone (need.go), and who runs it from
// a lease, so any runner can take over from any other. All that it stores is the name of each conversation.
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/runner/guard"
	"github.com/teamboard/teamboard/internal/allpages"
	"github.com/teamboard/teamboard/internal/sleep"
)

type runner struct {
	config Config
	log    *slog.Logger
	slots  *slots
}

// Run serves the client's team, or with none every team that its token sees.
// It returns when ctx ends or its one team closes, with every agent stopped.
func Run(ctx context.Context, c *client.Client, config Config, log *slog.Logger) error {
	if !guard.Supported {
		return errors.New("the runner needs Linux, macOS or another Unix. On Windows, start it in WSL")
	}
	err := os.MkdirAll(config.LogDir, 0o700)
	if err != nil {
		return fmt.Errorf("make the folder for logs: %w. Set log_dir in the runner's file", err)
	}
	r := &runner{config: config, log: log, slots: newSlots(config.MaxAgents)}
	stop := background(ctx, r.slots.preventDeadlock)
	defer stop()

	err = r.serve(ctx, newCaller(*c, log).observer())
	if ctx.Err() != nil {
		return nil //nolint:nilerr // being told to end is no failure
	}
	return err
}

func (r *runner) serve(ctx context.Context, owner caller) error {
	err := identify(ctx, owner)
	if err != nil {
		return err
	}
	if owner.client.Team != "" {
		return r.serveTeam(ctx, owner.client)
	}
	return r.serveAll(ctx, owner)
}

// identify fills in whom the token acts as, and refuses one that cannot make members' tokens.
func identify(ctx context.Context, owner caller) error {
	var who *client.Identity
	err := owner.persist(ctx, func(ctx context.Context) (err error) {
		who, err = owner.client.Whoami(ctx)
		return err
	})
	if err != nil {
		return err
	}
	owner.client.As = ""
	switch wire.TokenKind(who.Kind) {
	case wire.KindOperator:
		return nil
	case wire.KindHarness:
		owner.client.As = wire.NameLead
		return nil
	case wire.KindMember:
		if owner.client.Team == "" {
			owner.client.Team = who.Team
		}
		self, err := owner.peek(ctx, client.PeekRequest{})
		if err != nil || wire.Role(self.Role) == wire.RoleLead {
			return err
		}
	}
	const fix = "give the runner the lead's, a harness token or the operator's"
	return fmt.Errorf("this is a %s's token, which cannot make tokens for agents: %s", who.Kind, fix)
}

// serveAll serves each open team, and lists them again whenever one comes or goes.
func (r *runner) serveAll(ctx context.Context, owner caller) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	changed := newSignal()
	running.Go(func() { owner.follow(ctx, "/v1/events", func(string) { changed.raise() }) })
	r.log.Info("serving every team of this token")
	var served sync.Map
	for changed.wait(ctx) {
		open, err := openTeams(ctx, owner)
		if err != nil {
			return err
		}
		for _, name := range open {
			_, already := served.LoadOrStore(name, true)
			if already {
				continue
			}
			running.Go(func() {
				inTeam := *owner.client
				inTeam.Team = name
				err := r.serveTeam(ctx, &inTeam)
				if err != nil && ctx.Err() == nil {
					r.log.Error("cannot serve this team", "team", name, "error", err)
					sleep.For(ctx, firstBackoff)
				}
				served.Delete(name)
				changed.raise() // a new team may have taken the name meanwhile
			})
		}
	}
	return ctx.Err()
}

func openTeams(ctx context.Context, owner caller) ([]string, error) {
	list, err := allpages.Teams(ctx, fetcher(owner, (*client.Client).TeamList))
	if err != nil {
		return nil, err
	}
	var open []string
	for _, team := range list.Teams {
		if team.State != wire.TeamClosed {
			open = append(open, team.Name)
		}
	}
	return open, nil
}
