package api

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/teamboard/teamboard/internal/call"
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

func (s *eventStream) send(batch call.Batch) (again time.Time, err error) {
	if !s.started {
		s.started = true
		if batch.Last && len(batch.Events) == 0 {
			s.w.WriteHeader(http.StatusNoContent) // which tells a client to stop reconnecting
			return again, nil
		}
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("Cache-Control", "no-store")
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	out, err := encodeEvents(batch.Events)
	if err != nil || len(out) == 0 && time.Now().Before(s.quietUntil) {
		return s.quietUntil, err
	}
	if len(out) == 0 {
		out = []byte(":\n\n")
	}
	// A client that stops reading is dropped, and catches up from its last id.
	_, err = s.w.Write(out)
	if err != nil {
		return again, err
	}
	s.quietUntil = time.Now().Add(keepAlive)
	return s.quietUntil, http.NewResponseController(s.w).Flush()
}

func encodeEvents(events []call.Event) ([]byte, error) {
	var out bytes.Buffer
	for _, event := range events {
		if event.Cursor != "" {
			fmt.Fprintf(&out, "id: %s\n", event.Cursor)
		}
		if event.Data != nil {
			line, err := call.EncodeJSON(event.Data)
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&out, "data: %s", line)
		}
		out.WriteByte('\n')
	}
	return out.Bytes(), nil
}
