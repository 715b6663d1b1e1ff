package server

import (
	"context"
	"path/filepath"

	"github.com/go-chi/chi/v5"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/internal/activity"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/clock"
	"github.com/teamboard/teamboard/internal/doze"
	"github.com/teamboard/teamboard/internal/drop"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/history"
	"github.com/teamboard/teamboard/internal/notify"
	"github.com/teamboard/teamboard/internal/quota"
	"github.com/teamboard/teamboard/internal/secret"
	"github.com/teamboard/teamboard/internal/tools"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
	"github.com/teamboard/teamboard/web"
)

// dozeCrowd is how many waits may be parked before another gives back its buffers, which costs a little time.
const dozeCrowd = 1200

// parts are what a server is made of.
type parts struct {
	call.Config
	Pruner   *history.Pruner
	Sleepers *doze.Room
	recorder *activity.Recorder
	service  *call.Service
	router   chi.Router
	endPages context.CancelFunc
	stopDrop func()
}

// startParts makes the parts, connects them, and starts those that work by themselves.
func startParts(ctx context.Context, cfg Config) (*parts, error) {
	targets, err := notify.Parse(notify.Config{Addresses: cfg.Notify, Secret: cfg.NotifySecret, BaseURL: cfg.PublicURL})
	if err != nil {
		return nil, err
	}
	token, err := operatorToken(cfg)
	if err != nil {
		return nil, err
	}
	store, err := openStore(ctx, cfg)
	if err != nil {
		return nil, err
	}
	presence := team.NewPresence(store)
	masker := secret.Masker{OperatorToken: token}
	p := &parts{
		Pruner:   history.NewPruner(store, cfg.History),
		Sleepers: doze.NewRoom(dozeCrowd),
		recorder: activity.NewRecorder(store, masker),
		router:   chi.NewRouter(),
		stopDrop: func() {},
	}
	p.Config = call.Config{
		Store:         store,
		Hub:           watch.NewHub(store),
		Presence:      presence,
		Clock:         clock.New(store, presence),
		Quota:         quota.New(store, cfg.TeamQuota),
		Notifier:      notify.New(store, targets, masker),
		Tools:         tools.List(store, p.Pruner, p.recorder),
		ForPrograms:   tools.ForPrograms(p.recorder),
		OperatorToken: token,
		RateLimit:     cfg.RateLimit,
	}
	if err := p.start(ctx, cfg); err != nil {
		_ = p.stopInTime() // the first error is the one to report
		return nil, err
	}

	p.service = call.New(p.Config)
	api.Routes(p.router, p.service, p.Sleepers)
	pages, endPages := context.WithCancel(context.Background())
	p.endPages = endPages
	dashboard := web.New(pages, p.service, p.Config, cfg.Notice)
	dashboard.DataFolder = unusualFolder(cfg)
	dashboard.Routes(p.router)
	return p, nil
}

// unusualFolder returns the data folder if a command would not find the operator's token without being told of it.
func unusualFolder(cfg Config) string {
	folder, err := filepath.Abs(cfg.Data)
	if err != nil || folder == endpoint.DefaultData() || cfg.OperatorToken != "" {
		return ""
	}
	return folder
}

func (p *parts) start(ctx context.Context, cfg Config) error {
	// Following comes first, so that no write goes unheard.
	if err := p.follow(); err != nil {
		return err
	}
	if err := p.Pruner.Start(ctx); err != nil {
		return err
	}
	p.Notifier.Start()
	stopDrop, err := drop.Watch(filepath.Join(cfg.Data, dropFolder), p.Store, p.Presence, p.Quota)
	if err != nil {
		return err
	}
	p.stopDrop = stopDrop
	return nil
}

// endWaits ends every wait and stream, now and from now on.
func (p *parts) endWaits() {
	p.endPages()
	p.service.Stop()
}

// stop stops everything that uses the database, and then closes that.
func (p *parts) stop() error {
	p.stopDrop()
	p.recorder.Stop()
	p.Notifier.Stop()
	p.Clock.Stop()
	p.Pruner.Stop()
	return p.Store.Close()
}
