package gitwork

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/runner"
)

// Run is [runner.Run] in this project.
func (p *Project) Run(ctx context.Context, c *client.Client, config runner.Config, log *slog.Logger) error {
	operator := newServer(c, c.Team, log)
	who, err := call(ctx, operator, operator.client.Whoami)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // being told to end is no failure
	}
	if err != nil {
		return err
	}
	if wire.TokenKind(who.Kind) != wire.KindOperator {
		return errors.New("[git] needs the operator's token, since no agent may vouch for a check: pass --operator")
	}

	var sweeping sync.WaitGroup
	defer sweeping.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sweeping.Go(func() { p.sweep(ctx, c, log) })
	config.Workplace = p.open
	err = runner.Run(ctx, c, config, log)
	if errors.Is(err, runner.ErrTeamClosed) { // it was closed already
		return nil
	}
	return err
}

// Warn logs what the user should know of their repository. It takes as long as the check does.
func (p *Project) Warn(ctx context.Context, token string, log *slog.Logger) {
	report := func(warning string, err error) {
		if err != nil && ctx.Err() == nil {
			log.Error(err.Error())
		}
		if warning != "" {
			log.Warn(warning)
		}
	}
	report(p.UncommittedWarning(ctx))
	report(p.Try(ctx, token))
}
