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

// NewRoom returns a room that leaves requests alone while fewer than crowd are asleep.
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

// Respond writes a request's answer.
type Respond func(http.ResponseWriter)

// Work does what a request asks for. It calls asleep, at most once, before it sleeps.
// Its context ends if the client hangs up.
type Work func(ctx context.Context, asleep func()) Respond

// Serve answers a request whose body has been read. In a crowd it returns as soon as the work
// falls asleep, and the work goes on in a goroutine of its own.
func (room *Room) Serve(w http.ResponseWriter, r *http.Request, work Work) {
	if room.sleeping.Load() < room.crowd || r.ProtoMajor != 1 || r.Close {
		room.run(r.Context(), work, func() {})(w)
		return
	}
	ctx, hangUp := context.WithCancel(context.Background())
	d := &dozer{w: w, hangUp: hangUp, unlink: context.AfterFunc(r.Context(), hangUp), released: make(chan struct{})}
	room.dozing.Go(func() {
		defer hangUp()
		respond := room.runSafely(ctx, work, d.takeConnection)
		if d.conn == nil {
			respond(d.w)
			close(d.released)
			return
		}
		a := &answer{}
		respond(a)
		_ = d.conn.SetReadDeadline(time.Unix(1, 0)) // which ends the watch on the connection
		// A next request that is partly read must be sent again, on a new connection.
		room.send(d.conn, a, <-d.sentMore)
	})
	<-d.released
}

// run counts the work while it sleeps.
func (room *Room) run(ctx context.Context, work Work, onSleep func()) Respond {
	slept := false
	defer func() {
		if slept {
			room.sleeping.Add(-1)
		}
	}()
	return work(ctx, func() {
		slept = true
		room.sleeping.Add(1)
		onSleep()
	})
}

// runSafely is run for a goroutine that net/http does not guard against a panic.
func (room *Room) runSafely(ctx context.Context, work Work, onSleep func()) (respond Respond) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
			respond = func(w http.ResponseWriter) { w.WriteHeader(http.StatusInternalServerError) }
		}
	}()
	return room.run(ctx, work, onSleep)
}

// dozer is a request that will give up net/http's memory if it falls asleep.
type dozer struct {
	w        http.ResponseWriter // nil once the connection is taken
	hangUp   context.CancelFunc
	unlink   func() bool   // keeps the request's own context from calling hangUp
	released chan struct{} // closed once the handler may return
	conn     net.Conn
	sentMore chan bool
}

func (d *dozer) takeConnection() {
	conn, buffered, err := http.NewResponseController(d.w).Hijack()
	if err != nil {
		return // it sleeps where it is
	}
	pipelined := buffered.Reader.Buffered() > 0
	d.unlink()
	d.unlink = nil
	d.w = nil
	d.conn = conn
	d.sentMore = make(chan bool, 1)
	go func() {
		n, err := conn.Read(make([]byte, 1))
		if err != nil {
			d.hangUp()
		}
		d.sentMore <- pipelined || n > 0
	}()
	close(d.released)
}

func (room *Room) send(conn net.Conn, a *answer, last bool) {
	response := http.Response{StatusCode: a.status, ProtoMajor: 1, ProtoMinor: 1, Header: a.header, Close: last,
		ContentLength: int64(a.Len()), Body: io.NopCloser(a)}
	var wire bytes.Buffer
	_ = response.Write(&wire) // from memory to memory
	_ = conn.SetDeadline(time.Now().Add(writePatience))
	_, err := conn.Write(wire.Bytes())
	if err != nil || last {
		_ = conn.Close()
		return
	}
	_ = conn.SetDeadline(time.Time{})
	select {
	case room.returned <- conn:
	case <-room.closed:
		_ = conn.Close()
	}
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
