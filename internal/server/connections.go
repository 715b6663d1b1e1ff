package server

import (
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	mostConnections = 100_000
	// spareDescriptors are kept for the database, the drop folder and webhooks.
	spareDescriptors = 128
)

const answerToOneTooMany = "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n" +
	`{"error":{"code":"unavailable","message":"The server has as many connections as it can hold. Try again."}}` + "\n"

// connections counts the clients' connections, so that they never use up the process's descriptors.
type connections struct {
	open   atomic.Int64
	isFull atomic.Bool
}

// admit returns a connection that counts until it is closed, or nil if there are too many.
func (c *connections) admit(conn net.Conn) net.Conn {
	descriptors := descriptorLimit()
	limit := min(mostConnections, max(descriptors-spareDescriptors, descriptors/2))
	if c.open.Load() >= limit {
		wasFull := c.isFull.Swap(true)
		if !wasFull {
			slog.Warn("refusing connections, since there are too many. To hold more, raise the limit on open files",
				"limit", limit)
		}
		return nil
	}
	c.isFull.Store(false)
	c.open.Add(1)
	return &countedConn{Conn: conn, uncount: sync.OnceFunc(func() { c.open.Add(-1) })}
}

// turnAway says why, as far as that takes no waiting. Over TLS it would take a handshake.
func turnAway(conn net.Conn, isTLS bool) {
	if !isTLS {
		_ = conn.SetWriteDeadline(time.Now().Add(10 * time.Millisecond))
		_, _ = io.WriteString(conn, answerToOneTooMany)
	}
	_ = conn.Close()
}

type countedConn struct {
	net.Conn
	uncount func()
}

func (c *countedConn) Close() error {
	c.uncount()
	return c.Conn.Close()
}

// NetConn lets package doze find the socket.
func (c *countedConn) NetConn() net.Conn { return c.Conn }

// CloseWrite is for net/http, which would not find it in the embedded interface.
func (c *countedConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}
