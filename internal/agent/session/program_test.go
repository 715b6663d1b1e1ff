package session

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The tests of this package play the program's part, line by line. tests/agents has the real programs.

const patience = 20 * time.Second

// program is the far end of a session's pipes.
type program struct {
	t       *testing.T
	launch  *Launch
	input   chan sent
	output  *io.PipeWriter
	opened  chan error
	session Session
}

// sent is a line that the session has written.
type sent struct {
	text   string
	ID     json.RawMessage
	Method string

	UUID      string
	RequestID string `json:"request_id"`
	Params    struct{ ClientUserMessageID string }
}

func start(t *testing.T, spec Spec) *program { return startWithin(t, spec, patience) }

// startWithin begins to open a session.
func startWithin(t *testing.T, spec Spec, limit time.Duration) *program {
	spec.Command = append([]string{"/opt/agent"}, spec.Command...)
	spec.Teamboard = "/opt/teamboard"
	if spec.Dir == "" {
		spec.Dir = t.TempDir()
	}
	launch, err := Prepare(spec)
	require.NoError(t, err)
	t.Cleanup(launch.Close)
	theirInput, stdin := io.Pipe()
	stdout, theirOutput := io.Pipe()
	t.Cleanup(func() { theirOutput.Close() })

	p := &program{t: t, launch: launch, input: make(chan sent, 100), output: theirOutput, opened: make(chan error, 1)}
	go func() {
		for lines := bufio.NewScanner(theirInput); lines.Scan(); {
			line := sent{text: lines.Text()}
			_ = json.Unmarshal(lines.Bytes(), &line)
			p.input <- line
		}
	}()
	go func() {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		session, err := launch.Open(ctx, stdin, stdout)
		p.session = session
		p.opened <- err
	}()
	return p
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// read returns the session's next line, which must have these texts.
func (p *program) read(texts ...string) sent {
	p.t.Helper()
	line := receive(p.t, p.input)
	for _, text := range texts {
		require.Contains(p.t, line.text, text)
	}
	return line
}

func (p *program) print(format string, values ...any) {
	p.t.Helper()
	_, err := fmt.Fprintf(p.output, format+"\n", values...)
	require.NoError(p.t, err)
}

func (p *program) answer(request sent, result string) {
	p.t.Helper()
	p.print(`{"id":%s,"result":%s}`, request.ID, result)
}

func (p *program) refuse(request sent, code int, text string) {
	p.t.Helper()
	p.print(`{"id":%s,"error":{"code":%d,"message":%q}}`, request.ID, code, text)
}

func (p *program) send(id, body string) {
	p.t.Helper()
	require.NoError(p.t, p.session.Send(p.t.Context(), Text{ID: id, Body: body}))
}

// event returns the next event but for Alive, which must be of this kind.
func (p *program) event(kind Kind) Event {
	p.t.Helper()
	for {
		event := receive(p.t, p.session.Events())
		if event.Kind != Alive {
			require.Equal(p.t, kind, event.Kind, "%+v", event)
			return event
		}
	}
}

// until passes over the events of other kinds.
func (p *program) until(kind Kind) Event {
	p.t.Helper()
	for {
		event := receive(p.t, p.session.Events())
		if event.Kind == kind {
			return event
		}
		require.NotEmpty(p.t, event.Kind, "the session has ended: %v", p.session.Err())
	}
}

// interrupt begins an interrupt, and returns where its result will come.
func (p *program) interrupt() <-chan error {
	done := make(chan error, 1)
	go func() { done <- p.session.Interrupt(p.t.Context()) }()
	return done
}
