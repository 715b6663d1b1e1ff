// Package doze saves most of a sleeping request's memory when there are many.
//
// net/http keeps 10 KiB of buffers and a grown stack for each request. Here a
// request that is about to sleep takes its connection away from net/http, is
// answered on it later, and hands it back for the next request.
package doze

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

const writePatience = 30 * time.Second

// Room is where requests doze. It is also the listener that their connections
// come back on, so the same http.Server must serve it.
type Room struct {
	crowd    int64
	sleeping atomic.Int64
	dozing   sync.WaitGroup
	returned chan net.Conn
	closed   chan struct{}
	close    func()
}

// NewRoom returns a room that leaves requests alone while at most crowd are asleep.
func NewRoom(crowd int) *Room {
	room := &Room{crowd: int64(crowd), returned: make(chan net.Conn), closed: make(chan struct{})}
	room.close = sync.OnceFunc(func() { close(room.closed) })
	return room
}

// Accept returns the next connection that has had its answer.
func (room *Room) Accept() (net.Conn, error) {
	select {
	case conn := <-room.returned:
		return conn, nil
	case <-room.closed:
		return nil, net.ErrClosed
	}
}

// Close makes the room close connections instead of handing them back.
func (room *Room) Close() error {
	room.close()
	return nil
}

// Addr is no real address.
func (room *Room) Addr() net.Addr { return &net.TCPAddr{} }

// Wait returns once every dozing request has been answered, or ctx has ended. http.Server.Shutdown does not know of them.
func (room *Room) Wait(ctx context.Context) {
	ctx, answered := context.WithCancel(ctx)
	go func() {
		room.dozing.Wait()
		answered()
	}()
	<-ctx.Done()
}

// Sleep has respond answer the request, whose body has been read. respond's
// context ends if the client hangs up. In a crowd Sleep returns at once, and
// respond runs on in a goroutine of its own.
func (room *Room) Sleep(w http.ResponseWriter, r *http.Request, respond func(context.Context, http.ResponseWriter)) {
	if room.sleeping.Add(1) > room.crowd && r.ProtoMajor == 1 && !r.Close {
		if conn, buffered, err := http.NewResponseController(w).Hijack(); err == nil {
			pipelined := buffered.Reader.Buffered() > 0
			room.dozing.Go(func() { room.doze(conn, pipelined, respond) })
			return
		}
	}
	defer room.sleeping.Add(-1)
	respond(r.Context(), w)
}

func (room *Room) doze(conn net.Conn, pipelined bool, respond func(context.Context, http.ResponseWriter)) {
	ctx, hangUp := context.WithCancel(context.Background())
	sentMore := make(chan bool, 1)
	go func() {
		n, err := conn.Read(make([]byte, 1))
		if err != nil {
			hangUp()
		}
		sentMore <- pipelined || n > 0
	}()
	a := &answer{status: http.StatusInternalServerError}
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
		}
		room.sleeping.Add(-1)
		_ = conn.SetReadDeadline(time.Unix(1, 0))
		// A next request that is partly read must be sent again, on a new connection.
		room.send(conn, a, <-sentMore)
		hangUp()
	}()
	respond(ctx, a)
}

func (room *Room) send(conn net.Conn, a *answer, last bool) {
	response := http.Response{StatusCode: a.status, ProtoMajor: 1, ProtoMinor: 1, Header: a.header, Close: last,
		ContentLength: int64(a.Len()), Body: io.NopCloser(a)}
	var wire bytes.Buffer
	_ = response.Write(&wire) // from memory to memory
	_ = conn.SetDeadline(time.Now().Add(writePatience))
	if _, err := conn.Write(wire.Bytes()); err == nil && !last && conn.SetDeadline(time.Time{}) == nil {
		select {
		case room.returned <- conn:
			return
		case <-room.closed:
		}
	}
	_ = conn.Close()
}

// answer is an http.ResponseWriter in memory.
type answer struct {
	bytes.Buffer
	status int
	header http.Header
}

func (a *answer) Header() http.Header {
	if a.header == nil {
		a.header = http.Header{}
	}
	return a.header
}

func (a *answer) WriteHeader(status int) { a.status = status }
