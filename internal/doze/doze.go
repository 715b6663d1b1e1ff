// Package doze saves most of a sleeping request's memory when there are many.
//
// net/http keeps 10 KiB of buffers and a grown stack for each request. Here a
// request that is about to sleep takes its connection away from net/http, is
// answered on it later, and hands it back for the next request.
package doze

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// Room is where requests doze. It is also the listener that their connections
// come back on, so the same http.Server must serve it.
type Room struct {
	crowd    int64
	sleeping atomic.Int64
	dozing   sync.WaitGroup
	poller   poller
	returned chan net.Conn
	closed   chan struct{}
	close    func()
}

// NewRoom returns a room that leaves requests alone while fewer than crowd are asleep.
func NewRoom(crowd int) *Room {
	room := &Room{crowd: int64(crowd), returned: make(chan net.Conn), closed: make(chan struct{})}
	room.close = sync.OnceFunc(func() {
		close(room.closed)
		room.poller.close()
	})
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

// Work does what a request asks for, and answers on w. It calls asleep, at most once, before it sleeps and before
// it has touched w. Its context ends if the client hangs up.
type Work func(ctx context.Context, w http.ResponseWriter, asleep func())

// Serve answers a request whose body has been read. In a crowd it returns as soon as the work
// falls asleep, and the work goes on in a goroutine of its own.
func (room *Room) Serve(w http.ResponseWriter, r *http.Request, work Work) {
	if room.sleeping.Load() < room.crowd || r.Proto != "HTTP/1.1" || r.Close {
		room.run(r.Context(), w, work, func() {})
		return
	}
	ctx, hangUp := context.WithCancel(context.Background())
	d := &dozer{ResponseWriter: w, hangUp: hangUp, released: make(chan struct{})}
	d.unlink = context.AfterFunc(r.Context(), hangUp)
	room.dozing.Go(func() {
		defer room.end(d)
		room.run(ctx, d, work, func() { d.takeConnection(&room.poller) })
	})
	<-d.released
	if d.abortsHandler {
		panic(http.ErrAbortHandler)
	}
}

// run counts the work while it sleeps.
func (room *Room) run(ctx context.Context, w http.ResponseWriter, work Work, onSleep func()) {
	slept := false
	defer func() {
		if slept {
			room.sleeping.Add(-1)
		}
	}()
	work(ctx, w, func() {
		slept = true
		room.sleeping.Add(1)
		onSleep()
	})
}

// end lets the handler return, or if the request has dozed, sends its answer and hands its connection back.
// It is deferred, and does what net/http does about a panic in a goroutine of its own: it closes the connection.
func (room *Room) end(d *dozer) {
	defer d.hangUp()
	cause := recover()
	if cause != nil {
		slog.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
	}
	a, dozed := d.ResponseWriter.(*answer)
	switch {
	case !dozed:
		d.abortsHandler = cause != nil
		close(d.released)
	case cause != nil:
		d.endWatch(a.conn)
		_ = a.conn.Close()
	default:
		d.endWatch(a.conn)
		// A next request that is partly read must be sent again, on a new connection.
		room.handBack(a, d.sentMore)
	}
}

func (room *Room) handBack(a *answer, last bool) {
	err := a.finish(last)
	if err != nil || last {
		_ = a.conn.Close()
		return
	}
	_ = a.conn.SetDeadline(time.Time{})
	select {
	case room.returned <- a.conn:
	case <-room.closed:
		_ = a.conn.Close()
	}
}

// dozer is a request that will give up net/http's memory if it falls asleep.
type dozer struct {
	http.ResponseWriter // net/http's, and an *answer once the connection is taken

	hangUp        context.CancelFunc
	unlink        func() bool   // keeps the request's own context from calling hangUp
	released      chan struct{} // closed once the handler may return
	abortsHandler bool

	stopWatch func() bool
	watching  sync.WaitGroup
	sentMore  bool // the client has sent the start of another request
}

// Unwrap lets an http.ResponseController flush.
func (d *dozer) Unwrap() http.ResponseWriter { return d.ResponseWriter }

// takeConnection also begins to watch it for the client hanging up.
func (d *dozer) takeConnection(poller *poller) {
	conn, buffered, err := http.NewResponseController(d).Hijack()
	if err != nil {
		return // it sleeps where it is
	}
	d.sentMore = buffered.Reader.Buffered() > 0
	d.unlink()
	d.unlink = nil
	d.ResponseWriter = &answer{conn: conn}
	d.watching.Add(1)
	d.stopWatch = poller.afterReadable(conn, func() {
		defer d.watching.Done()
		n, err := conn.Read(make([]byte, 1))
		if err != nil {
			d.hangUp()
		}
		d.sentMore = d.sentMore || n > 0
	})
	close(d.released)
}

func (d *dozer) endWatch(conn net.Conn) {
	neverRead := d.stopWatch()
	if !neverRead {
		_ = conn.SetReadDeadline(time.Unix(1, 0))
		d.watching.Wait()
	}
}
