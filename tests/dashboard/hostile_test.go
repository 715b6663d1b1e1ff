package dashboard_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// It also shows that every view fits a phone, however long the words in it.
func TestHostileTextStaysTextInEveryField(t *testing.T) {
	t.Parallel()
	var fetched atomic.Int64
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	t.Cleanup(outside.Close)
	const name = `"'><img src=x onerror=hacked=1 class=evil>{{.}}%2f#?WWWWWWWWWWWW`
	line := name + `</textarea></title></select></svg><script>hacked=1</script><b class=evil> ![x](` + outside.URL + `/a.png) ` + strings.Repeat("W", 60)
	text := line + "\n\n<iframe class=evil src=" + outside.URL + "></iframe>\n\n[a](javascript:hacked=1) [b](JaVa&#115;cript:hacked=1) <javascript:hacked=1> " +
		"[c](data:text/html,x) [d](/signout) [e](" + outside.URL + ` "t\" onclick=\"hacked=1")` + "\n\n```\" class=evil\nx\n```\r\n\nevent: page\ndata: \"\"\n\n\u202e\u2028"

	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, args{"name": name, "prompt": text, "lead": "L" + name[:60], "stall_after": 0.1})
	member := team.Add(args{"name": name, "agent": line, "instructions": text, "skills": []string{line}, "prompt": text})
	b := signedIn(t, team.User, "/")
	// The policy is a second line of defence. The first must hold without it.
	_, err := chromedp.Call(b.ctx, cdppage.SetBypassCSP, cdppage.SetBypassCSPParams{Enabled: true})
	require.NoError(t, err)
	b.do(chromedp.EmulateViewport(360, 740))

	member.Call("write_blackboard", args{"key": line, "value": `{"<b class=evil>": "</pre><b class=evil>"}`})
	team.Lead.Call("task_create_batch", args{"tasks": []args{{"subject": line, "description": text, "inputs": []string{line}}, {"subject": line, "blocked_by": "#0"}}})
	member.Call("task_claim", nil)
	member.Call("task_update", args{"task_id": "t1", "technical_note": text})
	member.Call("reserve_paths", args{"paths": []string{name}, "note": text})
	team.Lead.Call("write_blackboard", args{"key": line, "value": text})
	team.Add(args{"name": "F" + name[:60]}).Call("set_status", args{"status": "failed", "note": text})
	member.Call("ask", args{"to": "user", "body": text, "timeout": 0.001})
	member.Call("set_status", args{"status": "blocked", "note": text})
	steer := team.User.Call("send_message", args{"to": "lead", "mode": "steer", "body": text, "message_type": line}).Str("id")
	team.User.Call("team_update", reviewedByUser)
	team.User.Call("token_create", args{"kind": "viewer", "label": name})
	team.Lead.Call("task_create", args{"subject": line, "owner": name})
	lines := strings.ReplaceAll(text, "\u202e\u2028", "") + "\n\u202e\n"
	found := submission{failed: true, output: text, files: []string{line}, diff: newFile(line+".html", lines) + line}
	submit(t, team, member, "t3", found)
	found.failed = false
	submit(t, team, member, "t3", found)
	team.User.Call("send_message", args{"reply_to": ask(member, text), "body": text})
	ask(member, text, name, "no")
	agentCall(t, member, "permission", args{"tool": name, "command": text})
	agentCall(t, member, "report", args{"activity": []args{{"kind": "said", "text": text}, {"kind": "tool", "text": line}}})
	team.Lead.Call("set_status", args{"status": "idle"})
	member.Park("safe_wait", args{"keys": []string{"x" + line}, "note": line, "timeout": 280})

	base, key := "/teams/"+url.PathEscape(name), "/blackboard?key="+url.QueryEscape(line)
	for _, path := range []string{
		"/", base, base + "/members/" + url.PathEscape(name), base + "/messages", base + "/messages/" + steer, base + "/timeline?member=" + url.QueryEscape(name),
		base + "/tasks", base + "/tasks/t1", base + "/blackboard?q=onerror", base + key + "&view=markdown", base + key + "&view=text",
		base + "/tasks/t3", base + "/recap", base + "/settings",
		base + key + "&version=1", base + key + "&view=changes", base + key + "&edit=1",
	} {
		b.open(path)
		require.Contains(t, b.eval(`$("main").textContent`), "<img src=x onerror", path)
		require.Equal(t, []any{}, b.eval(`[window.hacked,
			...document.querySelectorAll(".evil, [onerror], [onclick], body script, iframe, main img"),
			...[...document.querySelectorAll("a[href]")].map((a) => a.getAttribute("href")).filter((href) => !/^(\/teams\/|\/$|\/signin$|#main$|http:\/\/127)/.test(href)),
		].filter(Boolean).map(String)`), path)
		require.LessOrEqual(t, b.eval(`document.documentElement.scrollWidth`), 360.0, path)
	}
	b.open(base + key + "&edit=2")
	require.Equal(t, strings.ReplaceAll(text, "\r", ""), b.eval(`$("#new-value").value`))
	require.Zero(t, fetched.Load())
}
