package doze

import (
	"net"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// poller watches many sockets with one goroutine. A goroutine for each would take 4 KiB of stack.
type poller struct {
	mu      sync.Mutex
	epoll   *os.File // nil until it is first needed
	epollFD int
	waiting map[int32]func() // by socket
	closed  bool
}

// afterReadable calls read in a goroutine of its own, at the latest when conn has data or has ended.
// Like that of context.AfterFunc, stop reports whether it has kept read from being called.
func (p *poller) afterReadable(conn net.Conn, read func()) (stop func() bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	socket, added := p.add(conn)
	if !added {
		go read()
		return func() bool { return false }
	}
	p.waiting[socket] = read
	return func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		_, waiting := p.waiting[socket]
		delete(p.waiting, socket)
		if !p.closed {
			_ = unix.EpollCtl(p.epollFD, unix.EPOLL_CTL_DEL, int(socket), nil) // the socket is open, and was added
		}
		return waiting
	}
}

func (p *poller) add(conn net.Conn) (socket int32, added bool) {
	socket, found := socketOf(conn)
	if !found || p.closed {
		return 0, false
	}
	if p.epoll == nil {
		err := p.open()
		if err != nil {
			return 0, false
		}
	}
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT, Fd: socket}
	err := unix.EpollCtl(p.epollFD, unix.EPOLL_CTL_ADD, int(socket), &event)
	return socket, err == nil
}

// socketOf looks under TLS and the server's own wrappers. A connection in memory has no socket.
func socketOf(conn net.Conn) (socket int32, found bool) {
	switch conn := conn.(type) {
	case interface{ NetConn() net.Conn }:
		return socketOf(conn.NetConn())
	case syscall.Conn:
		raw, err := conn.SyscallConn()
		if err == nil {
			err = raw.Control(func(fd uintptr) { socket = int32(fd) })
		}
		return socket, err == nil
	}
	return 0, false
}

func (p *poller) open() error {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return err
	}
	// Go waits for a file that does not block as it does for a socket, and stops when it is closed.
	_ = unix.SetNonblock(fd, true)
	p.epoll = os.NewFile(uintptr(fd), "epoll")
	p.epollFD = fd
	p.waiting = map[int32]func(){}
	raw, _ := p.epoll.SyscallConn() // it fails only for a nil file
	go func() {
		_ = raw.Read(p.dispatch)
		p.close()
	}()
	return nil
}

// dispatch starts the reads of all sockets that are ready, and asks to be called again.
func (p *poller) dispatch(epoll uintptr) (done bool) {
	var events [64]unix.EpollEvent
	for {
		count, _ := unix.EpollWait(int(epoll), events[:], 0) // with no timeout, no signal interrupts it
		if count <= 0 {
			return false
		}
		p.mu.Lock()
		for _, event := range events[:count] {
			p.start(event.Fd)
		}
		p.mu.Unlock()
	}
}

func (p *poller) start(socket int32) {
	if read := p.waiting[socket]; read != nil {
		delete(p.waiting, socket)
		go read()
	}
}

// close leaves each socket to its own goroutine, now and from now on.
func (p *poller) close() {
	p.mu.Lock()
	p.closed = true
	for socket := range p.waiting {
		p.start(socket)
	}
	epoll := p.epoll
	p.mu.Unlock()
	if epoll != nil {
		_ = epoll.Close() // it waits for dispatch, which takes the lock
	}
}
