// Package serve runs a server that has the process to itself: it opens the port, tunes the garbage collector and
// hears when the process has been stopped.
package serve

import (
	"cmp"
	"context"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard"
)

// Config is a server's configuration, and where it listens.
type Config struct {
	teamboard.Config
	Listen  string // HOST:PORT
	TLSCert string // a PEM file, or "" for plain HTTP
	TLSKey  string
}

// Running is a server that answers on its port.
type Running struct {
	*teamboard.Server
	// Address is the URL that it listens on, which may name every interface.
	Address string
	// URL is how a program on this machine reaches it.
	URL string
}

// SignInLink returns a link that signs one browser in as the operator.
func (r *Running) SignInLink(ctx context.Context) (string, error) {
	path, err := r.Client(r.OperatorToken()).SignInPath(ctx)
	return r.URL + path, err
}

// Run serves until ctx ends. It calls ready once the server answers, and stops early if that fails.
// ready may go on for as long as its context lasts.
func Run(ctx context.Context, cfg Config, ready func(context.Context, *Running) error) error {
	tuneCollector()
	// The port comes first, so that a start that cannot have it leaves the data alone.
	listener, err := listen(cfg)
	if err != nil {
		return err
	}
	defer listener.Close()
	cfg.PublicURL = cmp.Or(cfg.PublicURL, listener.localURL())
	server, err := teamboard.Open(ctx, cfg.Config)
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	onResume(ctx, server.Resumed)
	group.Go(func() error { return server.Serve(listener) })
	group.Go(func() error {
		err := ready(ctx, &Running{Server: server, Address: listener.url(), URL: listener.localURL()})
		if ctx.Err() != nil {
			return nil //nolint:nilerr // it failed because the server is stopping
		}
		return err
	})
	<-ctx.Done()
	if err := server.Close(); err != nil {
		slog.Warn("could not close the database", "error", err)
	}
	return group.Wait()
}
