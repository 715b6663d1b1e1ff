//go:build agents && linux

package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/teamboard/teamboard/internal/testbed"
)

// patience is for a CLI to start or take a step, on a loaded machine.
const patience = 120 * time.Second

// summary is the answer to any request that offers no tools, such as for a title or a compaction.
const (
	summary     = "<summary><state_snapshot>" + summaryText + "</state_snapshot></summary>"
	summaryText = "Some work was done."
)

// model stands in for every vendor's API. It hands each request to the test, which answers it.
type model struct {
	url      string
	t        *testing.T
	requests map[string]chan *request
	answers  atomic.Int64
	// summarised is the size that a summary reports of its input.
	summarised atomic.Int64
	// refusal, unless 0, is the HTTP status that every request gets at once. refusals counts those.
	refusal, refusals atomic.Int64
	// input and output add up the tokens that the test's answers have reported.
	input, output atomic.Int64
}

// request is one call of a CLI to its model. It waits until the test answers.
type request struct {
	body   string
	cli    *cli
	t      *testing.T
	tokens int
	answer chan answer
	// abandoned is closed when the CLI hangs up, or has had its answer.
	abandoned <-chan struct{}
}

func newModel(t *testing.T) *model {
	m := &model{t: t, requests: map[string]chan *request{}}
	mux := http.NewServeMux()
	for _, c := range clis {
		m.requests[c.name] = make(chan *request)
		mux.HandleFunc("POST /"+c.name+"/", func(w http.ResponseWriter, r *http.Request) { m.serve(c, w, r) })
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) serve(c *cli, w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var offered struct{ Tools []any }
	if json.Unmarshal(body, &offered) != nil || strings.Contains(strings.ToLower(r.URL.Path), "count") {
		http.NotFound(w, r)
		return
	}
	if status := int(m.refusal.Load()); status != 0 {
		m.refusals.Add(1)
		refuse(w, status)
		return
	}
	a := answer{text: summary, tokens: int(m.summarised.Load())}
	if len(offered.Tools) > 0 || bytes.Contains(body, []byte(`"additional_tools"`)) { // Codex's default model
		req := &request{body: string(body), cli: c, t: m.t, tokens: 100}
		req.answer = make(chan answer, 1)
		req.abandoned = r.Context().Done()
		var answered bool
		a, answered = m.await(req)
		if !answered {
			return
		}
		m.input.Add(int64(a.tokens))
		m.output.Add(1)
	}
	a.id = fmt.Sprint("call_", m.answers.Add(1))
	if strings.HasSuffix(r.URL.Path, ":generateContent") {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, jsonText(geminiAnswer(a)))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	c.api(w, a)
	if a.unfinished {
		_ = http.NewResponseController(w).Flush() // it fails only if the CLI has hung up
		select {
		case <-r.Context().Done():
		case <-m.t.Context().Done():
		}
	}
}

// await hands a request to the test, and waits for the test's answer.
func (m *model) await(req *request) (answer, bool) {
	hand := m.requests[req.cli.name]
	for {
		select {
		case hand <- req:
			hand = nil
		case a := <-req.answer:
			return a, true
		case <-req.abandoned:
			return answer{}, false
		case <-m.t.Context().Done():
			return answer{}, false
		}
	}
}

// next waits for a CLI's next request, from any of its processes or subagents.
func (m *model) next(c *cli) *request {
	m.t.Helper()
	return m.nextUnless(c, nil)
}

// nextWith passes over the requests that lack a text, such as those of turns that were interrupted.
func (m *model) nextWith(c *cli, text string) *request {
	m.t.Helper()
	for {
		if req := m.next(c); req.contains(text) {
			return req
		}
	}
}

func (m *model) nextUnless(c *cli, exited <-chan struct{}) *request {
	m.t.Helper()
	select {
	case req := <-m.requests[c.name]:
		return req
	case <-exited:
		m.t.Fatalf("%s exited with no further request to its model", c.name)
	case <-time.After(patience):
		m.t.Fatalf("%s sent its model no request in %s", c.name, patience)
	}
	return nil
}

func (r *request) use(call toolCall) { r.answer <- answer{call: &call, tokens: r.tokens} }

// call answers with a call of one of teamboard's tools.
func (r *request) call(tool string, a testbed.Args) {
	if a == nil {
		a = args{}
	}
	r.use(toolCall{toolName: r.cli.mcpTool("teamboard", tool), args: a})
}

func (r *request) shell(command string) { r.use(r.cli.shell(command)) }

// say ends the turn.
func (r *request) say(text string) { r.answer <- answer{text: text, tokens: r.tokens} }

// begin sends the start of an answer, and never the rest.
func (r *request) begin(text string) { r.answer <- answer{text: text, unfinished: true} }

// has and lacks check what the model is told. A failure shows the last of it.
func (r *request) has(texts ...string) *request {
	r.t.Helper()
	for _, text := range texts {
		if !r.contains(text) {
			r.t.Fatalf("%s's request lacks %q. It ends:\n%s", r.cli.name, text, r.tail())
		}
	}
	return r
}

// once checks that the model is told each text exactly one time.
func (r *request) once(texts ...string) *request {
	r.t.Helper()
	for _, text := range texts {
		if count := strings.Count(r.body, text); count != 1 {
			r.t.Fatalf("%s's request has %q %d times. It ends:\n%s", r.cli.name, text, count, r.tail())
		}
	}
	return r
}

func (r *request) lacks(text string) *request {
	r.t.Helper()
	if r.contains(text) {
		r.t.Fatalf("%s's request has %q. It ends:\n%s", r.cli.name, text, r.tail())
	}
	return r
}

func (r *request) contains(text string) bool { return strings.Contains(r.body, text) }

func (r *request) tail() string {
	var all struct{ Messages, Input, Contents json.RawMessage }
	_ = json.Unmarshal([]byte(r.body), &all) // serve has parsed it
	history := string(all.Messages) + string(all.Input) + string(all.Contents)
	return history[max(0, len(history)-3000):]
}
