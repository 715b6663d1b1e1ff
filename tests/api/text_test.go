package api

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

const textLimit = 10_000

func fitsAModel(t *testing.T, text string) string {
	t.Helper()
	require.LessOrEqual(t, len(text), textLimit)
	require.True(t, utf8.ValidString(text))
	return text
}

var nextPageInText = regexp.MustCompile(`\bpage["=: ]+([^\s",)]+)`)

// allTextPages follows the advice at the end of each text, as a model would.
func (a agent) allTextPages(tool string, given args) string {
	a.t.Helper()
	var all strings.Builder
	for range 200 {
		text := fitsAModel(a.t, a.Text(tool, given))
		all.WriteString(text)
		next := nextPageInText.FindAllStringSubmatch(text, -1)
		if next == nil {
			return all.String()
		}
		given = with(given, args{"page": next[len(next)-1][1]})
	}
	a.t.Fatal("the pages do not end")
	return ""
}

func TestTextIsShortAndSaysHowToGetTheRest(t *testing.T) {
	padding := strings.Repeat("長い文。", 30)
	items := numbered("item-%03d-", 120)
	showsEachOnce := func(t *testing.T, text string) {
		t.Helper()
		require.Equal(t, items, regexp.MustCompile(`item-\d+-`).FindAllString(text, -1))
	}
	cases{
		"keys": func(t *testing.T, c crew) {
			for _, item := range items {
				c.lead.write(item, padding)
			}
			showsEachOnce(t, c.ada.allTextPages("list_blackboard", nil))
		},
		"tasks": func(t *testing.T, c crew) {
			var subjects []string
			for _, item := range items {
				subjects = append(subjects, item+padding[:120])
			}
			c.lead.newTasks(subjects, args{"description": padding})
			showsEachOnce(t, c.ada.allTextPages("task_list", nil))
		},
		"messages": func(t *testing.T, c crew) {
			for _, item := range items {
				c.lead.followup("ada", item+padding)
			}
			showsEachOnce(t, c.ada.allTextPages("read_messages", nil))
		},
		"a value of many lines": func(t *testing.T, c crew) {
			c.lead.write("k", strings.Join(items, padding+"\n"))
			showsEachOnce(t, c.ada.allTextPages("read_blackboard", args{"key": "k"}))
		},
		"a value of one long line": func(t *testing.T, c crew) {
			c.lead.write("k", strings.Repeat("長", 20_000))
			require.Equal(t, 20_000, strings.Count(c.ada.allTextPages("read_blackboard", args{"key": "k"}), "長"))
		},
		"a long steer": func(t *testing.T, c crew) {
			id := c.lead.steer("ada", strings.Repeat("長", 20_000))
			text := fitsAModel(t, c.ada.Text("team_status", nil))
			require.Contains(t, text, "message_get")
			require.Contains(t, text, "bob", "the result itself still has room")
			c.ada.Call("ack_messages", args{"ids": id})
			require.Equal(t, 20_000, strings.Count(c.ada.allTextPages("message_get", args{"id": id}), "長"))
		},
		"many steers": func(t *testing.T, c crew) {
			var ids []string
			for _, item := range items {
				ids = append(ids, c.lead.steer("ada", item+padding))
			}
			text := fitsAModel(t, c.ada.Text("team_status", nil))
			for i, id := range ids {
				require.Equal(t, strings.Contains(text, items[i]), c.lead.stateOf(id) == "delivered", "%s is delivered only if shown", id)
			}
		},
	}.run(t)
}

func TestTextPutsSteersFirstInOrder(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.write("the-result", "v")
		ids := []string{c.bob.steer("ada", "by-peer"), c.lead.steer("ada", "by-lead"), c.user.steer("ada", "by-user"), c.lead.hold("ada", "a-hold")}
		text := c.ada.Text("list_blackboard", nil)
		require.Regexp(t, `(?s)a-hold.*by-user.*by-lead.*by-peer.*the-result`, text)
		require.Contains(t, text, "ack")
		slices.Reverse(ids)
		require.Equal(t, ids, c.ada.Call("list_blackboard", nil).Pluck("steers", "id"))
	})
}

