package dashboard_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestAWriteAppearsWithNoReload(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	b := signedIn(t, team.User, home(team)+"/blackboard")
	b.shows("main", "The blackboard is empty")
	b.eval(`window.sameDocument = true`)
	team.Member("ada").Call("write_blackboard", args{"key": "plan/schema", "value": "three tables"})
	b.shows("#latest", "plan/schema", "three tables", "ada")
	b.shows("#tree", "plan/", "schema")
	out, err := team.Server.SQL(t, `INSERT INTO board (team, key, value) VALUES ('`+team.Name+`', 'ci', 'green');`)
	require.NoError(t, err, out)
	b.shows("#latest", "green")
	require.Equal(t, true, b.eval(`window.sameDocument`))
	require.Empty(t, b.eval(`performance.getEntriesByType("resource").map((r) => r.name).filter((name) => !name.startsWith(location.origin + "/static/"))`),
		"the page polls nothing, and loads nothing from outside")
}

func TestAWaitIsShownAsItParksAndEndsOnAnyNode(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Shared(t, engine).NewTeam(t, "ada")
		ada := team.Member("ada")
		if engine == testbed.Postgres {
			ada = ada.On(team.Server.AddNode(t))
		}
		b := signedIn(t, team.User, home(team))
		wait := ada.Go("safe_wait", args{"keys": "schema", "timeout": 280})
		b.shows("#roster", "Waiting", "Waits for", "schema")
		b.until(`!!$(".awaited time") && !!$(".lane .span-waiting")`)
		wait.HangUp()
		b.lacks(".awaited")
	})
}

func TestAWaitRenewedAfterATimeoutCountsFromTheFirstCall(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := team.Member("ada")
	since := func() (shown, ofThisCall string) {
		wait := ada.Park("safe_wait", args{"keys": "schema", "timeout": 280})
		defer ada.AwaitPresence("active")
		defer wait.HangUp()
		html := page(t, team.User, home(team))
		return regexp.MustCompile(`datetime="([^"]+)" data-style="since"`).FindStringSubmatch(html)[1],
			team.User.Call("team_status", nil).Find("members", "name", "ada").Str("waiting_since")
	}
	ada.Call("safe_wait", args{"keys": "schema", "timeout": 0.5})
	shown, ofThisCall := since()
	require.Less(t, shown, ofThisCall)
	shown, ofThisCall = since()
	require.Equal(t, ofThisCall, shown, "the last wait did not time out")
}

func TestThePageRecoversFromARestart(t *testing.T) {
	t.Parallel()
	team := testbed.Start(t, testbed.SQLite).NewTeam(t, "ada")
	b := signedIn(t, team.User, home(team))
	b.expectErrors("net::ERR_")
	b.write("#composer-body", "typed before")
	team.Server.Kill(t)
	b.shows("#lost", "Connection lost")
	b.click("#composer-send")
	b.shows("#composer output", "did not answer")
	out, err := team.Server.SQL(t, `UPDATE roster SET status = 'blocked', note = 'written meanwhile' WHERE member = 'ada';`)
	require.NoError(t, err, out)

	team.Server.Restart(t)
	b.shows("#roster", "written meanwhile")
	b.untilLive()
	b.shows("#composer output:not(.problem)", "The server is back")
	b.click("#composer-send")
	b.shows("#sent", "typed before")
	require.Len(t, team.User.Call("read_messages", args{"show": "all"}).List("messages"), 1)
	require.Zero(t, team.Server.Stop(t))
	b.shows("#lost")
}

func TestAnUpdateEatsNoDraftSelectionOrScrollPosition(t *testing.T) {
	t.Parallel()
	var names []string
	for i := range 40 {
		names = append(names, fmt.Sprint("m", i))
	}
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, names...)
	asked := team.Member("m0").Call("ask", args{"to": "user", "body": "Which one?", "timeout": 0.001}).Str("id")
	team.Member("m20").Call("set_status", args{"status": "busy", "note": "select these words"})
	b := signedIn(t, team.User, home(team))
	updates := 0
	update := func() {
		updates++
		team.Member("m1").Call("set_status", args{"status": "busy", "note": fmt.Sprint("update ", updates)})
		b.shows("#roster", fmt.Sprint("update ", updates))
	}

	b.write("#inbox-"+asked+"-text", "half an answer")
	b.choose("#composer-to", "m2")
	b.click("#as-hold")
	b.write("#composer-body", "half a steer")
	b.eval(`$("#composer-body").setSelectionRange(2, 6)`)
	team.User.Call("ack_messages", args{"ids": asked})
	team.Lead.Call("shutdown_request", args{"member_name": "m2"})
	update()
	require.Equal(t, []any{"composer-body", "half a steer", 2.0, 6.0, "m2", true, "half an answer"}, b.eval(`const e = document.activeElement;
		[e.id, e.value, e.selectionStart, e.selectionEnd, $("#composer-to").value, $("#as-hold").checked, $("#attention textarea").value]`))

	b.eval(`document.activeElement.blur(); window.note = [...document.querySelectorAll(".doing p")].find((p) => p.textContent.startsWith("select"));
		note.scrollIntoView({block: "center"}); getSelection().selectAllChildren(note); window.top0 = note.getBoundingClientRect().top`)
	team.Member("m20").Call("set_status", args{"status": "busy", "note": "other words"})
	team.Member("m3").Call("send_message", args{"to": "user", "body": "this pushes the list down"})
	update()
	b.shows("#selecting")
	require.Equal(t, "select these words", b.eval(`getSelection().toString().trim()`))
	require.InDelta(t, 0, b.eval(`note.getBoundingClientRect().top - top0`), 1)
	b.eval(`getSelection().removeAllRanges(); true`)
	b.shows("#roster", "other words")
}

func TestAFocusedLinkStillLeadsToTheSameThingAfterAnUpdate(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := team.Member("ada")
	write := func(key string) { ada.Call("write_blackboard", args{"key": key, "value": "shared"}) }
	write("x")
	write("y")
	write("z")
	team.Lead.Call("task_create_batch", args{"tasks": []args{{"subject": "One"}, {"subject": "Two"}, {"subject": "Three"}}})
	b := signedIn(t, team.User, "/")
	keepsFocus := func(path, link string, change func(), sign string) {
		b.open(home(team) + path)
		href := b.eval(`$(%s).focus(); document.activeElement.href`, link)
		change()
		b.shows(sign)
		require.Equal(t, href, b.eval(`document.activeElement.href`), link)
	}
	keepsFocus("/tasks", `.task[href$="t2"]`, func() { ada.Call("task_claim", nil) }, "#column-in_progress .task")
	keepsFocus("/blackboard", `#tree [href$="=y"]`, func() { write("a") }, `#tree [href$="=a"]`)
	keepsFocus("/blackboard", `.recent[href$="=y"]`, func() { write("b") }, `.recent[href$="=b"]`)
	keepsFocus("/blackboard?q=shared", `.match[href*="=y"]`, func() { write("c"); write("zz") }, `.match[href*="=zz"]`)
}
