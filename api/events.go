package api

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/tools"
)

// keepAlive is under the minute after which proxies drop a silent connection.
const keepAlive = 30 * time.Second

func (s *server) serveChanges(w http.ResponseWriter, r *http.Request, caller *call.Caller) error {
	query := r.URL.Query()
	since := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("since"))
	stream := &eventStream{w: w}
	err := s.service.StreamChanges(r.Context(), caller, PathValue(r, "team"), query.Get("as"), since, stream.send)
	return stream.unlessStarted(err)
}

func (s *server) serveTeamEvents(w http.ResponseWriter, r *http.Request, caller *call.Caller) error {
	stream := &eventStream{w: w}
	err := s.service.StreamTeams(r.Context(), caller, stream.send)
	return stream.unlessStarted(err)
}

func (s *server) serveWatch(w http.ResponseWriter, r *http.Request, caller *call.Caller, arguments []byte) error {
	request := requestOf(r, caller, arguments)
	request.Format = call.JSON
	if body := largeBodyOf(r.Context()); body != nil {
		request.Asleep = body.moveToSleeping
	}
	stream := &eventStream{w: w}
	response, err := s.service.RunStreaming(r.Context(), tools.Watch, request, stream.send)
	if err == nil {
		stream.answer(response.Body)
	}
	return stream.unlessStarted(err)
}

// eventStream writes server-sent events.
type eventStream struct {
	w          http.ResponseWriter
	started    bool
	quietUntil time.Time
}

// unlessStarted returns the error to answer with. Once the answer has begun, an error just ends it.
func (s *eventStream) unlessStarted(err error) error {
	if s.started {
		return nil
	}
	return err
}

func (s *eventStream) start() {
	if s.started {
		return
	}
	s.started = true
	setEventHeaders(s.w.Header())
}

// setEventHeaders also keeps a proxy from holding the events back.
func setEventHeaders(header http.Header) {
	header.Set("Content-Type", typeEvents)
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
}

func (s *eventStream) send(batch call.Batch) (again time.Time, err error) {
	if !s.started && batch.Last && len(batch.Events) == 0 {
		s.started = true
		s.w.WriteHeader(http.StatusNoContent) // which tells a client to stop reconnecting
		return again, nil
	}
	s.start()
	now := time.Now()
	out := encodeEvents(batch.Events)
	if len(out) == 0 && now.Before(s.quietUntil) {
		return s.quietUntil, nil
	}
	if len(out) == 0 {
		out = []byte(":\n\n")
	}
	// A client that stops reading is dropped, and catches up from its last id.
	_, err = s.w.Write(out)
	if err != nil {
		return again, err
	}
	s.quietUntil = now.Add(keepAlive)
	return s.quietUntil, http.NewResponseController(s.w).Flush()
}

// answer sends a call's answer, a line of JSON, as the last event.
func (s *eventStream) answer(body []byte) {
	s.start()
	_, _ = fmt.Fprintf(s.w, "event: answer\ndata: %s\n", body) // it fails only if the client is gone
}

func encodeEvents(events []call.Event) []byte {
	var out bytes.Buffer
	for _, event := range events {
		out.Grow(len("id: \ndata: \n") + len(event.Cursor) + len(event.Data))
		if event.Cursor != "" {
			out.WriteString("id: " + event.Cursor + "\n")
		}
		if event.Data != nil {
			out.WriteString("data: ")
			out.Write(event.Data)
		}
		out.WriteByte('\n')
	}
	return out.Bytes()
}
