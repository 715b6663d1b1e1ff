package flow

import (
	"container/list"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/metrics"
)

const (
	// A client must take each piece of an answer within sendPatience.
	piece        = 64 << 10
	sendPatience = 15 * time.Second
)

var (
	unsentBytes    = metrics.HeldBytes.WithLabelValues("answer")
	droppedAnswers = metrics.Dropped.WithLabelValues("answer")
)

// Sender bounds what waits in memory for clients to read it. An answer exists
// already and cannot queue, so past the limit the client that has read nothing
// for longest loses its connection.
type Sender struct {
	limit int

	mu      sync.Mutex
	unsent  int
	writing list.List // of *conn, by when each last got on
}

// NewSender returns a sender that holds about limit bytes.
func NewSender(limit int) *Sender { return &Sender{limit: limit} }

// Wrap returns a connection whose writes the sender governs.
func (s *Sender) Wrap(c net.Conn) net.Conn { return &conn{Conn: c, sender: s} }

type conn struct {
	net.Conn
	sender *Sender

	// Under sender.mu:
	place *list.Element // nil unless it is in a large write
	size  int
}

// NetConn lets package doze find the socket.
func (c *conn) NetConn() net.Conn { return c.Conn }

// CloseWrite lets net/http refuse a request that is still arriving, without a reset that would lose the refusal.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

func (c *conn) Write(p []byte) (sent int, err error) {
	large := len(p) > piece
	if large {
		c.sender.begin(c, len(p))
		defer c.sender.end(c)
	}
	for part := range slices.Chunk(p, piece) {
		mayGoOn := true
		if large {
			mayGoOn = c.sender.goOn(c)
		} else {
			_ = c.SetWriteDeadline(time.Now().Add(sendPatience))
		}
		if !mayGoOn {
			err = os.ErrDeadlineExceeded
			break
		}
		var n int
		n, err = c.Conn.Write(part)
		sent += n
		if err != nil {
			break
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		droppedAnswers.Inc()
	}
	return sent, err
}

func (s *Sender) begin(c *conn, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.unsent+size > s.limit && s.writing.Len() > 0 {
		stalled := s.writing.Front().Value.(*conn)
		s.remove(stalled)
		_ = stalled.SetWriteDeadline(time.Unix(1, 0))
	}
	c.place, c.size = s.writing.PushBack(c), size
	s.unsent += size
	unsentBytes.Set(float64(s.unsent))
}

// goOn gives c time for another piece, unless it has been dropped.
func (s *Sender) goOn(c *conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.place == nil {
		return false
	}
	s.writing.MoveToBack(c.place)
	_ = c.SetWriteDeadline(time.Now().Add(sendPatience))
	return true
}

func (s *Sender) end(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.place != nil {
		s.remove(c)
	}
}

func (s *Sender) remove(c *conn) {
	s.writing.Remove(c.place)
	c.place = nil
	s.unsent -= c.size
	unsentBytes.Set(float64(s.unsent))
}
