// Package server wires the parts into a running server.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/clock"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/doze"
	"github.com/teamboard/teamboard/internal/drop"
	"github.com/teamboard/teamboard/internal/history"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
	"github.com/teamboard/teamboard/web"
)

const (
	// DatabaseFile is the SQLite database's name in the data folder.
	DatabaseFile = "teamboard.db"
	dropFolder   = "drop"

	// Stopping takes under 5 s in all.
	drainPatience = 2500 * time.Millisecond
	closePatience = 2 * time.Second
)

// Config is how to run a server.
type Config struct {
	Listen        string
	DataDir       string
	DB            string // a PostgreSQL URL, or "" for SQLite
	DBDirect      string
	History       time.Duration // how long it is kept, or 0 for the default
	OperatorToken string        // or "" for the data folder's
	TLSCert       string
	TLSKey        string
	RateLimit     float64 // writes a second for each member, or 0
	// Out gets the line that says where the server listens.
	Out io.Writer
	// Ready, if set, gets the server's URL, and a link that signs the operator in to the dashboard once.
	Ready func(url, link string)
	// Notice is shown on every page of the dashboard.
	Notice string
}

// Run serves until ctx ends.
func Run(ctx context.Context, cfg Config) error {
	if cfg.DB != "" && cfg.OperatorToken == "" {
		return errors.New("servers on one PostgreSQL database share the operator's token, so set TEAMBOARD_OPERATOR_TOKEN to the same long secret for each (make one with `openssl rand -hex 24`)")
	}
	if cfg.DB == "" && cfg.DBDirect != "" {
		return errors.New("--db-direct goes with --db, which leads to the pooler. With no pooler, give the URL as --db")
	}
	tuneCollector()
	listener, err := listen(cfg)
	if err != nil {
		return err
	}
	defer listener.Close()
	unlock, err := LockDataDir(cfg.DataDir)
	if err != nil {
		return err
	}
	defer unlock()
	store, err := openStore(ctx, cfg)
	if err != nil {
		return err
	}
	hub, presence := watch.NewHub(store), team.NewPresence(store)
	parts := api.Config{Store: store, Hub: hub, Presence: presence, Clock: clock.New(store, presence),
		Pruner: history.NewPruner(store, cfg.History), Sleepers: doze.NewRoom(dozeCrowd), OperatorToken: cfg.OperatorToken, RateLimit: cfg.RateLimit}
	defer closeStore(parts)
	if parts.OperatorToken == "" {
		if parts.OperatorToken, err = operatorToken(cfg.DataDir); err != nil {
			return err
		}
	}
	if err := follow(ctx, parts); err != nil {
		return err
	}
	parts.Pruner.Start()
	stopDrop, err := drop.Watch(filepath.Join(cfg.DataDir, dropFolder), store, presence)
	if err != nil {
		return err
	}
	defer stopDrop()
	service := api.New(parts)
	router := chi.NewRouter()
	service.Routes(router)
	dashboard := web.New(ctx, service, parts, cfg.Notice)
	dashboard.Routes(router)

	fmt.Fprintf(cfg.Out, "listening on %s\n", listener.url())
	if cfg.Ready != nil {
		link, err := dashboard.NewLink(team.Token{Kind: wire.KindOperator})
		if err != nil {
			return err
		}
		url := listener.localURL()
		cfg.Ready(url, url+link)
	}
	return serve(ctx, listener, router, service, parts.Sleepers)
}

func openStore(ctx context.Context, cfg Config) (*db.DB, error) {
	if cfg.DB == "" {
		fallBack(cfg.DataDir)
		return db.OpenSQLite(ctx, filepath.Join(cfg.DataDir, DatabaseFile))
	}
	store, err := db.OpenPostgres(ctx, cfg.DB, cfg.DBDirect)
	if err == nil {
		MarkSuperseded(cfg.DataDir)
	}
	return store, err
}

// closeStore does not wait long for a database that is locked or out of reach: all that was acknowledged is safe.
func closeStore(parts api.Config) {
	closed := make(chan error, 1)
	go func() {
		parts.Clock.Stop()
		parts.Pruner.Stop()
		closed <- parts.Store.Close()
	}()
	select {
	case err := <-closed:
		if err != nil {
			slog.Warn("could not close the database", "error", err)
		}
	case <-time.After(closePatience):
		slog.Warn("gave up waiting for the database to close")
	}
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler, service *api.Service, sleepers *doze.Room) error {
	server := &http.Server{
		Handler:           trimWhenQuiet(handler),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       15 * time.Second, // net/http lifts it once the body is in
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(httpLog{}, "", 0),
	}
	failed := make(chan error, 2)
	go func() { failed <- server.Serve(listener) }()
	go func() { failed <- server.Serve(sleepers) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	service.Stop()
	drain, cancel := context.WithTimeout(context.Background(), drainPatience)
	defer cancel()
	defer sleepers.Wait(drain)
	if server.Shutdown(drain) != nil {
		return server.Close()
	}
	return nil
}
