package dashboard_test

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const (
	down = input.DispatchMouseEventTypeMousePressed
	up   = input.DispatchMouseEventTypeMouseReleased
)

// countActions makes window.actions count what the page sends to the server.
func (b *tab) countActions() {
	b.eval(`window.actions = 0; const send = window.fetch;
		window.fetch = (url, options) => { window.actions += url.startsWith("/actions/"); return send(url, options) }; true`)
}

// clickOnArrival presses a button at the moment that an update brings it.
func (b *tab) clickOnArrival(selector string) {
	b.eval(`const watcher = new MutationObserver(() => { if ($(%s)) { watcher.disconnect(); $(%[1]s).click() } });
		watcher.observe($("#app"), {subtree: true, childList: true, attributes: true}); true`, selector)
}

func TestADoubleClickDoesOnceWhatWasUnderThePointer(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := team.Member("ada")
	ada.Call("send_message", args{"to": "user", "body": "First"})
	ada.Call("send_message", args{"to": "user", "body": "Second"})
	b := signedIn(t, team.User, home(team))
	b.countActions()
	// The update comes between the two halves, as it does when the server is near.
	doubleClick := func(selector string, updated func()) {
		x, y := b.aim(selector)
		b.mouse(down, x, y, 1)
		b.mouse(up, x, y, 1)
		updated()
		b.mouse(down, x, y, 2)
		b.mouse(up, x, y, 2)
	}
	doubleClick("#inbox-m2-dismiss button", func() { b.lacks("#inbox-m2") })
	doubleClick("#pause button", func() { b.shows("#pause", "Resume") })
	require.EqualValues(t, 2, b.eval(`window.actions`))
	b.shows("#inbox-m1", "First")

	// Someone else resumes while the button is held down.
	x, y := b.aim("#pause button")
	b.mouse(down, x, y, 1)
	team.User.Call("team_update", args{"paused": false})
	b.shows("#pause", "Pause")
	x, y = b.aim("#pause button")
	b.mouse(up, x, y, 1)
	b.shows("#outcome", "nothing was done")
	require.EqualValues(t, 2, b.eval(`window.actions`))
}

func TestAControlThatHasJustArrivedDoesNothing(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, reviewedByUser, "ada")
	ada := team.Member("ada")
	write := func(value string) { ada.Call("write_blackboard", args{"key": "plan", "value": value}) }
	write("one")
	b := signedIn(t, team.User, home(team)+"/blackboard?key=plan&edit=1")
	refused := func(selector string, change func()) {
		b.countActions()
		b.clickOnArrival(selector)
		change()
		b.shows("#outcome", "nothing was done")
		require.Zero(t, b.eval(`window.actions`), selector)
	}
	write("two")
	b.shows("#overwrite-2")
	refused("#overwrite-3", func() { write("three") })

	b.open(home(team))
	refused(`button[value="allow"]`, func() { agentCall(t, ada, "permission", args{"tool": "Bash", "command": "make"}) })

	// A note that was begun for one round is never sent about the next.
	team.Lead.Call("task_create", args{"subject": "Export"})
	submit(t, team, ada, "t1", submission{})
	b.open(home(team) + "/tasks/t1")
	b.write("#verdict-note-1", "Too slow")
	team.User.Call("task_review", args{"task_id": "t1", "verdict": "reject", "note": "Again"})
	submit(t, team, ada, "t1", submission{})
	b.shows("#accept-2")
	b.click("#send-back-1 button")
	b.shows("#send-back-1", "submitted again since")
	require.Equal(t, "in_review", getTask(team, "t1").Str("status"))
}

func TestAnEditSendsOnlyWhatWasChangedAndWarnsOfAnotherEdit(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	team.Lead.Call("task_create", args{"subject": "Draft", "description": "Short"})
	b := signedIn(t, team.User, home(team)+"/tasks/t1")
	b.click("#edit")
	b.rewrite("#task-subject", "Mine")
	team.Member("ada").Call("task_claim", nil)
	team.Lead.Call("task_update", args{"task_id": "t1", "subject": "Theirs", "description": "Longer"})
	b.until(`$("#task-description").value === "Longer" && $("#task-owner").value === "ada"`)
	b.shows(".overtaken #task-subject")
	b.click("#edit-task .primary")
	b.shows("#heading", "Mine", "In progress")
	b.shows("#details", "Longer", "ada")
}

func TestAChoiceIsMarkedWhenOvertakenAndDroppedByCancel(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada", "bob")
	team.Lead.Call("task_create", args{"subject": "Two\nlines"})
	b := signedIn(t, team.User, home(team)+"/tasks/t1")
	b.click("#edit")
	b.choose("#task-owner", "bob")
	team.Member("ada").Call("task_claim", nil)
	b.shows(".overtaken #task-owner")
	b.click("#edit-task [data-closes]")
	b.until(`$("#task-owner").value === "ada"`)

	b.click("#edit")
	b.write("#task-description", "Longer")
	b.click("#edit-task .primary")
	b.shows("#details", "Longer", "ada")
	require.Equal(t, "Two\nlines", getTask(team, "t1").Str("subject"))
}
