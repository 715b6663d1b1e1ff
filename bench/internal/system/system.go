// Package system starts each system under test and gives all of them one
// interface, so that they get the same work.
package system

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/bench/internal/proc"
	"github.com/teamboard/teamboard/bench/internal/report"
)

// The systems, as -systems names them.
const (
	Teamboard         = "teamboard"
	TeamboardStream   = "teamboard-stream"
	TeamboardSetup    = "teamboard-setup"
	TeamboardMCP      = "teamboard-mcp"
	TeamboardPostgres = "teamboard-pg"
	Etcd              = "etcd"
	EtcdShared        = "etcd-shared"
	NATS              = "nats"
	Redis             = "redis"
	Postgres          = "postgres"
	Polling           = "polling"
	Floor             = "floor"
	Released          = "released"
)

// Kind is a system that can be started.
type Kind struct {
	report.Column
	start func(context.Context, *base) (System, error)
}

// Kinds lists the systems in the order of the report's columns.
var Kinds = []Kind{
	{report.Column{Name: Teamboard, Title: "teamboard", Role: report.Subject}, startTeamboard},
	{report.Column{Name: TeamboardStream, Title: "teamboard, on a stream", Role: report.Variant}, startTeamboardStream},
	{report.Column{Name: TeamboardSetup, Title: "teamboard, as `setup` connects it", Role: report.Variant}, startTeamboardSetup},
	{report.Column{Name: TeamboardMCP, Title: "teamboard, MCP", Role: report.Variant}, startTeamboardMCP},
	{report.Column{Name: TeamboardPostgres, Title: "teamboard on PostgreSQL", Role: report.Variant}, startTeamboardPostgres},
	{report.Column{Name: Etcd, Title: "etcd", Role: report.Peer}, startEtcd},
	{report.Column{Name: EtcdShared, Title: "etcd on one connection", Role: report.Peer}, startEtcdShared},
	{report.Column{Name: NATS, Title: "NATS KV", Role: report.Peer}, startNATS},
	{report.Column{Name: Redis, Title: "Redis", Role: report.Peer}, startRedis},
	{report.Column{Name: Postgres, Title: "PostgreSQL NOTIFY", Role: report.Peer}, startPostgres},
	{report.Column{Name: Polling, Title: "polling each second", Role: report.Reference}, startPolling},
	{report.Column{Name: Floor, Title: "floor", Role: report.Reference}, startFloor},
	{report.Column{Name: Released, Title: "the first release", Role: report.Variant}, startReleased},
}

// ErrMissing says that a system's program is not installed.
var ErrMissing = errors.New("not installed")

// System is a running server with an empty database.
type System interface {
	// Space makes a team, or the peer's nearest thing to one, for that many agents.
	Space(ctx context.Context, name string, agents int) (Space, error)
	// Server is the process that clients talk to.
	Server() *proc.Server
	// Stop closes every client, ends the processes and deletes their data.
	Stop()
}

// Space is a set of keys that is watched as one. Its agents are numbered from
// 0, the lead. Except on EtcdShared, each has a connection of its own, open from the start.
type Space interface {
	Writer(ctx context.Context, agent int) (Writer, error)
	// Watcher sees whatever is written after it has returned.
	Watcher(ctx context.Context, agent int) (Watcher, error)
	// Parked returns once that many watchers wait in the server.
	Parked(ctx context.Context, watchers int) error
	// Values reads back the value of every key.
	Values(ctx context.Context) ([]string, error)
}

// Writer returns from a write when it is durable.
type Writer interface {
	Put(ctx context.Context, key, value string) error
}

// Getter is a Writer that can also read a key.
type Getter interface {
	Get(ctx context.Context, key string) error
}

// Steerer is a Writer of a system that has steers.
type Steerer interface {
	Steer(ctx context.Context, agent int, value string) error
}

// Steer sends a steer. A peer has none, and gets the cheapest thing that could
// stand for one: a write to a key that the agent watches.
func Steer(ctx context.Context, w Writer, agent int, value string) error {
	if steerer, ok := w.(Steerer); ok {
		return steerer.Steer(ctx, agent, value)
	}
	return w.Put(ctx, fmt.Sprint("inbox", agent), value)
}

// Watcher waits for the next values that are written or steered to it.
type Watcher func(ctx context.Context) ([]string, error)

var values atomic.Int64

// NewValue returns 64 bytes that differ from every earlier value.
func NewValue() string { return fmt.Sprintf(valueFormat, values.Add(1)) }

const (
	valueFormat  = "value%059d"
	valuePattern = `value\d{59}`
)

// Options say how to start a system.
type Options struct {
	Programs *Programs
	Dir      string // the data goes in a new folder under it
	Profile  string // a file for teamboard's CPU profile, or ""
}

// Start starts the system of that name. It fails with ErrMissing if its
// program is not installed.
func Start(ctx context.Context, name string, opts Options) (System, error) {
	dir, err := os.MkdirTemp(opts.Dir, "teamboard-bench-")
	if err != nil {
		return nil, err
	}
	b := &base{opts: opts, dir: dir}
	b.onStop(func() { _ = os.RemoveAll(dir) })
	kind := Kinds[slices.IndexFunc(Kinds, func(k Kind) bool { return k.Name == name })]
	sys, err := kind.start(ctx, b)
	if err != nil {
		b.Stop()
		return nil, err
	}
	return sys, nil
}

// streamed is part of a Space whose watches stay open, and so are always parked.
type streamed struct{}

func (streamed) Parked(context.Context, int) error { return nil }

// awaitParked asks count until it has reached want.
func awaitParked(ctx context.Context, want int, count func() (int, error)) error {
	for {
		parked, err := count()
		if err != nil || parked >= want {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("only %d of %d watchers parked: %w", parked, want, ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
}
