package dashboard_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestATeamIsNotCalledFinishedWhileItsLeadNeedsTheUser(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, args{"stall_after": 0.1}, "ada")
	team.Lead.Call("task_create", args{"subject": "All of it", "owner": "ada"})
	team.Member("ada").Call("task_update", args{"task_id": "t1", "status": "completed"})
	team.Member("ada").Call("set_status", args{"status": "done"})
	asked := ask(team.Lead, "Ship it?")
	team.Lead.Call("set_status", args{"status": "idle"})
	b := signedIn(t, team.User, home(team))
	b.shows("#attention", "Stalled", "Ship it?")
	b.shows("#health", "Stalled")

	team.User.Call("send_message", args{"reply_to": asked, "body": "Yes"})
	b.shows("#is-finished", "All work is done")
	team.Lead.Call("set_status", args{"status": "failed", "note": "out of quota"})
	b.shows("#attention", "Stalled", "lead has failed", "out of quota")
	b.lacks("#is-finished")
}

func TestAQuestionIsShownWholeAndStaysWhileItsAskerWaits(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada", "bob")
	long := strings.Repeat(strings.Repeat("word ", 20)+"\n", 12) + "This deletes the database. Go on?"
	waiting := team.Member("ada").Park("ask", args{"to": "user", "body": long, "timeout": 280})
	b := signedIn(t, team.User, home(team))
	b.shows("#inbox-m1", "This deletes the database.")
	require.Equal(t, true, b.eval(`const text = $("#inbox-m1 .said"); text.scrollHeight <= text.clientHeight`))

	b.click("#inbox-m1-dismissing summary")
	b.shows("#inbox-m1", "ada may go on waiting")
	b.click("#inbox-m1-dismiss button")
	b.shows("#inbox-m1", "ada still waits for an answer")
	b.lacks("#calm")

	b.write("#inbox-m1-text", "\n \u200b")
	b.click("#inbox-m1-reply button")
	b.shows("#inbox-m1-reply", "Nothing was sent")
	b.rewrite("#inbox-m1-text", "No")
	b.click("#inbox-m1-reply button")
	require.Equal(t, "No", waiting.Result().Str("reply.body"))
	b.shows("#calm")
	b.lacks("#inbox-m1") // it keeps the reply in sight until the server has answered, which can be after the update
	require.Equal(t, "attention", b.eval(`document.activeElement.id`), "the focus stays where the question was")

	ask(team.Member("bob"), "Still there?")
	b.shows("#attention", "Still there?")
	team.Lead.Call("shutdown_request", args{"member_name": "bob"})
	b.shows("#calm")

	b.write("#composer-body", "   ")
	b.click("#composer-send")
	b.shows("#composer output", "Nothing was sent")
	b.rewrite("#composer-body", "")
	b.open(home(team) + "/blackboard?edit=0")
	b.write("#new-key", "  ")
	b.click("#save")
	b.shows("#write output", "Nothing was sent")
}

func TestAHiddenTabCountsWhatWaitsAndNotifiesOnRequest(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	one, other := s.NewTeam(t, "ada"), s.NewTeam(t, "bob")
	ask(one.Member("ada"), "Known already?")
	b := signedIn(t, one.User, "/")
	b.until(`document.title.startsWith("(1) ")`)
	// A browser without a screen shows no notification, so this one lists them.
	b.eval(`window.told = []; window.Notification = class extends EventTarget {
		static permission = "default"
		static async requestPermission() { return this.permission = "granted" }
		constructor(title, {body}) { super(); told.push(title + ": " + body) }
	}; true`)
	b.click("#notify")
	b.shows("#notify", "Notifying")

	setHidden := func() {
		b.eval(`Object.defineProperty(document, "hidden", {value: true, configurable: true});
			document.dispatchEvent(new Event("visibilitychange"))`)
	}
	setHidden()
	other.Member("bob").Call("set_status", args{"status": "failed", "note": "out of disk"})
	setHidden() // which makes it look now instead of in a few seconds
	b.until(`document.title.startsWith("(2) ") && told.length === 2`)
	require.Regexp(t, other.Name+`: bob has failed.*out of disk`, b.eval(`told[1]`))
}

