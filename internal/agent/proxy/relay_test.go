package proxy

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/safewait"
)

// tape records the lines that one side gets.
type tape struct {
	mu     sync.Mutex
	lines  string
	broken bool
}

func (t *tape) Write(line []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.broken {
		return 0, io.ErrClosedPipe
	}
	t.lines += string(line)
	return len(line), nil
}

func (t *tape) send(_ context.Context, p packet) { _, _ = t.Write(p.line) }
func (*tape) closeInput()                        {}

// take returns what has come since the last take, once all is quiet.
func (t *tape) take() string {
	synctest.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := t.lines
	t.lines = ""
	return lines
}

type rig struct {
	*relay
	inbox              safewait.Inbox
	toClient, toServer tape
}

func (r *rig) clientSays(line string) { r.fromClient(parse([]byte(line))) }
func (r *rig) serverSays(line string) { r.fromServer(parse([]byte(line))) }

const (
	build    = `{"id":"c1","method":"tools/call","params":{"name":"build","_meta":{"progressToken":5}}}` + "\n"
	progress = `{"method":"notifications/progress","params":{"progressToken":5}}` + "\n"
	success  = `{"id":"c1","result":{"content":[]}}` + "\n"
	cancel   = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"reason":"TOOL_INTERRUPTED_BY_STEERING","requestId":"c1"}}` + "\n"
)

// steered runs a test on a relay whose one open request has just been steered.
func steered(t *testing.T, request string, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{}
		r.relay = newRelay(Client{Out: &r.toClient, Guard: &safewait.Guard{Steers: &r.inbox}})
		r.server = &r.toServer
		defer r.end("The test ended")
		r.clientSays(request)
		require.Equal(t, request, r.toServer.take())
		time.Sleep(time.Second)
		r.inbox.Send(safewait.Message{Content: "change course"})
		synctest.Wait()
		test(t, r)
	})
}

func TestACancelledCallIsWaitedForOneSecond(t *testing.T) {
	steered(t, build, func(t *testing.T, r *rig) {
		require.Equal(t, cancel, r.toServer.take())
		time.Sleep(time.Second - time.Nanosecond)
		r.serverSays(progress)
		require.Equal(t, progress, r.toClient.take())
		time.Sleep(time.Nanosecond)
		require.Regexp(t, `^{"id":"c1",.*TOOL_INTERRUPTED_BY_STEERING.*change course.*"isError":true}}\n$`, r.toClient.take())
		require.Empty(t, r.inbox.Take())

		r.serverSays(progress)
		r.serverSays(success)
		require.Empty(t, r.toClient.take(), "the call has had its answer")

		r.clientSays(build)
		r.serverSays(progress)
		r.serverSays(success)
		require.Equal(t, progress+success, r.toClient.take(), "a new call may reuse its id and token")
	})
}

func TestACancelledCallThatSucceedsKeepsItsResult(t *testing.T) {
	steered(t, build, func(t *testing.T, r *rig) {
		r.serverSays(success)
		time.Sleep(time.Minute)
		require.Equal(t, success, r.toClient.take())
		require.Len(t, r.inbox.Take(), 1)
	})
}

func TestACancelledCallThatFailsIsReportedAtOnce(t *testing.T) {
	for failure, kept := range map[string]string{
		`{"id":"c1","error":{"code":-32800,"message":"cancelled"}}`:                              "",
		`{"id":"c1","result":{"isError":true,"content":[{"type":"text","text":"3 of 9 done"}]}}`: "3 of 9 done",
	} {
		steered(t, build, func(t *testing.T, r *rig) {
			r.serverSays(failure + "\n")
			require.Regexp(t, `^{.*change course.*`+kept+`.*}\n$`, r.toClient.take())
		})
	}
}

func TestAServerThatDiesOfTheCancellationStillYieldsTheSteer(t *testing.T) {
	steered(t, build, func(t *testing.T, r *rig) {
		r.serverSays(`{"half":`)
		r.end("The server ended")
		require.Regexp(t, `^{"half":\n{.*change course.*}\n$`, r.toClient.take())
	})
}

func TestAnInterruptionNamesItsTypeWhereTheProtocolAsks(t *testing.T) {
	request := strings.Replace(build, `"progressToken":5`, `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`, 1)
	steered(t, request, func(t *testing.T, r *rig) {
		time.Sleep(time.Second)
		require.Contains(t, r.toClient.take(), `"resultType":"complete"`)
	})
}

func TestTheClientsOwnCancellationGetsNoAnswerAndDeliversNothing(t *testing.T) {
	steered(t, build, func(t *testing.T, r *rig) {
		own := `{"method":"notifications/cancelled","params":{"requestId":"\u00631"}}` + "\n"
		r.clientSays(own)
		time.Sleep(time.Minute)
		require.Equal(t, cancel+own, r.toServer.take())
		require.Empty(t, r.toClient.take())
		require.Len(t, r.inbox.Take(), 1)
	})
}

func TestASteerThatCouldNotBeWrittenStaysQueued(t *testing.T) {
	steered(t, build, func(t *testing.T, r *rig) {
		r.toClient.mu.Lock()
		r.toClient.broken = true
		r.toClient.mu.Unlock()
		time.Sleep(time.Minute)
		require.Len(t, r.inbox.Take(), 1)
	})
}

func TestOnlyPlainToolCallsAreCancelled(t *testing.T) {
	for _, request := range []string{
		`{"id":1,"method":"resources/read"}`,
		`{"id":1,"method":"tools/call","params":{"name":"build","task":{}}}`,
		`[{"id":1,"method":"tools/call","params":{"name":"build"}}]`,
	} {
		steered(t, request+"\n", func(t *testing.T, r *rig) {
			time.Sleep(time.Minute)
			require.Empty(t, r.toServer.take()+r.toClient.take())
			r.end("The server ended")
			require.Contains(t, r.toClient.take(), "The server ended before it answered")
		})
	}
}

func TestArgumentsFillInOnlyWhatIsMissing(t *testing.T) {
	for params, want := range map[string]string{
		`{"name":"t"}`: `{"arguments":{"as":"ada"},"name":"t"}`,
		`{"arguments":{"as":"","n":12345678901234567890,"v":"<"}}`: `{"arguments":{"as":"ada","n":12345678901234567890,"v":"<"}}`,
		`{"arguments":{"as":"bob"}}`:                               `{"arguments":{"as":"bob"}}`,
		`{"arguments":"wrong"}`:                                    `{"arguments":"wrong"}`,
		`null`:                                                     `null`,
	} {
		const envelope = `{"id":1,"method":"tools/call","params":`
		r := newRelay(Client{Prepare: func(call *Call) error {
			call.Default("as", "ada")
			return nil
		}})
		got, err := r.prepare(parse([]byte(envelope + params + "}\n")))
		require.NoError(t, err)
		require.Equal(t, envelope+want+"}\n", string(got.line))
	}
}
