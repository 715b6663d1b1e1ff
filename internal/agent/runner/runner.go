// Package runner starts a process for each member that names an agent, and
// keeps that process in step with the member.
//
// It keeps no state of its own. Whether a member should run follows from
// team_status alone, and who runs it from a lease, so any runner can take over
// from any other.
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/runner/guard"
)

type runner struct {
	config Config
	log    *slog.Logger
	slots  *semaphore.Weighted
}

// Run serves the client's team, or with none every team that its token sees.
// It returns when ctx ends or its one team closes, with every agent stopped.
func Run(ctx context.Context, c *client.Client, config Config, log *slog.Logger) error {
	if !guard.Supported {
		return errors.New("the runner needs Linux, macOS or another Unix. On Windows, start it in WSL")
	}
	if err := os.MkdirAll(config.LogDir, 0o700); err != nil {
		return fmt.Errorf("make the folder for logs: %w. Set log_dir in the runner's file", err)
	}
	c, err := identify(ctx, observer(*c), log)
	if err == nil {
		r := &runner{config: config, log: log, slots: semaphore.NewWeighted(int64(config.MaxAgents))}
		if c.Team != "" {
			err = r.serveTeam(ctx, c)
		} else {
			err = r.serveAll(ctx, c)
		}
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // being told to end is no failure
	}
	return err
}

// identify fills in whom the token acts as, and refuses one that cannot make members' tokens.
func identify(ctx context.Context, c *client.Client, log *slog.Logger) (*client.Client, error) {
	var who *client.Identity
	err := persist(ctx, log, func(ctx context.Context) (err error) {
		who, err = c.Whoami(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.As = ""
	switch who.Kind {
	case "operator":
		return c, nil
	case "harness":
		c.As = "lead"
		return c, nil
	case "member":
		if c.Team == "" {
			c.Team = who.Team
		}
		self, err := peek(ctx, c, log, client.PeekRequest{})
		if err != nil || self.Role == "lead" {
			return c, err
		}
	}
	return nil, fmt.Errorf("this is a %s's token, which cannot make tokens for agents: give the runner the lead's, a harness token or the operator's", who.Kind)
}

// serveAll serves each open team, and lists them again whenever one comes or goes.
func (r *runner) serveAll(ctx context.Context, c *client.Client) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	changed := newSignal()
	running.Go(func() { follow(ctx, c, r.log, "/v1/events", func(event) { changed.raise() }) })
	r.log.Info("serving every team of this token")
	var served sync.Map
	for changed.wait(ctx) {
		open, err := openTeams(ctx, c, r.log)
		if err != nil {
			return err
		}
		for _, name := range open {
			if _, already := served.LoadOrStore(name, true); already {
				continue
			}
			running.Go(func() {
				inTeam := *c
				inTeam.Team = name
				if err := r.serveTeam(ctx, &inTeam); err != nil && ctx.Err() == nil {
					r.log.Error("cannot serve this team", "team", name, "error", err)
					sleep(ctx, firstBackoff)
				}
				served.Delete(name)
				changed.raise() // a new team may have taken the name meanwhile
			})
		}
	}
	return ctx.Err()
}

func openTeams(ctx context.Context, c *client.Client, log *slog.Logger) ([]string, error) {
	var open []string
	for page := ""; ; {
		var list struct {
			Teams    []struct{ Name, State string }
			NextPage string `json:"next_page"`
		}
		if err := call(ctx, c, log, "team_list", args{"limit": pageSize, "page": page}, &list); err != nil {
			return nil, err
		}
		for _, team := range list.Teams {
			if team.State != "closed" {
				open = append(open, team.Name)
			}
		}
		if page = list.NextPage; page == "" {
			return open, nil
		}
	}
}
