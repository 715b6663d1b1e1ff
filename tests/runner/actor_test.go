//go:build unix

package runner

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// With this variable the test binary is a live agent. It joins its standard input and output to that
// address, where the test speaks the Agent Client Protocol in its place.
const actorVariable = "ACTOR_ADDRESS"

func beActor(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	dir, _ := os.Getwd()
	err = json.NewEncoder(conn).Encode(birth{PID: os.Getpid(), Args: os.Args[1:], Env: os.Environ(), Dir: dir})
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		os.Exit(0)
	}()
	_, err = io.Copy(os.Stdout, conn)
	return err
}

// startLive is start with the live agent "actor" too. Profile is more lines of its table.
func (s *stage) startLive(as testbed.Caller, settings, profile string) *runner {
	self, err := os.Executable()
	require.NoError(s.t, err)
	const table = "%s\n[agents.actor]\ncommand = [%q]\nprotocol = 'acp'\nenv = { %s = %q }\n%s\n"
	return s.start(as, fmt.Sprintf(table, settings, self, actorVariable, s.address, profile))
}

// actor is a running live agent.
type actor struct {
	*puppet
	heard    chan testbed.JSON // what the runner sends, until the process ends
	session  string
	resumed  bool
	promptID any
	calls    int
}

// nextSilentActor waits for the next live agent to start, and answers nothing.
func (s *stage) nextSilentActor() *actor {
	s.t.Helper()
	a := &actor{puppet: s.next(), heard: make(chan testbed.JSON, 100)}
	go func() {
		defer close(a.heard)
		lines := bufio.NewScanner(a.replies)
		lines.Buffer(nil, 10<<20)
		for lines.Scan() {
			var message testbed.JSON
			_ = json.Unmarshal(lines.Bytes(), &message) // the test fails on what it then expects
			a.heard <- message
		}
	}()
	return a
}

// nextActor also opens its session, or loads the one that the runner names.
func (s *stage) nextActor() *actor {
	s.t.Helper()
	a := s.nextSilentActor()
	a.open(true)
	return a
}

// addActor adds a live member, and returns it in its first turn.
func (s *stage) addActor(team *testbed.Team, name, firstMessage string) *actor {
	s.t.Helper()
	team.User.Call("team_add_member", args{"name": name, "agent": "actor", "prompt": firstMessage})
	a := s.nextActor()
	require.Equal(s.t, name, a.Name)
	a.prompt()
	return a
}

// addIdleActor adds a live member and ends its first turn.
func (s *stage) addIdleActor(team *testbed.Team, name string) *actor {
	s.t.Helper()
	a := s.addActor(team, name, "")
	a.finish()
	awaitStatus(s.t, team, name, "idle")
	return a
}

func (a *actor) greet(canResume bool) {
	hello := a.expect("initialize")
	a.answer(hello.Get("id"), args{"protocolVersion": 1, "agentCapabilities": args{"loadSession": canResume}})
}

func (a *actor) open(canResume bool) {
	a.t.Helper()
	a.greet(canResume)
	request := a.expect("session/new", "session/load")
	a.resumed = request.Str("method") == "session/load"
	a.session = rand.Text()
	if a.resumed {
		a.session = request.Str("params.sessionId")
	}
	a.answer(request.Get("id"), args{"sessionId": a.session})
}

// expect returns the runner's next message, which must have one of these methods. An answer has the method "".
func (a *actor) expect(methods ...string) testbed.JSON {
	a.t.Helper()
	select {
	case message, alive := <-a.heard:
		require.True(a.t, alive, "%s was ended while it expected %q", a.Name, methods)
		require.Contains(a.t, methods, message.Str("method"), "%s got %s", a.Name, message)
		return message
	case <-time.After(testbed.Patience):
		a.t.Fatalf("%s got no %q", a.Name, methods)
		return nil
	}
}

// hearsNothing is a wait that no event can end.
func (a *actor) hearsNothing(d time.Duration) {
	a.t.Helper()
	select {
	case message := <-a.heard:
		a.t.Fatalf("%s got %s", a.Name, message)
	case <-time.After(d):
	}
}

func (a *actor) awaitEnd() {
	a.t.Helper()
	for late := time.After(testbed.Patience); ; {
		select {
		case _, alive := <-a.heard:
			if !alive {
				return
			}
		case <-late:
			a.t.Fatalf("%s is still running", a.Name)
		}
	}
}

func (a *actor) kill() {
	a.t.Helper()
	require.NoError(a.t, syscall.Kill(a.PID, syscall.SIGKILL))
	a.awaitEnd()
}

func (a *actor) send(message args) {
	message["jsonrpc"] = "2.0"
	require.NoError(a.t, json.NewEncoder(a.conn).Encode(message))
}

