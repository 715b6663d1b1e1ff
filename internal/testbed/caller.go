package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Caller calls a server with one token, in plain HTTP, so that a fault of the Go client hides none of the server's.
type Caller struct {
	Server   *Server
	Token    string
	Team, As string // Added to each tool call's arguments, if set.
	Name     string // The member, if it is one.

	t testing.TB
}

// Caller returns a caller with this token; "" sends none.
func (s *Server) Caller(t testing.TB, token string) Caller {
	return Caller{Server: s, Token: token, t: t}
}

// Operator returns a caller with the operator's token and no team.
func (s *Server) Operator(t testing.TB) Caller { return s.Caller(t, s.OperatorToken) }

// On is the same caller at another node.
func (c Caller) On(node *Server) Caller {
	c.Server = node
	return c
}

// In is the same caller, failing another test, such as a subtest.
func (c Caller) In(t testing.TB) Caller {
	c.t = t
	return c
}

// Env is the environment of a client command that acts as this caller.
func (c Caller) Env() []string {
	env := Environ("TEAMBOARD_URL="+c.Server.URL, "TEAMBOARD_TOKEN="+c.Token)
	if c.Team != "" {
		env = append(env, "TEAMBOARD_TEAM="+c.Team)
	}
	if c.As != "" {
		env = append(env, "TEAMBOARD_AS="+c.As)
	}
	return env
}

// Response is a whole HTTP answer.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// JSON decodes the body, or gives nil if it is no JSON object.
func (r Response) JSON() JSON {
	var body JSON
	if json.Unmarshal([]byte(r.Body), &body) != nil {
		return nil
	}
	return body
}

// Code is the error's code, or "" if there is none.
func (r Response) Code() string { return r.JSON().Str("error.code") }

// Open sends a request and leaves the body to be read. Headers are name, value, name, value.
func (c Caller) Open(ctx context.Context, method, path, body string, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.Server.URL+path, bytes.NewReader([]byte(body)))
	if err != nil {
		return nil, err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return c.Server.HTTP.Do(request)
}

func (c Caller) send(ctx context.Context, method, path, body string, headers ...string) (Response, error) {
	response, err := c.Open(ctx, method, path, body, headers...)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(text)}, err
}

// Request sends any request, and fails the test only if no answer comes.
func (c Caller) Request(method, path, body string, headers ...string) Response {
	c.t.Helper()
	return c.GoRequest(method, path, body, headers...).Response()
}

// Try calls a tool, or a route if the name begins with a slash. It never fails the test, so any goroutine may use it.
func (c Caller) Try(ctx context.Context, tool string, args Args, headers ...string) (Response, error) {
	all := Args{}
	if c.Team != "" {
		all["team"] = c.Team
	}
	if c.As != "" {
		all["as"] = c.As
	}
	maps.Copy(all, args)
	body, err := json.Marshal(all)
	if err != nil {
		return Response{}, err
	}
	path := tool
	if !strings.HasPrefix(tool, "/") {
		path = "/v1/tools/" + tool
	}
	return c.send(ctx, http.MethodPost, path, string(body), headers...)
}

// Call calls a tool that must succeed.
func (c Caller) Call(tool string, args Args) JSON {
	c.t.Helper()
	return c.Go(tool, args).Result()
}

// Text calls a tool that must succeed, and returns the text that a model gets.
func (c Caller) Text(tool string, args Args) string {
	c.t.Helper()
	return c.Go(tool, args, "Accept", "text/plain").ok().Body
}

// Fail calls a tool that must be refused with this code, and returns the error object.
func (c Caller) Fail(code, tool string, args Args) JSON {
	c.t.Helper()
	response := c.Go(tool, args).Response()
	require.Equal(c.t, code, response.Code(), "%s answered %d %.2000s", tool, response.Status, response.Body)
	require.Equal(c.t, statusOf[code], response.Status, "the status of %s", code)
	return response.JSON().Obj("error")
}

var statusOf = map[string]int{
	"invalid_argument": 400, "cursor_invalid": 400,
	"unauthenticated": 401, "forbidden": 403, "not_found": 404,
	"already_exists": 409, "version_conflict": 409, "steer_pending": 409, "team_paused": 409, "team_closed": 409,
	"task_taken": 409, "task_blocked": 409, "stale_input": 409, "reserved": 409,
	"cursor_expired": 410, "too_large": 413, "inbox_full": 429, "too_many": 429, "unavailable": 503,
}

// Pending is a call in the background.
type Pending struct {
	t        testing.TB
	tool     string
	cancel   context.CancelFunc
	done     chan struct{}
	response Response
	err      error
}

// Go starts a call in the background. If it is still open when the test ends, it hangs up.
func (c Caller) Go(tool string, args Args, headers ...string) *Pending {
	return c.background(tool, func(ctx context.Context) (Response, error) { return c.Try(ctx, tool, args, headers...) })
}

// GoRequest is Go for any request.
func (c Caller) GoRequest(method, path, body string, headers ...string) *Pending {
	return c.background(path, func(ctx context.Context) (Response, error) { return c.send(ctx, method, path, body, headers...) })
}

func (c Caller) background(tool string, call func(context.Context) (Response, error)) *Pending {
	ctx, cancel := context.WithCancel(c.t.Context())
	p := &Pending{t: c.t, tool: tool, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer cancel()
		p.response, p.err = call(ctx)
	}()
	return p
}

// Park starts a member's wait in the background and returns once the server shows the member as waiting.
func (c Caller) Park(tool string, args Args, headers ...string) *Pending {
	c.t.Helper()
	p := c.Go(tool, args, headers...)
	Until(c.t, c.Name+" is parked in "+tool, func() bool {
		if p.Done() {
			c.t.Fatalf("%s did not park: %d %.2000s %v", tool, p.response.Status, p.response.Body, p.err)
		}
		return c.Presence() == "waiting"
	})
	return p
}

// Presence is what the operator sees of this member. Asking is no sign of life.
func (c Caller) Presence() string {
	c.t.Helper()
	status := c.Server.Operator(c.t).Call("team_status", Args{"team": c.Team, "limit": 1000})
	member := status.Find("members", "name", c.Name)
	require.NotNil(c.t, member, "no member %q in %s", c.Name, status)
	return member.Str("presence")
}

// AwaitPresence returns once this member is "waiting" (parked), "active" or "offline".
func (c Caller) AwaitPresence(presence string) {
	c.t.Helper()
	Until(c.t, c.Name+" is "+presence, func() bool { return c.Presence() == presence })
}

// Done says whether the call has ended.
func (p *Pending) Done() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// HangUp closes the call's connection.
func (p *Pending) HangUp() {
	p.cancel()
	<-p.done
}

// Wait returns how the call ended, even if that was a broken connection.
func (p *Pending) Wait() (Response, error) {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not return within %s", p.tool, Patience)
	}
	return p.response, p.err
}

// Response waits for the answer, whatever its status.
func (p *Pending) Response() Response {
	p.t.Helper()
	response, err := p.Wait()
	require.NoError(p.t, err, p.tool)
	return response
}

func (p *Pending) ok() Response {
	p.t.Helper()
	response := p.Response()
	require.Equal(p.t, http.StatusOK, response.Status, "%s answered %.2000s", p.tool, response.Body)
	return response
}

// Result waits for the answer, which must be a success.
func (p *Pending) Result() JSON {
	p.t.Helper()
	response := p.ok()
	result := response.JSON()
	require.NotNil(p.t, result, "%s answered with no JSON object: %.2000s", p.tool, response.Body)
	return result
}
