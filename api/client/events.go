package client

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net/http"
	"time"
)

// Change is one entry of a team's log. Type says which other fields are set.
type Change struct {
	Type     string    `json:"type"` // such as "key.written" or "member.status"
	By       string    `json:"by"`
	At       time.Time `json:"at"`
	Key      string    `json:"key,omitempty"`
	Version  int64     `json:"version,omitempty"`
	Preview  string    `json:"preview,omitempty"`
	Member   string    `json:"member,omitempty"`
	Status   string    `json:"status,omitempty"`
	Presence string    `json:"presence,omitempty"`
	Task     string    `json:"task,omitempty"`
	Message  string    `json:"message,omitempty"`
	Mode     string    `json:"mode,omitempty"` // of the message
}

// Stream reads a team's changes in order, each once. It is for one goroutine;
// to interrupt it from another, cancel its context.
type Stream struct {
	ctx     context.Context
	cancel  context.CancelFunc
	client  *Client
	path    string
	cursor  string
	resp    *http.Response // nil between connections
	hangUp  context.CancelFunc
	lines   *bufio.Reader
	opened  time.Time
	retries backoff
	ended   bool
}

// Events opens the stream of every change in the team after the cursor since,
// or from now if that is empty. The caller closes it.
func (c *Client) Events(ctx context.Context, since string) (*Stream, error) {
	path, err := c.teamPath(ctx, "/events")
	if err != nil {
		return nil, err
	}
	s := &Stream{client: c, path: path, cursor: since, retries: backoff{notify: c.OnRetry}}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if err := s.connect(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Next waits for the next change. If the connection breaks, it reconnects until
// the stream's context ends, and goes on from its cursor. After a team's last
// change, "team.closed", the error is [io.EOF].
func (s *Stream) Next() (Change, error) {
	if s.ended {
		return Change{}, io.EOF
	}
	for {
		change, err := s.read()
		if !transient(err) {
			s.ended = change.Type == "team.closed"
			return change, err
		}
		pause := s.retries.pause
		if s.resp != nil { // a stream that ends is no news unless it cannot be opened again
			pause = s.retries.pauseQuietly
			if time.Since(s.opened) > longestPause {
				s.retries.reset()
			}
		}
		s.disconnect()
		if err := pause(s.ctx, err); err != nil {
			return Change{}, err
		}
	}
}

// Cursor marks the last change that Next returned. Save it to resume later.
func (s *Stream) Cursor() string { return s.cursor }

// Close ends the stream.
func (s *Stream) Close() {
	s.cancel()
	s.disconnect()
}

func (s *Stream) connect() error {
	header := http.Header{"Accept": {"text/event-stream"}}
	if s.cursor != "" {
		header.Set("Last-Event-ID", s.cursor)
	}
	// A server that hangs keeps its connections open, so each is given up after a while.
	ctx, hangUp := context.WithTimeout(s.ctx, longestPark+answerSlack)
	resp, err := s.client.send(ctx, http.MethodGet, s.path, header, nil)
	if err != nil {
		hangUp()
		return overdue(s.ctx, err)
	}
	s.resp = resp
	s.hangUp = hangUp
	s.lines = bufio.NewReader(resp.Body)
	s.opened = time.Now()
	return nil
}

func (s *Stream) disconnect() {
	if s.resp != nil {
		s.resp.Body.Close()
		s.hangUp()
		s.resp = nil
	}
}

// read reads events until one has data.
func (s *Stream) read() (Change, error) {
	if s.resp == nil {
		if err := s.connect(); err != nil {
			return Change{}, err
		}
	}
	if s.resp.StatusCode == http.StatusNoContent {
		return Change{}, io.EOF
	}
	for {
		e, err := readEvent(s.lines)
		if err != nil {
			return Change{}, overdue(s.ctx, lost(s.resp.Request, err))
		}
		s.cursor = cmp.Or(e.id, s.cursor)
		if len(e.data) > 0 {
			var change Change
			err := decode(e.data, &change)
			return change, err
		}
	}
}
