package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	// dialLimit is how long a request waits for a server that is restarting.
	dialLimit = 5 * time.Second
	// promptLimit bounds an exchange that has no work to wait for.
	promptLimit = 10 * time.Second
	// farewellLimit is how long open calls may take once the client has closed
	// its input: enough for a script that pipes requests in, too short for a
	// wait whose agent has gone.
	farewellLimit = 2 * time.Second
)

var (
	errInputClosed  = errors.New("the client closed its input")
	errSessionEnded = errors.New("the MCP server ended the session")
)

// HTTP relays between the client and a streamable HTTP server, until the client
// closes its input or the server ends the session. A request that fails, fails
// alone: the next one tries the server again.
func HTTP(client Client, address *url.URL, header http.Header) error {
	client.In = withoutBOM(client.In)
	r := newRelay(client)
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = endpoint.Proxy
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	s := &httpServer{
		address:   address.String(),
		name:      address.Scheme + "://" + address.Host + address.Path, // the rest may hold a key
		http:      &http.Client{Transport: transport, CheckRedirect: sameServerOnly},
		session:   session{fixed: header},
		receive:   r.fromServer,
		stateless: client.Stateless,
		hangUps:   map[string]context.CancelFunc{},
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	defer transport.CloseIdleConnections()
	r.server = s
	go r.readClient()

	<-s.ctx.Done()
	cause := context.Cause(s.ctx)
	if errors.Is(cause, errSessionEnded) {
		r.end("The MCP server at " + s.name + " ended the session")
		return cause
	}
	r.end("The input closed, so the relay hung up on " + s.name)
	s.endSession()
	return nil
}

// withoutBOM lets requests be piped in from a file that Windows saved.
func withoutBOM(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

// sameServerOnly keeps the headers, which may be credentials, from other hosts,
// and a POST from turning into a GET.
func sameServerOnly(req *http.Request, via []*http.Request) error {
	first := via[0]
	sameServer := req.URL.Host == first.URL.Host && req.URL.Scheme == first.URL.Scheme
	if len(via) > 5 || !sameServer || req.Method != first.Method {
		return http.ErrUseLastResponse
	}
	return nil
}

// httpServer is the client side of MCP's streamable HTTP transport. The SDK's
// own re-encodes messages, and learns of a session only from the SDK's client.
type httpServer struct {
	address, name string
	http          *http.Client
	session       session
	stateless     bool
	receive       func(packet)

	ctx      context.Context
	stop     context.CancelCauseFunc
	requests sync.WaitGroup
	closing  atomic.Bool // the client has closed its input

	mu      sync.Mutex
	hangUps map[string]context.CancelFunc // by request id
}

func (s *httpServer) send(wanted context.Context, p packet) {
	if len(bytes.TrimSpace(p.line)) == 0 {
		return
	}
	if p.messages == nil { // the server could not say which request it refuses
		refusal := object{"code": codeParseError, "message": "Not JSON: send one JSON-RPC message a line, in UTF-8."}
		s.receive(compose(object{"id": nil, "error": refusal}))
		return
	}
	m := p.only()
	if m.Method == methodCancelled && s.session.sessionless() {
		s.hangUp(keyOf(m.Params.RequestID))
		return
	}
	header := s.session.header(p)
	if !slices.ContainsFunc(p.messages, func(m message) bool { return m.isRequest() }) {
		// Sent in line, to stay ahead of the requests that follow.
		s.tell(s.ctx, http.MethodPost, header, p.line, promptLimit)
		if m.Method == methodInitialized && !s.stateless {
			go s.listen()
		}
		return
	}

	x := s.newExchange(wanted, p)
	s.requests.Go(func() { x.run(header) })
	if m.Method == methodInitialize { // what follows needs the session that this starts
		select {
		case <-wanted.Done():
		case <-time.After(promptLimit):
		}
	}
}

func (s *httpServer) hangUp(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if hangUp := s.hangUps[key]; hangUp != nil {
		hangUp()
		delete(s.hangUps, key)
	}
}

func (s *httpServer) closeInput() {
	s.closing.Store(true)
	timer := time.AfterFunc(farewellLimit, func() { s.stop(errInputClosed) })
	defer timer.Stop()
	s.requests.Wait()
	s.stop(errInputClosed)
}

func (s *httpServer) endSession() {
	header := s.session.header(packet{})
	if header.Get(headerSession) == "" {
		return
	}
	s.tell(context.Background(), http.MethodDelete, header, nil, time.Second)
}

// tell sends what needs no answer, so it does not matter if that fails.
func (s *httpServer) tell(ctx context.Context, method string, header http.Header, body []byte, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	resp, err := s.do(ctx, method, header, body)
	if err != nil {
		return
	}
	_, _ = io.Copy(io.Discard, resp.Body)
	resp.Body.Close()
}

// do tries again only when it could not connect, so nothing is ever sent twice.
func (s *httpServer) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	giveUp := time.Now().Add(dialLimit)
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		req, err := http.NewRequestWithContext(ctx, method, s.address, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header = header
		req.Host = header.Get("Host")
		resp, err := s.http.Do(req)
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // without the URL
		}
		if !unreached(err) || s.closing.Load() || time.Now().After(giveUp) {
			return resp, err
		}
		sleep.For(ctx, pause)
		if ctx.Err() != nil {
			return nil, err
		}
	}
}

func unreached(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// listen relays what the server says outside any call, if it offers that stream.
func (s *httpServer) listen() {
	var events eventStream
	for s.ctx.Err() == nil {
		resp, err := s.reopen(s.ctx, &events)
		if err == nil {
			if !isEventStream(resp) && resp.StatusCode < http.StatusInternalServerError {
				resp.Body.Close()
				return
			}
			_ = events.read(resp.Body, func(data []byte) { s.receive(parse(asLine(data))) })
			resp.Body.Close()
		}
		sleep.For(s.ctx, events.pause())
	}
}

func (s *httpServer) reopen(ctx context.Context, events *eventStream) (*http.Response, error) {
	header := s.session.header(packet{})
	if events.lastID != "" {
		header.Set("Last-Event-ID", events.lastID)
	}
	return s.do(ctx, http.MethodGet, header, nil)
}

func isEventStream(resp *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return resp.StatusCode == http.StatusOK && kind == "text/event-stream"
}

// asLine frames a message for stdio. In JSON a line break can only be spacing.
func asLine(data []byte) []byte {
	data = bytes.ReplaceAll(bytes.TrimSpace(data), []byte("\r"), nil)
	return append(bytes.ReplaceAll(data, []byte("\n"), nil), '\n')
}
