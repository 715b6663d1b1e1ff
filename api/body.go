package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/flow"
	"github.com/teamboard/teamboard/internal/metrics"
)

const (
	// smallBody holds the longest message. Nothing as small queues.
	smallBody = 72 << 10
	// bodiesAtOnce is the memory for larger ones. One token can have as much of it as one request may be.
	bodiesAtOnce  = 4 * wire.MaxRequest
	queuePatience = 8 * time.Second

	// A large body has a head start, and must then keep up slowestPace bytes a second: others may be waiting for memory.
	headStart   = 5 * time.Second
	slowestPace = 64 << 10

	// skipPatience is how long the rest of a refused body may take to arrive.
	skipPatience = 5 * time.Second
)

var droppedRequests = metrics.Dropped.WithLabelValues("request")

// intake is the memory for large requests. Those that sleep have their own, since they keep it for minutes.
type intake struct{ working, sleeping *flow.Budget }

func newIntake() intake {
	return intake{
		working:  flow.NewBudget("request", bodiesAtOnce, wire.MaxRequest),
		sleeping: flow.NewBudget("parked", bodiesAtOnce, wire.MaxRequest),
	}
}

// largeBody is the memory that one large request has been given.
type largeBody struct {
	intake
	token, size int64

	mu           sync.Mutex
	freeWorking  func()
	freeSleeping func()
}

type largeBodyKey struct{}

// largeBodyOf returns nil for the context of a small request.
func largeBodyOf(ctx context.Context) *largeBody {
	body, _ := ctx.Value(largeBodyKey{}).(*largeBody)
	return body
}

// moveToSleeping makes way for other large requests when this one's call goes to sleep.
// The calls of an MCP batch share a body, so it may be called again, and at the same time.
func (b *largeBody) moveToSleeping() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.freeSleeping == nil {
		b.freeSleeping = b.sleeping.TryTake(b.token, b.size)
	}
	if b.freeSleeping == nil {
		return fault.New(fault.TooMany, "Too many waits with large arguments are parked. Let one end, or send less.")
	}
	b.freeWorking()
	return nil
}

func (b *largeBody) free() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.freeWorking()
	if b.freeSleeping != nil {
		b.freeSleeping()
	}
}

// bodyHandler serves a request whose body has been read.
type bodyHandler func(http.ResponseWriter, *http.Request, *call.Caller, []byte) error

// withArguments takes a body as editors and shells save it, with a byte order mark too.
func (s *server) withArguments(serve bodyHandler) handler {
	const tooLarge = "The request is over 8 MiB. Send less in one call."
	decode := func(w http.ResponseWriter, r *http.Request, caller *call.Caller, body []byte) (err error) {
		if !utf8.Valid(body) {
			body, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), body)
		}
		if err != nil {
			return fault.Invalid("The request is not valid UTF-8. Send text, and encode anything else as base64.")
		}
		return serve(w, r, caller, bytes.TrimPrefix(body, []byte("\ufeff")))
	}
	return s.withBody(wire.MaxRequest, tooLarge, decode)
}

// withBody reads a body of at most limit bytes, once there is memory for it.
func (s *server) withBody(limit int64, tooLarge string, serve bodyHandler) handler {
	refuseSize := func() error { return call.CountRefusal(fault.New(fault.TooLarge, "%s", tooLarge).With("limit", limit)) }
	return func(w http.ResponseWriter, r *http.Request, caller *call.Caller) error {
		if r.ContentLength > limit {
			return refuseSize()
		}
		body, whole, err := readSmall(r)
		if err == nil && !whole {
			var large *largeBody
			large, err = s.admitLarge(r, caller, limit)
			if err != nil {
				return call.CountRefusal(err)
			}
			defer large.free()
			r = r.WithContext(context.WithValue(r.Context(), largeBodyKey{}, large))
			body, err = readLarge(w, r, body, large.size)
		}
		switch {
		case int64(len(body)) > limit:
			return refuseSize()
		case errors.Is(err, os.ErrDeadlineExceeded):
			droppedRequests.Inc()
			return fault.Invalid("The request's body came too slowly. Send it again.")
		case err != nil:
			return fault.Invalid("The request's body did not arrive whole. Send it again.")
		}
		return serve(w, r, caller, body)
	}
}

// readSmall reads a small body. Of a large one it returns what it had to read to find that out.
func readSmall(r *http.Request) (body []byte, whole bool, err error) {
	switch {
	case r.ContentLength > smallBody:
		return nil, false, nil
	case r.ContentLength < 0:
		body, err = io.ReadAll(io.LimitReader(r.Body, smallBody+1))
		return body, len(body) <= smallBody, err
	}
	body = make([]byte, r.ContentLength)
	_, err = io.ReadFull(r.Body, body)
	return body, true, err
}

// admitLarge waits for the memory that a large body needs.
func (s *server) admitLarge(r *http.Request, caller *call.Caller, limit int64) (*largeBody, error) {
	err := s.service.Verify(r.Context(), caller) // a revoked token gets none
	if err != nil {
		return nil, err
	}
	large := &largeBody{intake: s.intake, token: caller.ID, size: r.ContentLength}
	if large.size < 0 {
		large.size = limit
	}
	queueing, stop := context.WithTimeout(r.Context(), queuePatience)
	defer stop()
	large.freeWorking = large.working.Take(queueing, large.token, large.size)
	if large.freeWorking == nil {
		return nil, fault.New(fault.Unavailable,
			"Too many large requests are under way. Nothing changed. Try again, with fewer at once.")
	}
	return large, nil
}

// readLarge reads on after start, and stops one byte past size.
func readLarge(w http.ResponseWriter, r *http.Request, start []byte, size int64) (body []byte, err error) {
	body = append(make([]byte, 0, size+1), start...)
	connection := http.NewResponseController(w)
	began := time.Now()
	for err == nil && len(body) < cap(body) {
		_ = connection.SetReadDeadline(began.Add(headStart + time.Duration(len(body))*time.Second/slowestPace))
		var n int
		n, err = r.Body.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
	}
	if !errors.Is(err, io.EOF) {
		return body, err
	}
	_ = connection.SetReadDeadline(time.Time{}) // or it would end a sleeping wait
	return body, nil
}

// skipLarge sends the answer to a refused request, and then reads and drops what is left of a large body. Closing on an
// unread body resets the connection, and a client that is still sending would see that instead of the answer.
func skipLarge(w http.ResponseWriter, r *http.Request) {
	mayBeLarge := r.ContentLength > smallBody || r.ContentLength < 0
	if !mayBeLarge || r.ProtoMajor > 1 { // HTTP/2 stops a body without harm to the answer
		return
	}
	// Any of these fails only if the client is gone or slow, and then nothing more can be done for it.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(skipPatience))
	_ = connection.Flush()
	_, _ = io.Copy(io.Discard, r.Body)
}
