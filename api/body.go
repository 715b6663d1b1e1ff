package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/flow"
	"github.com/teamboard/teamboard/internal/metrics"
)

const (
	maxBody = 8 << 20
	// smallBody holds the longest message. Nothing as small queues.
	smallBody = 72 << 10
	// bodiesAtOnce is the memory for larger ones. One token can have maxBody of it.
	bodiesAtOnce  = 4 * maxBody
	queuePatience = 20 * time.Second

	// A large body has a head start, and must then keep up slowestPace bytes a second: others may be waiting for its room.
	headStart   = 5 * time.Second
	slowestPace = 64 << 10
)

var droppedRequests = metrics.Dropped.WithLabelValues("request")

// intake is the room for large requests. Those that sleep have their own, since they keep it for minutes.
type intake struct{ working, sleeping *flow.Budget }

func newIntake() intake {
	return intake{flow.NewBudget("request", bodiesAtOnce, maxBody), flow.NewBudget("parked", bodiesAtOnce, maxBody)}
}

// hold is one large request's room. A small request has none.
type hold struct {
	intake
	token, size int64
	release     func() // may be called again
}

// holdKey finds a request's *hold in its context.
type holdKey struct{}

// restBody moves the request with this context to the room for those that sleep.
func restBody(ctx context.Context) (release func(), err error) {
	h, _ := ctx.Value(holdKey{}).(*hold)
	if h == nil {
		return func() {}, nil
	}
	if release = h.sleeping.TryTake(h.token, h.size); release == nil {
		return nil, fault.New(fault.TooMany, "Too many waits with large arguments are parked. Let one end, or send less.")
	}
	h.release()
	return release, nil
}

// bodyHandler serves a request whose body has been read.
type bodyHandler func(http.ResponseWriter, *http.Request, *Caller, []byte) error

// withArguments takes a body as editors and shells save it, with a byte order mark too.
func (s *Service) withArguments(serve bodyHandler) handler {
	return s.withBody(maxBody, "The request is over 8 MiB. Send less in one call.", func(w http.ResponseWriter, r *http.Request, caller *Caller, body []byte) (err error) {
		if !utf8.Valid(body) {
			if body, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), body); err != nil {
				return fault.Invalid("The request is not valid UTF-8. Send text, and encode anything else as base64.")
			}
		}
		return serve(w, r, caller, bytes.TrimPrefix(body, []byte("\ufeff")))
	})
}

// withBody reads a body of at most limit bytes, once there is room for it.
func (s *Service) withBody(limit int64, tooLarge string, serve bodyHandler) handler {
	refuseSize := func() error { return countRefusal(fault.New(fault.TooLarge, "%s", tooLarge).With("limit", limit)) }
	return func(w http.ResponseWriter, r *http.Request, caller *Caller) error {
		if r.ContentLength > limit {
			return refuseSize()
		}
		body, h, err := s.readBody(w, r, caller, limit)
		if h != nil {
			defer h.release()
			r = r.WithContext(context.WithValue(r.Context(), holdKey{}, h))
		}
		switch {
		case fault.Is(err, fault.Unavailable) || fault.Is(err, fault.Unauthenticated):
			return countRefusal(err)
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

// readBody stops one byte past the limit.
func (s *Service) readBody(w http.ResponseWriter, r *http.Request, caller *Caller, limit int64) (body []byte, h *hold, err error) {
	size := r.ContentLength
	switch {
	case size < 0:
		if body, err = io.ReadAll(io.LimitReader(r.Body, smallBody+1)); err != nil || len(body) <= smallBody {
			return body, nil, err
		}
		size = limit
	case size <= smallBody:
		body = make([]byte, size)
		_, err = io.ReadFull(r.Body, body)
		return body, nil, err
	}
	if err := s.verify(caller); err != nil { // a revoked token gets no room
		return nil, nil, err
	}
	queueing, stop := context.WithTimeout(r.Context(), queuePatience)
	defer stop()
	h = &hold{intake: s.intake, token: caller.ID, size: size}
	if h.release = h.working.Take(queueing, h.token, size); h.release == nil {
		return nil, nil, fault.New(fault.Unavailable, "Too many large requests are under way. Nothing changed. Try again, with fewer at once.")
	}
	body = append(make([]byte, 0, size+1), body...)
	connection, began := http.NewResponseController(w), time.Now()
	for err == nil && len(body) < cap(body) {
		_ = connection.SetReadDeadline(began.Add(headStart + time.Duration(len(body))*time.Second/slowestPace))
		var n int
		n, err = r.Body.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
	}
	if errors.Is(err, io.EOF) {
		err = connection.SetReadDeadline(time.Time{}) // or it would end a parked wait
	}
	return body, h, err
}
