package server

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/teamboard/teamboard/internal/flow"
)

const handshakePatience = 10 * time.Second

const answerToPlainHTTP = "HTTP/1.0 400 Bad Request\r\nContent-Type: application/json\r\n\r\n" +
	`{"error":{"code":"invalid_argument","message":"This server speaks TLS. Begin its URL with https://."}}` + "\n"

// boundedListener accepts connections that no client can use to pin memory.
type boundedListener struct {
	net.Listener
	sender      *flow.Sender
	connections *connections
}

func (l boundedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		inner, isTLS := conn.(*tls.Conn)
		counted := l.connections.admit(conn)
		if counted == nil {
			turnAway(conn, isTLS)
			continue
		}
		// The sender goes outside TLS, where it sees a whole answer and not a record at a time.
		bounded := l.sender.Wrap(counted)
		if isTLS {
			return secureConn{bounded, inner}, nil
		}
		return bounded, nil
	}
}

// secureConn is a wrapped TLS connection.
type secureConn struct {
	net.Conn
	inner *tls.Conn
}

// NetConn lets package doze find the socket.
func (c secureConn) NetConn() net.Conn { return c.Conn }

// CloseWrite is for net/http, which would not find it in the embedded interface.
func (c secureConn) CloseWrite() error { return c.inner.CloseWrite() }

// ConnectionState shakes hands. net/http does that only for a bare *tls.Conn, and calls this before it reads from
// any other.
func (c secureConn) ConnectionState() tls.ConnectionState {
	_ = c.SetDeadline(time.Now().Add(handshakePatience))
	err := c.inner.Handshake()
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		_, _ = io.WriteString(plain.Conn, answerToPlainHTTP)
	} else if err != nil && !errors.Is(err, io.EOF) {
		slog.Info("a TLS handshake failed", "client", c.RemoteAddr().String(), "error", err)
	}
	_ = c.SetDeadline(time.Time{})
	return c.inner.ConnectionState()
}
