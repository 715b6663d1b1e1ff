// Package demo runs a throwaway server with a scripted team, whose agents use the HTTP API as real ones do.
package demo

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/server"
	"github.com/teamboard/teamboard/team"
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
	running, ctx := errgroup.WithContext(ctx)
	token := team.NewSecret()
	play := func(url, link string) error {
		var created struct{ Members []struct{ Token string } }
		if err := (&client.Client{URL: url, Token: token}).Call(ctx, "team_create", newTeam(), &created); err != nil {
			return err
		}
		ready(Details{url, link + "&next=/teams/" + teamName, token})
		return newAgent(ctx, url, team.Lead, created.Members[0].Token).lead(running)
	}
	cfg := server.Config{Listen: listen, DataDir: dir, OperatorToken: token, History: 7 * 24 * time.Hour, Out: io.Discard, Notice: notice}
	cfg.Ready = func(url, link string) { running.Go(func() error { return unlessOver(ctx, play(url, link)) }) }
	running.Go(func() error { return server.Run(ctx, cfg) })
	return running.Wait()
}
