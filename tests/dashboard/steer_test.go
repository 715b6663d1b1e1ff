package dashboard_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestASteerEndsAParkedWatchAndItsReceiptReachesConsumed(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Shared(t, engine).NewTeam(t, "ada")
		b := signedIn(t, team.User, home(team))
		watch := team.Lead.Park("list_blackboard", args{"watch": true, "timeout": 280})
		b.press("s")
		b.do(chromedp.KeyEvent("Four tables"), chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
		ended := watch.Result()
		require.Equal(t, "steer", ended.Str("reason"))
		require.Equal(t, "Four tables", ended.Str("steer_content"))
		require.Equal(t, "user", ended.Str("steers.0.source"))

		b.shows(`#sent [data-state="delivered"]`, "Four tables")
		b.shows("#attention", "Steers not yet consumed", "Four tables")
		team.Lead.Call("ack_messages", args{"ids": ended.Str("steers.0.id")})
		b.shows(`#sent [data-state="consumed"]`)
		require.Regexp(t, `(?s)Queued.*Delivered\s+<?[\d.]+ m?s.*Consumed\s+<?[\d.]+ m?s`, b.eval(`$("#sent .receipt").innerText`))
		b.shows("#attention", "Nothing needs you")
		b.until(`!!$(".lane .steer") && $("#composer-body").value === ""`)
	})
}

func TestAHoldToAllIsCountedAndCanBeReplaced(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada", "bob")
	ada := team.Member("ada")
	b := signedIn(t, team.User, home(team))
	b.choose("#composer-to", "*")
	b.click("#as-hold")
	b.write("#composer-body", "Freeze")
	b.click("#composer-send")
	b.shows(`#sent [data-state="queued"]`, "Hold", "everyone")
	b.until(`$("#as-steer").checked`)
	ada.Fail("steer_pending", "write_blackboard", args{"key": "k", "value": "v"})
	b.shows("#sent .receipt", "1 of 3")
	require.Equal(t, 1, strings.Count(b.eval(`$("#events").innerText`).(string), "sent hold m1"))

	b.click("#sent-m1 summary")
	b.rewrite("#sent-m1-replacement", "Freeze the schema")
	b.click(`#sent-m1-replace [value*="hold"]`)
	b.shows(`#sent-m1[data-state="replaced"]`)
	steers := ada.Call("team_status", nil).List("steers")
	require.Len(t, steers, 1)
	require.Equal(t, "Freeze the schema", steers[0].Str("body"))
	require.True(t, steers[0].Bool("hold"))

	b.choose("#composer-to", "bob")
	b.click("#as-followup")
	b.write("#composer-body", "No hurry")
	b.click("#composer-send")
	b.shows("#sent-m3", "Followup", "bob", "No hurry")
}

func TestAReplacedAnswerStillAnswersItsQuestion(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := team.Member("ada")
	asked := ada.Call("ask", args{"to": "user", "body": "Three or four?", "timeout": 0.001}).Str("id")
	team.User.Call("send_message", args{"reply_to": asked, "body": "Three"})
	b := signedIn(t, team.User, home(team))
	b.click("#sent-m2 summary")
	b.rewrite("#sent-m2-replacement", "Four")
	b.click("#sent-m2-replace button")
	b.shows(`#sent-m2[data-state="replaced"]`)
	require.Equal(t, "Four", ada.Call("message_get", args{"id": asked}).Str("reply.body"))
}

func TestATeamWithNobodyLeftIsOfflineAndNotIdle(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, args{"offline_after": 0.3, "stall_after": 3600}, "ada")
	signedIn(t, team.User, home(team)).shows("#health", "Offline")
}

func TestWhatNeedsTheUserComesFirstAndCanBeAnswered(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, args{"stall_after": 0.2}, "ada", "bob")
	b := signedIn(t, team.User, home(team))
	team.Member("bob").Call("send_message", args{"to": "user", "body": "For your information"})
	team.Member("bob").Call("set_status", args{"status": "failed", "note": "out of disk"})
	team.Lead.Call("set_status", args{"status": "idle"})
	asking := team.Member("ada").Park("ask", args{"to": "user", "body": "Three or four?", "timeout": 280})
	b.shows("#attention", "Stalled", "ada waits for an answer", `bob has failed. Its note: "out of disk"`, "Three or four?", "For your information")
	b.shows("#stall summary", "ada waits for an answer from the user")
	b.shows("#health", "Stalled")
	b.until(`document.title.startsWith("(4) ")`)

	b.click("#inbox-m1-dismiss button")
	b.lacks("#inbox-m1")
	b.write("#attention textarea", "Four")
	b.click("#attention .primary")
	require.Equal(t, "Four", asking.Result().Str("reply.body"))
	b.lacks("#attention .message")
	for range 5 {
		team.Lead.Call("send_message", args{"to": "user", "body": "Still here"})
	}
	b.shows(".dismiss-all", "Dismiss 5 followups")
	b.click(".dismiss-all button")
	b.lacks("#attention .message")

	b.open("/")
	b.shows(`#teams a[href="`+home(team)+`"]`, "for you")
	team.User.Call("team_update", args{"offline_after": 0.3})
	b.open(home(team))
	b.shows("#attention", "Offline", "was last seen")
}

func TestMembersAreAddedAndRemovedAndTheTeamPausedAndClosed(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	b := signedIn(t, team.User, home(team))
	b.click("#add")
	b.write("#new-name", "Ada")
	b.click("#add-member .primary")
	b.shows("#add-member output", "already has a member")
	b.write("#new-name", "m")
	b.write("#new-prompt", "Start with the tests")
	b.click("#add-member .primary")
	b.shows("#add-member output", "shown only this once")
	b.shows("#roster", "Adam")
	adam := team.Server.Caller(t, b.eval(`$("#add-member output code").innerText`).(string))
	require.Equal(t, "Start with the tests", adam.Call("read_messages", nil).Str("messages.0.body"))
	b.click("#add-member [data-closes]")
	b.lacks("#add-member output code")

	b.click("#pause button")
	b.shows("#health", "Paused")
	adam.Fail("team_paused", "write_blackboard", args{"key": "k", "value": "v"})
	b.shows("#pause button:not([data-unsettled])", "Resume")
	b.do(chromedp.KeyEvent(kb.Enter)) // the button has kept the focus
	b.shows("#pause", "Pause")
	adam.Call("write_blackboard", args{"key": "k", "value": "v"})

	b.follow(`#roster a[href$="/Adam"]`)
	b.click("#remove")
	b.follow("#remove-member .danger")
	adam.Fail("unauthenticated", "team_status", nil)

	b.click("#close")
	b.click("#close-team .danger")
	b.shows("#health", "Closed")
	b.lacks("[data-tool]")
	require.Equal(t, "closed", team.Lead.Call("team_status", nil).Str("state"))
}
