package testbed

import (
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy relays TCP from a loopback port to one of the test's own servers, and breaks connections on demand.
type Proxy struct {
	// URL is the target's, with the proxy's address in it.
	URL string

	mu       sync.Mutex
	links    map[*link]bool
	mutesNew bool
}

// link is one relayed connection.
type link struct {
	client, server net.Conn
	muted          atomic.Bool
}

// NewProxy relays to the host of an http:// or postgres:// URL until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	address, err := url.Parse(target)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	host := address.Host
	address.Host = listener.Addr().String()
	p := &Proxy{URL: address.String(), links: map[*link]bool{}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, host)
		}
	}()
	t.Cleanup(func() {
		listener.Close()
		p.Cut()
	})
	return p
}

func (p *Proxy) relay(client net.Conn, host string) {
	defer client.Close()
	server, err := net.Dial("tcp", host)
	if err != nil {
		return
	}
	l := &link{client: client, server: server}
	p.mu.Lock()
	p.links[l] = true
	l.muted.Store(p.mutesNew)
	p.mu.Unlock()
	go func() {
		_, _ = io.Copy(server, client) // However it ends, the link does.
		server.Close()
	}()
	_, _ = io.Copy(l, server)
	p.mu.Lock()
	delete(p.links, l)
	p.mu.Unlock()
}

// Write passes on what the server says.
func (l *link) Write(answer []byte) (int, error) {
	if l.muted.Load() {
		return len(answer), nil
	}
	return l.client.Write(answer)
}

// Mute makes the open connections lose all that the server says from now on. It still hears its clients.
func (p *Proxy) Mute() {
	p.each(func(l *link) { l.muted.Store(true) })
}

// MuteUntilCut is Mute for new connections too.
func (p *Proxy) MuteUntilCut() {
	p.muteNew(true)
	p.Mute()
}

func (p *Proxy) muteNew(mutes bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mutesNew = mutes
}

// Cut closes the open connections. New ones work.
func (p *Proxy) Cut() {
	p.muteNew(false)
	p.each(func(l *link) {
		l.client.Close()
		l.server.Close()
	})
}

func (p *Proxy) each(do func(*link)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		do(l)
	}
}
