package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"syscall"

	"github.com/teamboard/teamboard/internal/flow"
)

// unsentAtOnce is the memory for answers that clients have yet to read.
const unsentAtOnce = 64 << 20

// listener accepts connections that no client can use to pin memory.
type listener struct {
	net.Listener
	sender *flow.Sender
	tls    *tls.Config // or nil
}

func listen(cfg Config) (l *listener, err error) {
	l = &listener{sender: flow.NewSender(unsentAtOnce)}
	if l.tls, err = loadTLS(cfg.TLSCert, cfg.TLSKey); err != nil {
		return nil, err
	}
	l.Listener, err = net.Listen("tcp", cfg.Listen)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is already in use. Stop what listens there, which may be another teamboard, or choose another port with --listen", cfg.Listen)
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %q. Give --listen as HOST:PORT, such as 127.0.0.1:7700: %w", cfg.Listen, err)
	}
	if l.tls == nil && !l.address().IP.IsLoopback() {
		slog.Warn("listening beyond loopback without TLS, so the network can read tokens: pass --tls-cert and --tls-key, unless a proxy in front encrypts", "address", l.Addr().String())
	}
	return l, nil
}

func (l *listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if l.tls == nil {
		return l.sender.Wrap(conn), nil
	}
	// The sender goes outside, where it sees a whole answer and not a record at a time.
	inner := tls.Server(conn, l.tls)
	return secureConn{l.sender.Wrap(inner), inner}, nil
}

func (l *listener) address() *net.TCPAddr { return l.Addr().(*net.TCPAddr) }

func (l *listener) url() string {
	if l.tls != nil {
		return "https://" + l.Addr().String()
	}
	return "http://" + l.Addr().String()
}

// localURL is how a browser on this machine reaches the listener.
func (l *listener) localURL() string {
	if !l.address().IP.IsUnspecified() {
		return l.url()
	}
	scheme, _, _ := strings.Cut(l.url(), ":")
	return fmt.Sprintf("%s://127.0.0.1:%d", scheme, l.address().Port)
}

// httpLog gives net/http's reports one message, so that their repeats are told as such.
type httpLog struct{}

func (httpLog) Write(report []byte) (int, error) {
	slog.Warn("the HTTP server had a problem", "error", strings.TrimSpace(string(report)))
	return len(report), nil
}
