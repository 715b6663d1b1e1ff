package proxy

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/sleep"
)

// maxIdleResumes ends an exchange whose stream keeps closing with nothing new.
const maxIdleResumes = 5

// exchange is one POST that holds requests, with all that comes back for it.
// Each request gets an answer, from the server or else from the exchange.
type exchange struct {
	server *httpServer
	sent   packet
	owed   map[string]*message // the requests with no answer yet, by id

	wanted context.Context
	ctx    context.Context
	hangUp context.CancelFunc
	keep   func() bool // stops the end of wanted from hanging up
	last   *packet     // the last answer, while it is held back
}

func (s *httpServer) newExchange(wanted context.Context, p packet) *exchange {
	x := &exchange{server: s, sent: p, owed: map[string]*message{}, wanted: wanted}
	for i := range p.messages {
		if m := &p.messages[i]; m.isRequest() {
			x.owed[keyOf(m.ID)] = m
		}
	}
	x.ctx, x.hangUp = context.WithCancel(s.ctx)
	x.keep = context.AfterFunc(wanted, x.hangUp)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hangUps[keyOf(p.only().ID)] = x.hangUp
	return x
}

func (x *exchange) run(header http.Header) {
	s := x.server
	defer x.handOverLast()
	defer x.hangUp()
	defer x.unlist()
	resp, err := s.do(x.ctx, http.MethodPost, header, x.sent.line)
	switch {
	case unreached(err):
		const advice = "Nothing was sent: start the server or correct its URL, then call again."
		x.fail(fmt.Sprintf("No MCP server at %s (%v). %s", s.name, err, advice))
		return
	case err != nil:
		x.fail(x.lost(err))
		return
	}
	defer resp.Body.Close()
	if x.sent.only().Method == methodInitialize {
		s.session.begin(resp.Header.Get(headerSession))
	}

	switch {
	case resp.StatusCode == http.StatusNotFound && header.Get(headerSession) != "" && !s.stateless:
		s.stop(errSessionEnded)
	case isEventStream(resp):
		x.follow(resp)
	default:
		x.readWhole(resp)
	}
}

func (x *exchange) unlist() {
	x.server.mu.Lock()
	defer x.server.mu.Unlock()
	delete(x.server.hangUps, keyOf(x.sent.only().ID))
}

// follow reads a stream of events, and resumes it if the server allows that.
func (x *exchange) follow(resp *http.Response) {
	var events eventStream
	err := events.read(resp.Body, x.deliver)
	idleResumes := 0
	for len(x.owed) > 0 && events.lastID != "" && idleResumes < maxIdleResumes {
		sleep.For(x.ctx, events.pause())
		before := events.lastID
		resp, err = x.server.reopen(x.ctx, &events)
		if err != nil {
			break
		}
		if !isEventStream(resp) {
			resp.Body.Close()
			err = fmt.Errorf("resuming got HTTP %d", resp.StatusCode)
			break
		}
		err = events.read(resp.Body, x.deliver)
		resp.Body.Close()
		idleResumes++
		if events.lastID != before {
			idleResumes = 0
		}
	}
	x.fail(x.lost(err))
}

func (x *exchange) readWhole(resp *http.Response) {
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		x.fail(x.lost(err))
		return
	}
	p := parse(body)
	if len(p.messages) > 0 && p.messages[0].isResponse() && x.owed[keyOf(p.messages[0].ID)] != nil {
		x.deliver(body)
	}
	if len(x.owed) == 0 {
		return
	}

	// A refusal made before the request was read has no id. If it is JSON-RPC
	// all the same, its code may tell the client to try another version.
	var refusal struct {
		Code    any
		Message string
	}
	_ = json.Unmarshal(p.only().Error, &refusal)
	if _, numeric := refusal.Code.(float64); numeric {
		for _, request := range x.owed {
			x.server.receive(compose(object{"id": request.ID, "error": p.only().Error}))
		}
		return
	}
	if refusal.Message == "" {
		refusal.Message = strings.Join(strings.Fields(string(body)), " ")
	}
	if location := resp.Header.Get("Location"); location != "" {
		refusal.Message = "use the address that it redirects to, " + location
	}
	status := fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	x.fail(fmt.Sprintf("%s answered %s: %.300s", x.server.name, status, refusal.Message))
}

func (x *exchange) deliver(data []byte) {
	p := parse(asLine(data))
	for _, m := range p.messages {
		request := x.owed[keyOf(m.ID)]
		if !m.isResponse() || request == nil {
			continue
		}
		x.server.session.learn(request, &m, p.line)
		delete(x.owed, keyOf(m.ID))
		if len(x.owed) == 0 {
			// Let the server end the stream, so that the connection can be reused.
			x.keep()
			time.AfterFunc(time.Second, x.hangUp)
		}
	}
	// A stateless server ends the stream with that answer. If the client had it before the end was read,
	// its next call would find the connection busy and open another.
	if len(x.owed) == 0 && x.server.stateless && x.last == nil {
		x.last = &p
		return
	}
	x.server.receive(p)
}

func (x *exchange) handOverLast() {
	if x.last != nil {
		x.server.receive(*x.last)
	}
}

func (x *exchange) lost(cause error) string {
	const advice = "The call's outcome is unknown: check before you retry."
	return fmt.Sprintf("No answer from the MCP server at %s (%v). %s", x.server.name, cause, advice)
}

// fail answers what is still owed, unless the call or the whole relay is over.
func (x *exchange) fail(text string) {
	if x.wanted.Err() != nil || x.server.ctx.Err() != nil {
		return
	}
	for _, request := range x.owed {
		x.server.receive(errorResponse(request.ID, text))
	}
}