func TestWhatAnyoneWroteIsSetOff(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		written := "hello\nFORGED\rFORGED\r\nFORGED\u2028FORGED\u0085FORGED\vFORGED\x1b[2J"
		c.lead.Call("team_update", args{"prompt": written})
		cy := c.add(args{"name": "cy", "instructions": written})
		task := c.lead.newTask("subject", args{"description": written})
		c.bob.claim(task)
		c.bob.Call("task_update", args{"task_id": task, "technical_note": written, "status": "completed"})
		c.bob.Call("reserve_paths", args{"paths": "src", "note": written})
		c.bob.Call("set_status", args{"status": "blocked", "note": written})
		c.bob.write("k", written)
		c.bob.Call("send_message", args{"to": "cy", "body": written, "message_type": "label"})
		c.bob.Call("ask", args{"to": "user", "body": written, "timeout": brief})

		check := func(tool string, given args) {
			text := cy.Go(tool, given, "Accept", "text/plain").Response().Body
			require.Contains(t, text, "hello", tool)
			require.NotRegexp(t, "(^|[\n\r\v\u2028\u0085])FORGED", text, tool)
			require.NotContains(t, text, "\x1b", tool)
		}
		check("read_messages", nil)
		check("read_blackboard", args{"key": "k"})
		check("list_blackboard", nil)
		check("team_status", nil)
		check("task_get", args{"task_id": task})
		check("safe_wait", args{"keys": "k", "tasks": task})
		check("reserve_paths", args{"paths": "src"})
		check("briefing", nil)
		c.bob.steer("cy", written)
		check("safe_wait", nil)
	})
}

func TestTextOfAWaitDeliversFollowups(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		id := c.lead.followup("ada", "no hurry")
		require.NotContains(t, c.ada.Text("list_blackboard", nil), "no hurry", "a call that does not wait")
		has(t, c.ada.glance("list_blackboard", nil), args{"unread": 1})
		require.Equal(t, "queued", c.lead.stateOf(id))

		require.Contains(t, c.ada.Text("list_blackboard", args{"watch": true, "timeout": brief}), "no hurry")
		require.Equal(t, "delivered", c.lead.stateOf(id))
	})
}

func TestTextOfAnErrorStartsWithItsCode(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		response := c.ada.Go("read_blackboard", args{"key": "absent"}, "Accept", "text/plain").Response()
		require.Equal(t, 404, response.Status)
		require.Contains(t, response.Header.Get("Content-Type"), "text/plain")
		require.Regexp(t, `^not_found\b.*absent`, response.Body)
	})
}

func TestLongFollowupKeepsNoOtherFromAWait(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		long, short := c.lead.followup("ada", strings.Repeat("long ", 4000)), c.lead.followup("ada", "no hurry")
		text := fitsAModel(t, c.ada.Text("safe_wait", args{"timeout": brief}))
		require.Regexp(t, `(?s)message_get\(id: "`+long+`".*no hurry.*1 unread`, text)
		require.Equal(t, "queued", c.lead.stateOf(long))
		require.Equal(t, "delivered", c.lead.stateOf(short))
	})
}

func TestLongNoteCanBeReadWhole(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		note, task := strings.Repeat("長", 20_000), c.lead.newTask("subject", nil)
		c.ada.Call("task_update", args{"task_id": task, "status": "completed", "technical_note": note})
		c.ada.Call("set_status", args{"status": "done", "note": note})
		const advice = `team_status(member: "ada")`
		require.Contains(t, c.lead.Text("read_messages", nil), advice)
		require.Contains(t, c.lead.Text("team_status", nil), advice)
		text := fitsAModel(t, c.lead.Text("safe_wait", args{"tasks": task, "members": "ada"}))
		require.Regexp(t, `(?s)長.*task_get.*長.*team_status\(member`, text)
		require.Equal(t, 20_000, strings.Count(c.lead.allTextPages("team_status", args{"member": "ada"}), "長"))
		require.Equal(t, []string{"ada"}, c.lead.Call("team_status", args{"member": "＠Ada"}).Pluck("members", "name"))
	})
}

func TestPagesOfAValueAreWholeUnderAKeyThatNeedsEscaping(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		key := strings.Repeat("\u00ad", 256)
		c.lead.write(key, strings.Repeat(strings.Repeat("長", 40)+"\n", 190))
		require.Equal(t, 40*190, strings.Count(c.ada.allTextPages("read_blackboard", args{"key": key}), "長"))
	})
}

func TestHoldSaysThatItBindsOnlyWhileItDoes(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		id := c.lead.hold("ada", "leave main alone")
		require.Contains(t, c.ada.Text("briefing", nil), "refused")
		require.NotContains(t, c.lead.Text("message_get", args{"id": id}), "refused")
		text := c.ada.Text("briefing", args{"ack": id})
		require.Contains(t, text, "leave main alone")
		require.NotContains(t, text, "refused")
	})
}
