//go:build linux

package limits

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/internal/testbed"
)

// post sends one body many times without copying it. With chunked, the server is not told its length.
func post(t *testing.T, c testbed.Caller, route, body string, chunked bool) (string, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, c.Server.URL+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	if chunked {
		request.ContentLength = -1
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.Token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := c.Server.HTTP.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

// Each limit is passed by as much as a request can hold, all at once.
func TestEveryLimitRefusesUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	s := startCapped(t)
	const room = 8*mib - kib
	huge := strings.Repeat("x", room)
	list := func(item string) string { return "[" + strings.Repeat(item+",", room/(len(item)+1)) + item + "]" }
	fields := "{" + strings.Join(numbered(`"%x":0`, room/10), ",") + "}"
	const tools = "POST /v1/tools/"
	cases := []struct{ name, route, body, code string }{
		{"value", tools + "write_blackboard", `{"key":"k","value":"` + huge + `"}`, "too_large"},
		{"value after an append", tools + "write_blackboard", `{"key":"full","mode":"append","value":"x"}`, "too_large"},
		{"value that is no string", tools + "write_blackboard", `{"key":"k","value":` + list("0") + `}`, "too_large"},
		{"message", tools + "send_message", `{"to":"ada","body":"` + huge + `"}`, "too_large"},
		{"inbox", tools + "send_message", `{"to":"ada","body":"x"}`, "inbox_full"},
		{"key", tools + "write_blackboard", `{"value":"v","key":"` + huge + `"}`, "invalid_argument"},
		{"name", tools + "team_add_member", `{"name":"` + huge + `"}`, "invalid_argument"},
		{"NUL", tools + "write_blackboard", `{"key":"k","value":"` + huge + `\u0000"}`, "invalid_argument"},
		{"UTF-8", tools + "write_blackboard", `{"key":"k","value":"` + huge + "\xe9\"}", "invalid_argument"},
		{"tasks", tools + "task_create_batch", `{"tasks":` + list(`{"subject":"s"}`) + `}`, "too_many"},
		{"conditions", tools + "safe_wait", `{"keys":` + list(`"k"`) + `}`, "too_many"},
		{"arguments", tools + "team_status", fields, "invalid_argument"},
		{"nesting", tools + "write_blackboard", `{"key":"k","value":` + strings.Repeat("[", room), "invalid_argument"},
		{"value over MCP", "POST /mcp", overMCP("write_blackboard", `{"key":"k","value":"`+huge+`"}`), "too_large"},
		{"MCP batch", "POST /mcp", list(`{"jsonrpc":"2.0","method":"ping"}`), "too_many"},
	}
	leads := make([]testbed.Caller, 4)
	for i := range leads {
		team := s.NewTeam(t, "ada")
		leads[i] = team.Lead
		team.Lead.Call("write_blackboard", args{"key": "full", "value": huge[:mib]})
		for range 16 {
			team.Lead.Call("send_message", args{"to": "ada", "body": huge[:64*kib]})
		}
	}
	answers := make([]string, len(cases))
	var all errgroup.Group
	for i, c := range cases {
		all.Go(func() (err error) {
			answers[i], err = insist(t, leads[i%len(leads)], c.route, c.body, false)
			return err
		})
	}
	stillSteers(t, s)
	require.NoError(t, all.Wait())
	for i, c := range cases {
		require.Less(t, len(answers[i]), 2*kib, "the refusal of the %s repeats it", c.name)
		require.Contains(t, answers[i], c.code, c.name)
	}
	for _, lead := range leads {
		require.Equal(t, 1, lead.Call("list_blackboard", nil).Int("keys.0.version"))
	}
}

// insist sends again what a busy server has found no room for.
func insist(t *testing.T, c testbed.Caller, route, body string, chunked bool) (string, error) {
	for {
		if answer, err := post(t, c, route, body, chunked); !strings.Contains(answer, "Too many large requests") {
			return answer, err
		}
	}
}

func TestOversizedRequestIsRefusedBeforeItsBodyIsSent(t *testing.T) {
	t.Parallel()
	s := startCapped(t)
	team := s.NewTeam(t)
	for route, length := range map[string]int{
		"POST /v1/tools/team_status": 8*mib + 1, "POST /mcp": 1 << 30, "PUT /v1/teams/" + team.Name + "/blackboard/k": mib + 1,
	} {
		response, err := http.ReadResponse(bufio.NewReader(stall(t, s, head(route, team.Lead.Token, length))), nil)
		require.NoError(t, err)
		require.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode, route)
	}
	answer, err := post(t, team.Lead, "PUT /v1/teams/"+team.Name+"/blackboard/k", strings.Repeat("x", mib+1), true)
	require.NoError(t, err)
	require.Contains(t, answer, "too_large")
}

func TestMoreMaximalRequestsThanFitInMemoryAreAllServed(t *testing.T) {
	t.Parallel()
	s := startCapped(t)
	names := numbered("m%d", 16)
	team := s.NewTeam(t, names...)
	body := strings.Repeat(" ", 8*mib)
	answers := make([]string, headroom/len(body)*3/2)
	var all errgroup.Group
	for i := range answers {
		member := team.Member(names[i%len(names)])
		all.Go(func() (err error) {
			answers[i], err = insist(t, member, "POST /v1/tools/list_blackboard", body, i%3 == 0)
			return err
		})
	}
	stillSteers(t, s)
	require.NoError(t, all.Wait())
	for _, answer := range answers {
		require.Contains(t, answer, `"keys":[]`)
	}
	awaitHeld(t, s, "all room is given back", 0)
}

func TestParkedWaitsAreBoundedInNumberAndInSize(t *testing.T) {
	t.Parallel()
	s := startCapped(t)
	team := s.NewTeam(t, "many", "large")
	park := func(c testbed.Caller, n int, body string) (waits []*testbed.Pending) {
		for range n {
			waits = append(waits, c.GoRequest("POST", "/v1/tools/safe_wait", body))
		}
		return waits
	}
	const wait = `{"keys":"go","timeout":280}`
	waits := slices.Concat(park(team.Member("many"), 257, wait), park(team.Member("large"), 5, strings.Repeat(" ", 2*mib-len(wait))+wait))
	testbed.Until(t, "all that may have parked", func() bool {
		m := s.Metrics(t)
		return m["teamboard_waits_parked"] == 256+4 && m[`teamboard_waits_total{reason="refused"}`] == 2
	})
	team.Member("large").Call("write_blackboard", args{"key": "go", "value": strings.Repeat("x", mib)})
	codes := map[string]int{}
	for _, wait := range waits {
		codes[wait.Response().Code()]++
	}
	require.Equal(t, map[string]int{"": 256 + 4, "too_many": 2}, codes)
}
