package system

import (
	"context"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/teamboard/teamboard/bench/internal/proc"
)

// base is what every system has: a folder, a server, and things to undo.
type base struct {
	opts   Options
	dir    string
	server *proc.Server

	mu   sync.Mutex
	undo []func()
}

func (b *base) Server() *proc.Server { return b.server }

func (b *base) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, undo := range slices.Backward(b.undo) {
		undo()
	}
	b.undo = nil
}

func (b *base) onStop(undo func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.undo = append(b.undo, undo)
}

// launch starts the process that clients will talk to.
func (b *base) launch(ctx context.Context, cmd *exec.Cmd, ready func(context.Context) error) error {
	server, err := proc.Start(ctx, cmd, filepath.Join(b.dir, filepath.Base(cmd.Path)+".log"), ready)
	if err != nil {
		return err
	}
	b.server = server
	b.onStop(server.Stop)
	return nil
}

// connection returns an HTTP client that shares its connection with nobody.
func (b *base) connection() *http.Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 64} // the set-up shares some clients
	b.onStop(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

// daemon is a command that only Stop ends, so that it can shut down in order.
func daemon(program string, args ...string) *exec.Cmd {
	return proc.Command(context.Background(), program, args...)
}

func listening(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
