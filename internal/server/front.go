package server

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/doze"
	"github.com/teamboard/teamboard/internal/flow"
)

// unsentAtOnce is the memory for answers that clients have yet to read.
const unsentAtOnce = 64 << 20

// front takes requests from listeners, from clients in this process, and from other programs' HTTP servers.
type front struct {
	router      http.Handler
	http        *http.Server
	sender      *flow.Sender
	connections connections
	sleepers    *doze.Room
	pipes       *pipes
	inProcess   *http.Client
	accepting   sync.WaitGroup

	mu       sync.Mutex
	draining bool
	guests   sync.WaitGroup // requests in progress that came through Handler
}

func newFront(router http.Handler, sleepers *doze.Room) *front {
	f := &front{router: router, sender: flow.NewSender(unsentAtOnce), sleepers: sleepers, pipes: newPipes()}
	f.inProcess = f.pipes.client()
	f.http = &http.Server{
		Handler:           router,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       15 * time.Second, // net/http lifts it once the body is in
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(httpLog{}, "", 0),
	}
	// These two listeners are in memory, and fail only when they are closed.
	f.accepting.Go(func() { _ = f.http.Serve(f.sleepers) })
	f.accepting.Go(func() { _ = f.http.Serve(f.pipes) })
	return f
}

// InProcess returns the HTTP client that reaches this server at [InProcessURL].
func (f *front) InProcess() *http.Client { return f.inProcess }

// Serve answers on a listener until the server is closed.
func (f *front) Serve(listener net.Listener) error {
	err := f.http.Serve(boundedListener{listener, f.sender, &f.connections})
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// Handler serves the requests of another program's HTTP server.
func (f *front) Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		admitted := f.admitGuest()
		if !admitted {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, `{"error":{"code":"unavailable","message":"The server has stopped."}}`+"\n")
			return
		}
		defer f.guests.Done()
		f.router.ServeHTTP(guestWriter{w}, r)
	})
}

func (f *front) admitGuest() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.draining {
		return false
	}
	f.guests.Add(1)
	return true
}

// drain takes no more requests, and gives those in progress a little time to finish.
func (f *front) drain() {
	f.mu.Lock()
	f.draining = true
	f.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), drainPatience)
	defer cancel()
	// Shutdown would wait for a connection that has been made and not yet used.
	f.inProcess.CloseIdleConnections()
	if err := f.http.Shutdown(ctx); err != nil {
		_ = f.http.Close() // nothing more can be done for those clients
	}
	f.accepting.Wait()
	f.sleepers.Wait(ctx)
	go func() {
		f.guests.Wait()
		cancel()
	}()
	<-ctx.Done()
}

// guestWriter refuses to hijack a connection of another program's HTTP server. Package doze would hand it to our
// server after a wait, and its next request would then bypass that program's routes and middleware.
type guestWriter struct{ http.ResponseWriter }

func (guestWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return nil, nil, http.ErrNotSupported
}

func (w guestWriter) FlushError() error { return http.NewResponseController(w.ResponseWriter).Flush() }

func (w guestWriter) Flush() { _ = w.FlushError() } // the next write reports it

func (w guestWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// httpLog gives net/http's reports one message, so that their repeats are told as such.
type httpLog struct{}

func (httpLog) Write(report []byte) (int, error) {
	slog.Warn("the HTTP server had a problem", "error", strings.TrimSpace(string(report)))
	return len(report), nil
}