func TestTheBudgetIsSetAndRaisedHereAndAnUnknownCostIsNeverZero(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada", "bob")
	report := func(name string, usage args) { agentCall(t, team.Member(name), "report", args{"usage": usage}) }
	report("bob", args{"session": "b", "input_tokens": 50_000})
	b := signedIn(t, team.User, home(team)+"/settings")
	b.shows("#money", "cost unknown", "50k tokens")
	b.write("#budget-usd", "2")
	b.click("#set-budget button")
	b.shows("#outcome", "bob reports no cost")

	b.open(home(team))
	report("ada", args{"session": "a", "input_tokens": 10_000, "cost_usd": 2.25})
	b.shows("#heading", "$2.25 + unknown", "Budget $2.00", "Resume")
	b.shows("#attention", "The budget is spent")
	b.shows("#roster", "$2.25", "cost unknown")
	b.click("#pause button")
	b.shows("#outcome", "stays paused")
	b.follow(".alert-budget a")
	b.rewrite("#budget-usd", "")
	b.click("#set-budget button")
	b.shows("#set-budget output", "Saved")
	b.open(home(team))
	b.click("#pause button")
	b.shows("#pause", "Pause")
	b.lacks("#budget")
}

func TestATeamThatHasDoneNothingIsNotCalledFinished(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, args{"stall_after": 0.1, "lead_agent": "claude"})
	team.Lead.Call("set_status", args{"status": "idle"})
	b := signedIn(t, team.User, home(team))
	b.shows("#health", "Stalled")
	b.lacks("#is-finished")
}

func TestAReturnOffersWhatHappenedMeanwhile(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.Postgres).NewTeamWith(t, reviewedByUser, "ada", "bob")
	ada := team.Member("ada")
	team.Lead.Call("task_create_batch", args{"tasks": []args{{"subject": "Parse"}, {"subject": "Print"}}})
	submit(t, team, ada, "t1", submission{failed: true, output: "FAIL parse"})
	team.Lead.Call("task_update", args{"task_id": "t2", "status": "failed", "technical_note": "No printer"})
	ada.Call("write_blackboard", args{"key": "decisions.md", "value": "Use tabs"})
	team.Member("bob").Call("set_status", args{"status": "failed", "note": "out of disk"})
	team.Member("bob").Call("set_status", args{"status": "busy"})
	b := signedIn(t, team.User, home(team))
	require.Equal(t, false, b.eval(`$("#away").checkVisibility()`))
	b.eval(`localStorage.setItem("teamboard.looked." + $("#app").dataset.uid, Date.now() - 8.1 * 3600e3);
		document.dispatchEvent(new Event("visibilitychange"))`)
	b.shows("#away", "8h ago")
	b.follow("#away a")
	b.shows("#went-wrong", "Print", "No printer", "t1, round 1", "and has come back", "out of disk")
	b.shows("#written", "decisions.md")
	b.shows("#totals", "Unknown")

	ada.Call("set_status", args{"status": "failed", "note": "out of quota"})
	team.Lead.Call("shutdown_request", args{"member_name": "ada"})
	team.Lead.Call("write_blackboard", args{"key": "afterwards", "value": "v"})
	b.shows("#written", "afterwards")
	b.shows("#went-wrong", "out of quota")
	require.Equal(t, 1, strings.Count(b.text("#went-wrong"), "has come back"))
}

func TestATerminalThatCannotHearAndAForwardedMessageAreShownAsSuch(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada", "bob")
	b := signedIn(t, team.User, home(team))
	agentCall(t, team.Member("ada"), "terminal", args{"state": "permission", "detail": "Bash"})
	b.shows("#roster", "Cannot hear", "answer in its terminal")
	b.shows(".alert-permission", "ada")
	b.lacks("#attention .choices")

	sent := team.Member("bob").Call("send_message", args{"to": "lead", "body": "The tests are red"}).Str("id")
	team.Lead.Call("send_message", args{"to": "user", "forward": sent, "body": "As I feared"})
	b.shows("#attention .message", "bob", "Forwarded by lead: As I feared", "The tests are red")
	b.follow(".alert-permission a")
	b.shows("#not-listening", "answer in its terminal")
}
