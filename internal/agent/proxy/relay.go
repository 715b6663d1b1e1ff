// Package proxy relays MCP between a client on stdio and a server, which is a
// child process or a URL. It passes bytes on as they are, and parses them only
// to know which calls are open, so that a steer can stop them.
package proxy

import (
	"bufio"
	"context"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/teamboard/teamboard/safewait"
)

// Client is the side of a relay that faces the agent.
type Client struct {
	In  io.Reader
	Out io.Writer
	// Guard, if set, lets steers stop the client's tool calls.
	Guard *safewait.Guard
	// Prepare, if set, may change each tool call. If it fails, the call is not sent, and its error is the result.
	Prepare func(*Call) error
	// Stateless says that the HTTP server keeps no sessions, and so says nothing outside a call. A 404 is then
	// another's, such as a reverse proxy's, and fails only its own call.
	Stateless bool
	// WithholdsProgress, if set, reports whether a client that gives this name must not get the server's progress.
	WithholdsProgress func(name string) bool
}

// server is the other side of a relay.
type server interface {
	// send passes a packet on. ctx ends when nobody wants its answer any more.
	send(ctx context.Context, p packet)
	// closeInput says that the client has no more to send.
	closeInput()
}

type relay struct {
	client Client
	server server
	guards sync.WaitGroup

	mu   sync.Mutex
	open map[string]*call // the client's unanswered requests, by id
	// The ids and progress tokens of calls that the relay has answered itself.
	// What the server still says about them would confuse the client.
	staleIDs, staleTokens map[string]bool
	serverGone            bool
	withholdsProgress     bool

	writing sync.Mutex
	midLine bool
}

// call is a request of the client's.
type call struct {
	request *message
	ctx     context.Context // ends once the call is settled
	cancel  context.CancelFunc

	stopping bool        // a steer has asked it to stop
	failed   chan packet // the server's failure after that
}

func newRelay(client Client) *relay {
	return &relay{
		client:      client,
		open:        map[string]*call{},
		staleIDs:    map[string]bool{},
		staleTokens: map[string]bool{},
	}
}

// readClient relays what the client sends until it closes its end.
func (r *relay) readClient() {
	eachLine(r.client.In, func(line []byte) {
		p, err := r.prepare(parse(line))
		if err != nil {
			_ = r.write(failedCall(p.only(), err.Error()).line) // a client that has gone also closes its input
			return
		}
		r.fromClient(p)
	})
	r.server.closeInput()
}

func eachLine(in io.Reader, handle func([]byte)) {
	lines := bufio.NewReaderSize(in, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			handle(line)
		}
		if err != nil {
			return
		}
	}
}

func (r *relay) fromClient(p packet) {
	ctx := context.Background()
	sent := make(chan struct{})
	defer close(sent)
	r.mu.Lock()
	if r.serverGone {
		r.mu.Unlock()
		return
	}
	for i := range p.messages {
		switch m := &p.messages[i]; {
		case m.isRequest():
			c := r.begin(m)
			if p.batch {
				continue // its answers come as one, so none can be replaced
			}
			ctx = c.ctx
			// A call that starts a task is answered at once, and may not be cancelled.
			if r.client.Guard != nil && m.Method == methodCallTool && !present(m.Params.Task) {
				r.guards.Go(func() { r.guard(c, sent) })
			}
		case m.Method == methodCancelled:
			r.settle(r.open[keyOf(m.Params.RequestID)])
		}
	}
	r.mu.Unlock()
	r.server.send(ctx, p)
}

// begin needs r.mu held.
func (r *relay) begin(request *message) *call {
	if request.Method == methodInitialize && r.client.WithholdsProgress != nil {
		r.withholdsProgress = r.client.WithholdsProgress(request.Params.Client.Name)
	}
	key := keyOf(request.ID)
	r.settle(r.open[key]) // a client that reuses an id has given up on its first use
	delete(r.staleIDs, key)
	delete(r.staleTokens, keyOf(request.Params.Meta.ProgressToken))
	c := &call{request: request, failed: make(chan packet, 1)}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	r.open[key] = c
	return c
}

// settle closes a call, and reports whether it was open. It needs r.mu held.
func (r *relay) settle(c *call) bool {
	if c == nil || c.ctx.Err() != nil {
		return false
	}
	delete(r.open, keyOf(c.request.ID))
	c.cancel()
	return true
}

func (r *relay) fromServer(p packet) {
	forClient := r.account(p)
	if forClient {
		_ = r.write(p.line) // a client that has gone also closes its input, which ends the relay
	}
}

// account settles the calls that p answers, and says whether the client gets it.
func (r *relay) account(p packet) (forClient bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch m := p.only(); {
	case m.Method == methodProgress:
		return !r.withholdsProgress && !r.staleTokens[keyOf(m.Params.ProgressToken)]
	case m.isResponse():
		key := keyOf(m.ID)
		if r.staleIDs[key] {
			return false
		}
		if c := r.open[key]; c != nil && c.stopping && m.isFailure() {
			select {
			case c.failed <- p:
			default:
			}
			return false
		}
	}
	for _, m := range p.messages {
		if m.isResponse() {
			r.settle(r.open[keyOf(m.ID)])
		}
	}
	return true
}

func (r *relay) write(line []byte) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.midLine { // the server died halfway through a message
		line = append([]byte("\n"), line...)
	}
	r.midLine = line[len(line)-1] != '\n'
	_, err := r.client.Out.Write(line)
	return err
}

// end fails the calls that the server will now never answer.
func (r *relay) end(why string) {
	r.mu.Lock()
	r.serverGone = true
	open := slices.Collect(maps.Values(r.open))
	r.mu.Unlock()
	why += " before it answered. The call's outcome is unknown: " +
		"restart or reconnect this MCP server, and check before you retry."
	for _, c := range open {
		r.fromServer(errorResponse(c.request.ID, why))
	}
	r.guards.Wait()
}
