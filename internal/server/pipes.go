package server

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// InProcessURL is the address of a server for clients in its own process. No name under .invalid ever resolves, so
// a token cannot reach the network by mistake.
const InProcessURL = "http://teamboard.invalid"

// pipes is a listener whose connections are in memory.
type pipes struct {
	dialled   chan net.Conn
	closed    chan struct{}
	closeOnce sync.Once
}

func newPipes() *pipes { return &pipes{dialled: make(chan net.Conn), closed: make(chan struct{})} }

func (p *pipes) client() *http.Client {
	return &http.Client{Transport: &http.Transport{
		DialContext:         p.dial,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     90 * time.Second,
	}}
}

func (p *pipes) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	clientEnd, serverEnd := net.Pipe()
	select {
	case p.dialled <- serverEnd:
		return clientEnd, nil
	case <-p.closed:
		return nil, http.ErrServerClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.dialled:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error {
	p.closeOnce.Do(func() { close(p.closed) })
	return nil
}

// Addr is no real address.
func (p *pipes) Addr() net.Addr { return &net.TCPAddr{} }
