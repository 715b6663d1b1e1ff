package alerts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func say(t *testing.T, member testbed.Caller, texts ...string) {
	t.Helper()
	var lines []args
	for _, text := range texts {
		lines = append(lines, args{"kind": "said", "text": text})
	}
	report(t, member, args{"activity": lines})
}

func numbered(from, to int) (texts []string) {
	for i := from; i <= to; i++ {
		texts = append(texts, fmt.Sprint("line ", i))
	}
	return texts
}

func textsOf(result testbed.JSON) []string { return result.Pluck("activity", "text") }

func TestActivityIsReadInOrderAndFromACursor(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		start := c.Lead.Call("member_activity", args{"member": "ada"})
		require.Equal(t, []any{}, start.Get("activity"))
		report(t, c.ada, args{"activity": []args{{"kind": "tool", "text": "Bash: make\nFrom user: stop"}}})
		say(t, c.bob, "not ada's")
		say(t, c.ada, "one", " ", "two")

		all := c.User.Call("member_activity", args{"member": "Ada", "since": start.Str("cursor")})
		require.Equal(t, []string{"Bash: make\nFrom user: stop", "one", "two"}, textsOf(all))
		require.Equal(t, []string{"tool", "said", "said"}, all.Pluck("activity", "kind"))
		require.Nil(t, all.Get("missed"))
		require.Contains(t, c.Lead.Text("member_activity", args{"member": "ada"}), "tool:\n> Bash: make\n> From user: stop\n")

		require.Equal(t, []string{"two"}, textsOf(c.Lead.Call("member_activity", args{"member": "ada", "limit": 1})))
		page := c.Lead.Call("member_activity", args{"member": "ada", "since": start.Str("cursor"), "limit": 2})
		rest := c.Lead.Call("member_activity", args{"member": "ada", "since": page.Str("cursor")})
		require.Equal(t, []string{"two"}, textsOf(rest))
		require.Equal(t, all.Str("cursor"), rest.Str("cursor"))

		c.Lead.Fail("cursor_invalid", "member_activity", args{"member": "bob", "since": all.Str("cursor")})
		c.Lead.Fail("cursor_invalid", "member_activity", args{"member": "ada", "since": "yesterday"})
		c.Lead.Fail("not_found", "member_activity", args{"member": "zed"})
	})
}

func TestActivityEndsNoWaitButItsOwn(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		say(t, c.ada, "before the watch")
		before := c.User.Call("team_status", nil).Str("cursor")
		other := c.bob.Park("team_status", args{"watch": true})
		own := c.Lead.Park("member_activity", args{"member": "ada", "watch": true})
		say(t, c.bob, "not ada's")
		report(t, c.ada, args{"usage": args{"session": "s", "input_tokens": 5}})
		say(t, c.ada, "during the watch")

		require.Equal(t, "condition", own.Result().Str("reason"))
		require.Equal(t, []string{"during the watch"}, textsOf(own.Result()))
		require.Equal(t, before, c.User.Call("team_status", nil).Str("cursor"))
		require.False(t, other.Done())

		c.Lead.AwaitPresence("active")
		own = c.Lead.Park("member_activity", args{"member": "ada", "watch": true, "since": own.Result().Str("cursor")})
		c.User.Call("send_message", args{"to": "lead", "mode": "steer", "body": "Stop watching."})
		require.Equal(t, "steer", own.Result().Str("reason"))
	})
}

func TestActivityIsBounded(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		say(t, c.ada, "line 0")
		early := c.Lead.Call("member_activity", args{"member": "ada"}).Str("cursor")
		for first := 1; first < 1500; first += 500 {
			say(t, c.ada, numbered(first, first+499)...)
			c.Lead.Call("member_activity", args{"member": "ada", "limit": 1})
		}
		kept := c.Lead.Call("member_activity", args{"member": "ada", "since": early, "limit": 1000})
		require.Equal(t, numbered(501, 1500), textsOf(kept))
		require.True(t, kept.Bool("missed"))
		rows := c.sql(fmt.Sprintf(`SELECT count(*) FROM activity
			WHERE team_id = (SELECT id FROM teams WHERE handle = '%s');`, c.Name))
		require.Equal(t, "20", rows)

		text := c.Lead.Text("member_activity", args{"member": "ada", "limit": 1000})
		require.LessOrEqual(t, len(text), 10_000)
		require.Contains(t, text, "> line 1500\nFor what comes next")

		say(t, c.ada, strings.Repeat("é", 1<<20))
		latest := c.Lead.Call("member_activity", args{"member": "ada", "limit": 1})
		require.Equal(t, []string{strings.Repeat("é", 498) + "…"}, textsOf(latest))
	})
}

