// Package demo runs a throwaway server with a scripted team, whose agents use the HTTP API as real ones do.
package demo

import (
	"context"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/cmd/teamboard/internal/serve"
)

const notice = "Demo: these agents are scripted. Steer them with “stop”, “go on”, “faster”, or anything else."

// Details are how to reach a running demo.
type Details struct {
	URL   string
	Link  string // signs in to the team's page
	Token string // the operator's
}

// Run serves until ctx ends, and then deletes the data. It calls ready once the team exists.
func Run(ctx context.Context, listen string, ready func(Details)) error {
	dir, err := os.MkdirTemp("", "teamboard-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cfg := serve.Config{Config: teamboard.Config{Data: dir, Notice: notice}, Listen: listen}
	return serve.Run(ctx, cfg, func(ctx context.Context, server *serve.Running) error {
		return play(ctx, server, ready)
	})
}

// play creates the team, and runs its agents until ctx ends or one of them fails.
func play(ctx context.Context, server *serve.Running, ready func(Details)) error {
	operator := server.Client(server.OperatorToken())
	operator.Team = teamName
	created, err := operator.TeamCreate(ctx, newTeam())
	if err != nil {
		return err
	}
	link, err := server.SignInLink(ctx)
	if err != nil {
		return err
	}
	ready(Details{URL: server.URL, Link: link + "&next=/teams/" + teamName, Token: server.OperatorToken()})

	agents, ctx := errgroup.WithContext(ctx)
	lead := newAgent(ctx, server.URL, wire.NameLead, created.Members[0].Token)
	agents.Go(func() error { return unlessOver(ctx, checkAndMerge(ctx, operator)) })
	agents.Go(func() error { return unlessOver(ctx, lead.lead(agents, operator)) })
	return agents.Wait()
}
