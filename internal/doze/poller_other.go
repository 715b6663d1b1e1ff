//go:build !linux

package doze

import "net"

// poller gives each connection a goroutine here.
type poller struct{}

func (*poller) afterReadable(_ net.Conn, read func()) (stop func() bool) {
	go read()
	return func() bool { return false }
}

func (*poller) close() {}
