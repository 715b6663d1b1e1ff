// Package server wires the parts into a running server. Package teamboard is its public face.
package server

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Closing takes under 5 s in all.
const (
	drainPatience = 2500 * time.Millisecond
	closePatience = 2 * time.Second
)

// Config is teamboard.Config, which describes the fields.
type Config struct {
	Data          string
	DB            string
	DBDirect      string
	OperatorToken string
	History       time.Duration
	RateLimit     float64
	TeamQuota     int64
	Notice        string
	Notify        []string
	NotifySecret  string
	PublicURL     string
}

func (cfg Config) check() error {
	switch {
	case cfg.Data == "":
		return errors.New("the server needs a data folder. Name one with --data, or in Go with Config.Data")
	case cfg.DB != "" && cfg.OperatorToken == "":
		return errors.New("servers on one PostgreSQL database share the operator's token, so set " +
			"TEAMBOARD_OPERATOR_TOKEN to the same long secret for each (make one with `openssl rand -hex 24`)")
	case cfg.DB == "" && cfg.DBDirect != "":
		return errors.New("--db-direct goes with --db, which leads to the pooler. With no pooler, give the URL as --db")
	case !(cfg.RateLimit >= 0): // written so that NaN is refused too
		return errors.New("--rate-limit is a number of writes a second, or 0 for no limit")
	case cfg.History < 0:
		return errors.New("the history cannot be negative. Give how long to keep it, or 0 for the default")
	}
	return nil
}

// Server is a running server.
type Server struct {
	*front
	parts  *parts
	unlock func()

	closeOnce sync.Once
	closeErr  error
}

// Open starts a server. ctx bounds only the start.
func Open(ctx context.Context, cfg Config) (*Server, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	unlock, err := LockDataDir(cfg.Data)
	if err != nil {
		return nil, err
	}
	parts, err := startParts(ctx, cfg)
	if err != nil {
		unlock()
		return nil, err
	}
	return &Server{front: newFront(parts.router, parts.Sleepers), parts: parts, unlock: unlock}, nil
}

// OperatorToken returns the operator's token.
func (s *Server) OperatorToken() string { return s.parts.OperatorToken }

// Resumed says that the process has been stopped for a while.
func (s *Server) Resumed() { s.parts.Clock.Resumed() }

// FlushAlerts waits until every alert has been posted.
func (s *Server) FlushAlerts(ctx context.Context) error { return s.parts.Notifier.Flush(ctx) }

// Close stops the server. A second call returns the first one's result.
func (s *Server) Close() error {
	s.closeOnce.Do(func() {
		// Waits end first, or draining would have to sit them out.
		s.parts.endWaits()
		s.drain()
		s.closeErr = s.parts.stopInTime()
		s.unlock()
	})
	return s.closeErr
}

// stopInTime does not wait long for a database that is locked or out of reach: all that was acknowledged is safe.
func (p *parts) stopInTime() error {
	stopped := make(chan error, 1)
	go func() { stopped <- p.stop() }()
	select {
	case err := <-stopped:
		return err
	case <-time.After(closePatience):
		return errors.New("gave up waiting for the database to close")
	}
}
