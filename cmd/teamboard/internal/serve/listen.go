package serve

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/teamboard/teamboard/internal/endpoint"
)

// listener is the open port.
type listener struct {
	net.Listener
	scheme  string
	address *net.TCPAddr
}

func listen(cfg Config) (*listener, error) {
	secure, err := loadTLS(cfg.TLSCert, cfg.TLSKey)
	if err != nil {
		return nil, err
	}
	port, err := net.Listen("tcp", cfg.Listen)
	if errors.Is(err, endpoint.ErrInUse) {
		return nil, fmt.Errorf("%s is already in use. Stop what listens there, which may be another teamboard, "+
			"or choose another port with --listen", cfg.Listen)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q. Give --listen as HOST:PORT, such as 127.0.0.1:7700: %w",
			cfg.Listen, err)
	}
	l := &listener{Listener: trimWhenQuiet(port.(*net.TCPListener)), scheme: "http", address: port.Addr().(*net.TCPAddr)}
	if secure != nil {
		l.Listener = tls.NewListener(l.Listener, secure)
		l.scheme = "https"
	} else if !l.address.IP.IsLoopback() {
		slog.Warn("listening beyond loopback without TLS, so the network can read tokens: "+
			"pass --tls-cert and --tls-key, unless a proxy in front encrypts", "address", l.address.String())
	}
	return l, nil
}

func (l *listener) url() string { return l.scheme + "://" + l.address.String() }

// localURL is how a program on this machine reaches the listener.
func (l *listener) localURL() string {
	if l.address.IP.IsUnspecified() {
		return fmt.Sprintf("%s://127.0.0.1:%d", l.scheme, l.address.Port)
	}
	return l.url()
}