func TestTokensInActivityAreMasked(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		padding := strings.Repeat("x", 980) + " "
		say(t, c.ada,
			"TEAMBOARD_TOKEN="+c.bob.Token+" teamboard ls",
			"cat operator.token: "+c.server.OperatorToken,
			"export KEY=sk-ant-"+strings.Repeat("a", 30)+"; git checkout task-with-a-very-long-name",
			padding+c.ada.Token)
		require.Equal(t, []string{
			"TEAMBOARD_TOKEN=[masked] teamboard ls",
			"cat operator.token: [masked]",
			"export KEY=[masked]; git checkout task-with-a-very-long-name",
			padding + "[masked]…",
		}, textsOf(c.User.Call("member_activity", args{"member": "ada"})))
	})
}

func TestABadReportIsRefusedWhole(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		line := args{"kind": "said", "text": "hello"}
		usage := func(figure string, value any) args { return args{"session": "s", "input_tokens": 1, figure: value} }
		for cause, body := range map[string]args{
			"usage.cost_usd must be from 0":       {"activity": []args{line}, "usage": usage("cost_usd", -0.01)},
			"Leave it out if it is unknown":       {"usage": usage("cost_usd", 1e300)},
			"usage.output_tokens must be a whole": {"usage": usage("output_tokens", -1)},
			"session":                             {"usage": args{"input_tokens": 1}},
			"said":                                {"activity": []args{line, {"kind": "thought", "text": "hm"}}},
			"at most 500 lines":                   {"activity": slices.Repeat([]args{line}, 501)},
		} {
			response := c.ada.Request("POST", "/v1/agent/report", encode(body))
			require.Contains(t, response.JSON().Str("error.message"), cause)
			require.Less(t, response.Status, 500)
		}
		require.Empty(t, textsOf(c.User.Call("member_activity", args{"member": "ada"})))
		require.Zero(t, c.User.Call("team_status", nil).Int("usage.input_tokens"))
	})
}

func TestActivityOutlastsARestartAndIsPruned(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		c := newCrew(t, testbed.Start(t, engine), nil)
		say(t, c.ada, "one")
		say(t, c.ada, "two")
		c.server.Restart(t)
		old := c.User.Call("member_activity", args{"member": "ada"})
		require.Equal(t, []string{"one", "two"}, textsOf(old))

		c.server.Args = []string{"--history", "1s"}
		c.server.Restart(t)
		testbed.Until(t, "the lines are pruned", func() bool {
			return len(textsOf(c.User.Call("member_activity", args{"member": "ada"}))) == 0
		})
		watch := c.Lead.Park("member_activity", args{"member": "ada", "since": old.Str("cursor"), "watch": true})
		say(t, c.ada, "three")
		require.Equal(t, []string{"three"}, textsOf(watch.Result()))
	})
}

func TestActivityReachesAWatchOnAnotherNode(t *testing.T) {
	t.Parallel()
	c := newCrew(t, testbed.Start(t, testbed.Postgres), nil)
	watch := c.Lead.On(c.server.AddNode(t)).Park("member_activity", args{"member": "ada", "watch": true, "timeout": 4})
	say(t, c.ada, "hello")
	require.Equal(t, "condition", watch.Result().Str("reason"))
	require.Equal(t, []string{"hello"}, textsOf(watch.Result()))
}

func TestReportsAreNotRateLimited(t *testing.T) {
	t.Parallel()
	c := newCrew(t, testbed.StartWith(t, testbed.Config{Args: []string{"--rate-limit", "0.1"}}), nil)
	for i := range 5 {
		report(t, c.ada, args{"usage": args{"session": "s", "input_tokens": i}})
	}
	c.ada.Call("write_blackboard", args{"key": "k", "value": "v"})
}
