//go:build unix

package interrupt

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// everything is the program of the npm package @modelcontextprotocol/server-everything.
const everything = "mcp-server-everything"

// tour is a request of each kind whose answer does not depend on the time.
var tour = [][2]string{
	{"ping", `{}`},
	{"tools/list", `{}`},
	{"tools/call", `{"name":"echo","arguments":{"message":"héllo <&> \u2028 😀"}}`},
	{"tools/call", `{"name":"get-sum","arguments":{"a":1e3,"b":0.10}}`},
	{"tools/call", `{"name":"get-sum","arguments":{"a":"wrong"}}`},
	{"tools/call", `{"name":"get-tiny-image","arguments":{}}`},
	{"tools/call", `{"name":"get-structured-content","arguments":{"location":"Chicago"}}`},
	{"tools/call", `{"name":"trigger-long-running-operation","arguments":{"duration":0.4,"steps":4},"_meta":{"progressToken":7}}`},
	{"tools/call", `{"name":"trigger-sampling-request","arguments":{"prompt":"hi"}}`},
	{"tools/call", `{"name":"trigger-elicitation-request","arguments":{}}`},
	{"tools/call", `{"name":"no-such-tool"}`},
	{"prompts/list", `{}`},
	{"prompts/get", `{"name":"args-prompt","arguments":{"city":"Oslo"}}`},
	{"completion/complete", `{"ref":{"type":"ref/prompt","name":"completable-prompt"},"argument":{"name":"department","value":"E"}}`},
	{"resources/list", `{}`},
	{"resources/templates/list", `{}`},
	{"resources/read", `{"uri":"demo://resource/static/document/architecture.md"}`},
	{"logging/setLevel", `{"level":"debug"}`},
	{"no/such/method", `{}`},
}

var clientAnswers = map[string]string{
	"sampling/createMessage": `{"role":"assistant","model":"m","content":{"type":"text","text":"sampled"}}`,
	"elicitation/create":     `{"action":"decline"}`,
}

// takeTour returns every line that the server sent.
func takeTour(t *testing.T, p *process) (transcript []string) {
	p.Stdout = nil
	stdin, err := p.StdinPipe()
	require.NoError(t, err)
	stdout, err := p.StdoutPipe()
	require.NoError(t, err)
	p.start()
	defer p.wait()
	defer stdin.Close()
	defer time.AfterFunc(testbed.Patience, func() { stdout.Close() }).Stop()

	lines := bufio.NewReader(stdout)
	request := func(id int, method, params string) {
		fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		for {
			line, err := lines.ReadString('\n')
			require.NoError(t, err, p.stderr.String())
			transcript = append(transcript, line)
			var m struct {
				ID     json.RawMessage
				Method string
			}
			require.NoError(t, json.Unmarshal([]byte(line), &m))
			if m.Method == "" {
				return
			}
			if m.ID != nil {
				fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, clientAnswers[m.Method])
			}
		}
	}
	request(0, "initialize", `{"protocolVersion":"2025-11-25","capabilities":{"sampling":{},"elicitation":{}},"clientInfo":{"name":"tour","version":"1"}}`)
	_, err = io.WriteString(stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	require.NoError(t, err)
	for i, stop := range tour {
		request(i+1, stop[0], stop[1])
	}
	// When the server announces its late tools is up to its event loop.
	slices.SortStableFunc(transcript, func(a, b string) int {
		return strings.Count(a, "tools/list_changed") - strings.Count(b, "tools/list_changed")
	})
	return transcript
}

func TestEverythingAnswersThroughTheProxyAsItDoesDirectly(t *testing.T) {
	t.Parallel()
	server := testbed.Need(t, everything)
	_, ada := newTeam(t)
	alone := prepare(t, ada.Env())
	alone.Path, alone.Args = server, []string{server}
	direct := takeTour(t, alone)
	for _, text := range []string{"notifications/progress", "tools/list_changed", "sampling/createMessage", "sampled", "elicitation/create", "Oslo"} {
		require.Contains(t, strings.Join(direct, ""), text)
	}
	require.Equal(t, direct, takeTour(t, prepare(t, ada.Env(), "proxy", "--", server)))
}

// This server neither stops nor answers when a call is cancelled.
func TestEverythingsLongOperationEndsOnASteer(t *testing.T) {
	t.Parallel()
	server := testbed.Need(t, everything)
	team, ada := newTeam(t)
	a := connect(t, withSessions, ada.Env(), "proxy", "--", server)
	long := a.park(a.ctx, "trigger-long-running-operation", testbed.Args{"duration": 120, "steps": 1200})
	id := steer(team.Lead, "ada", "enough")
	requireInterrupted(t, <-long, id, "enough")
	require.Equal(t, answer{text: "Echo: still here"}, a.call("echo", testbed.Args{"message": "still here"}))
	require.NoError(t, a.Process.Signal(syscall.SIGTERM))
}
