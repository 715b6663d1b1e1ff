// Package teamboard runs a teamboard server inside a Go program. It is the same server as `teamboard serve`.
//
// A server opens no port, handles no signal and changes no setting of the process, so a program may hold several.
// They log through [log/slog]'s default logger, and share the counters of /metrics.
//
// To call a server that runs elsewhere, use package [client] alone: it needs no C compiler.
package teamboard

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/server"
)

// Config says where a server keeps its data, and how it behaves. Only Data is required.
type Config struct {
	// Data is the data folder. Open makes it if need be, makes it private, and keeps other servers out of it.
	Data string
	// DB is a postgres:// URL. Without it the database is a SQLite file in Data.
	DB string
	// DBDirect is a postgres:// URL that leads past the pooler, if DB leads to one.
	DBDirect string
	// OperatorToken replaces the token that is kept in Data. It is required with DB.
	OperatorToken string
	// History is how long changes, earlier versions and finished messages are kept. Zero means 7 days.
	History time.Duration
	// RateLimit is how many writes a second each member may make. Zero means any number.
	RateLimit float64
	// TeamQuota is how many bytes one team may store, with its history. Zero means 4 GiB, and less means any number.
	TeamQuota int64
	// Notice is a line of text to show on every page of the dashboard.
	Notice string
	// Notify lists the URLs that each alert is posted to, as docs/using/alerts.md describes.
	Notify []string
	// NotifySecret signs those posts as Standard Webhooks specifies. It is "whsec_" and then base64.
	NotifySecret string
	// PublicURL is where the user's browser reaches the dashboard. Without it a posted alert has no link.
	PublicURL string
}

// Server is a running server. Its methods are safe for concurrent use.
type Server struct {
	running *server.Server
}

// Open starts a server, which runs until [Server.Close]. ctx bounds only the start.
func Open(ctx context.Context, cfg Config) (*Server, error) {
	running, err := server.Open(ctx, server.Config(cfg))
	if err != nil {
		return nil, err
	}
	return &Server{running}, nil
}

// OperatorToken returns the token that acts as the human, on every team.
func (s *Server) OperatorToken() string { return s.running.OperatorToken() }

// Client returns a client that calls this server in memory, with a token.
func (s *Server) Client(token string) *client.Client {
	return &client.Client{URL: server.InProcessURL, Token: token, HTTP: s.running.InProcess()}
}

// Handler returns the API, MCP and the dashboard, for an HTTP server of your own. Give it the root path of a host.
// Waits last up to 280 s and streams for ever, so that server must have no WriteTimeout. Close this server before
// you shut yours down, since that is what ends them.
func (s *Server) Handler() http.Handler { return s.running.Handler() }

// Serve answers HTTP/1.1 on a listener, and returns nil once the server is closed. Unlike [Server.Handler] it also
// drops clients that are too slow, and needs less memory for each of many parked waits.
func (s *Server) Serve(listener net.Listener) error { return s.running.Serve(listener) }

// Resumed tells the server that its process has been stopped for a while, as by Ctrl-Z, so that the silence does not
// count against any member. Call it on SIGCONT.
func (s *Server) Resumed() { s.running.Resumed() }

// FlushAlerts returns once every alert so far has been posted to each address of [Config.Notify], or with an error
// when ctx ends first. Close does not wait for that: what is left is posted by the next server on the same data.
func (s *Server) FlushAlerts(ctx context.Context) error { return s.running.FlushAlerts(ctx) }

// Close ends every wait with the reason "shutdown", lets the calls in progress finish, and frees the data folder.
// It takes under 5 s. All that the server has acknowledged is safe even if it returns an error.
func (s *Server) Close() error { return s.running.Close() }