func (a *actor) answer(id any, result args) { a.send(args{"id": id, "result": result}) }

func (a *actor) update(update args) {
	a.send(args{"method": "session/update", "params": args{"sessionId": a.session, "update": update}})
}

// prompt waits for the next one.
func (a *actor) prompt() string {
	a.t.Helper()
	request := a.expect("session/prompt")
	a.promptID = request.Get("id")
	return strings.Join(request.Pluck("params.prompt", "text"), "")
}

func (a *actor) say(text string) {
	a.update(args{"sessionUpdate": "agent_message_chunk", "content": args{"type": "text", "text": text}})
}

func (a *actor) finish() { a.answer(a.promptID, args{"stopReason": "end_turn"}) }

// finishUsing ends the turn with its tokens, and the session's cost so far.
func (a *actor) finishUsing(input, output int, cost float64) {
	a.update(args{"sessionUpdate": "usage_update", "used": 1, "size": 100, "cost": args{"amount": cost, "currency": "USD"}})
	usage := args{"inputTokens": input, "outputTokens": output, "totalTokens": input + output}
	a.answer(a.promptID, args{"stopReason": "end_turn", "usage": usage})
}

func (a *actor) fail(code int, message string) {
	a.send(args{"id": a.promptID, "error": args{"code": code, "message": message}})
}

// obeyCancel waits to be interrupted, and ends the turn.
func (a *actor) obeyCancel() {
	a.t.Helper()
	a.expect("session/cancel")
	a.answer(a.promptID, args{"stopReason": "cancelled"})
}

func command(line string) args {
	return args{"kind": "execute", "title": "Shell", "rawInput": args{"command": line}}
}

func edit(path string) args {
	return args{"kind": "edit", "title": "Edit", "locations": []args{{"path": path}}}
}

func teamTool(name string) args { return args{"kind": "other", "title": "mcp__teamboard__" + name} }

func (a *actor) newCallID() string {
	a.calls++
	return fmt.Sprint("call-", a.calls)
}

// use starts a tool, and returns once the runner has seen it.
func (a *actor) use(team *testbed.Team, tool args) (id string) {
	a.t.Helper()
	before := len(activity(team, a.Name, "tool"))
	id = a.newCallID()
	tool["sessionUpdate"] = "tool_call"
	tool["toolCallId"] = id
	tool["status"] = "in_progress"
	a.update(tool)
	testbed.Until(a.t, "the tool is reported", func() bool { return len(activity(team, a.Name, "tool")) > before })
	return id
}

func (a *actor) endTool(id, output string) {
	content := []args{{"type": "content", "content": args{"type": "text", "text": output}}}
	a.update(args{"sessionUpdate": "tool_call_update", "toolCallId": id, "status": "completed", "content": content})
}

// request asks for a permission. permitted waits for the answer.
func (a *actor) request(tool args) {
	id := a.newCallID()
	tool["toolCallId"] = id
	options := []args{
		{"optionId": "yes", "name": "Yes", "kind": "allow_once"},
		{"optionId": "no", "name": "No", "kind": "reject_once"},
	}
	a.send(args{"id": id, "method": "session/request_permission", "params": args{"sessionId": a.session, "toolCall": tool, "options": options}})
}

func (a *actor) permitted() bool {
	a.t.Helper()
	answer := a.expect("")
	a.endTool(answer.Str("id"), "")
	return answer.Str("result.outcome.optionId") == "yes"
}

// refusal expects the answer no, and returns the reason, which comes as the next prompt.
func (a *actor) refusal() string {
	a.t.Helper()
	require.False(a.t, a.permitted())
	a.finish()
	return a.prompt()
}

// activity returns a member's lines of one kind.
func activity(team *testbed.Team, name, kind string) []string {
	var lines []string
	for _, line := range team.User.Call("member_activity", args{"member": name}).List("activity") {
		if line.Str("kind") == kind {
			lines = append(lines, line.Str("text"))
		}
	}
	return lines
}

func send(from testbed.Caller, to, mode, body string) (id string) {
	return from.Call("send_message", args{"to": to, "mode": mode, "body": body}).Str("id")
}

func stateOf(team *testbed.Team, message string) string {
	return team.User.Call("message_get", args{"id": message}).Str("recipients.0.state")
}

func awaitDelivery(t *testing.T, team *testbed.Team, message string) {
	t.Helper()
	testbed.Until(t, message+" is delivered", func() bool { return stateOf(team, message) == "delivered" })
}

func requireOnce(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		require.Equal(t, 1, strings.Count(text, part), "%q in:\n%s", part, text)
	}
}

// aMoment is longer than the runner takes to act on a message, a grace period included.
const aMoment = 600 * time.Millisecond
