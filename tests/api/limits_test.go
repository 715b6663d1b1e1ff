package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestOversizedWriteKeepsTheOldValue(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		full := strings.Repeat("é", mib/2)
		c.ada.write("k", full)
		watch := c.lead.watch("list_blackboard", nil)
		says(t, c.ada.Fail("too_large", "write_blackboard", args{"key": "k", "value": full + "x"}), "1 MiB")
		c.ada.Fail("too_large", "write_blackboard", args{"key": "k", "value": "x", "mode": "append"})
		staysParked(t, watch)
		kept := c.bob.raw("GET", "k", "")
		require.True(t, kept.Body == full)
		require.Equal(t, `"1"`, kept.Header.Get("ETag"))

		c.ada.write("escaped", strings.Repeat("\x01", mib))
	})
}

func TestBodiesHaveLimits(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.followup("bob", strings.Repeat("x", 64*kib))
		for _, tool := range []string{"send_message", "ask"} {
			says(t, c.ada.Fail("too_large", tool, args{"to": "bob", "body": strings.Repeat("x", 64*kib+1)}), "64 KiB")
		}
		succeeds(t, c.ada.Request("POST", "/v1/tools/team_status", "{}"+strings.Repeat(" ", 8*mib-2)))
		refused := c.ada.Request("POST", "/v1/tools/team_status", "{}"+strings.Repeat(" ", 8*mib-1))
		require.Equal(t, http.StatusRequestEntityTooLarge, refused.Status)
		says(t, refused.JSON().Obj("error"), "8 MiB")
	})
}

func TestFullInboxStillTakesSteersFromUserAndLead(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		body := strings.Repeat("x", 64*kib)
		for range 16 {
			c.ada.followup("bob", body)
		}
		says(t, c.ada.Fail("inbox_full", "send_message", args{"to": "bob", "body": "x"}), "bob")
		for range 16 {
			c.lead.followup("bob", body)
		}
		says(t, c.lead.Fail("inbox_full", "send_message", args{"to": "bob", "body": "x"}), "bob")
		c.user.steer("bob", body)
		c.lead.steer("bob", body)
		c.bob.allPages("read_messages", nil)
		c.ada.followup("bob", body)
	})
}

func TestKeysAndNamesHaveRules(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, key := range []string{strings.Repeat("é", 256), "a..b/c.", ".hidden", "a b"} {
			c.ada.write(key, "v")
		}
		for _, key := range []string{"", strings.Repeat("é", 256) + "x", "a\nb", "a\x7f", "a\u009b", "..", "../a", "a/../b", "a/.."} {
			says(t, c.ada.Fail("invalid_argument", "write_blackboard", args{"key": key, "value": "v"}), "key")
		}
		c.add(args{"name": strings.Repeat("é", 64)})
		for _, name := range []string{" ", "@", strings.Repeat("é", 65), "a\tb", "a/b", ".."} {
			says(t, c.lead.Fail("invalid_argument", "team_add_member", args{"name": name}), "name")
			c.user.onTeam("").Fail("invalid_argument", "team_create", args{"name": name})
		}
	})
}

func TestTextMustBeUTF8WithoutNUL(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		before := c.user.cursor()
		for _, bad := range []string{`a\u0000b`, "caf\xe9"} {
			for tool, body := range map[string]string{
				"write_blackboard":  `{"key":"k","value":"BAD"}`,
				"list_blackboard":   `{"prefix":"BAD"}`,
				"send_message":      `{"to":"bob","body":"BAD"}`,
				"set_status":        `{"status":"busy","note":"BAD"}`,
				"task_create_batch": `{"tasks":[{"subject":"BAD"}]}`,
				"reserve_paths":     `{"paths":["BAD"]}`,
				"team_status":       `{"team":"BAD"}`,
			} {
				response := c.lead.Request("POST", "/v1/tools/"+tool, strings.Replace(body, "BAD", bad, 1))
				require.Equal(t, "invalid_argument", response.Code(), "%s with %q: %s", tool, bad, response.Body)
			}
		}
		for _, key := range []string{"a\x00b", "caf\xe9"} {
			require.Equal(t, "invalid_argument", c.lead.raw("GET", key, "").Code())
		}
		require.Equal(t, before, c.user.cursor())
	})
}

func TestTooMany(t *testing.T) {
	cases{
		"tasks in a batch": func(t *testing.T, c crew) {
			tasks := make([]args, 501)
			for i := range tasks {
				tasks[i] = args{"subject": "step"}
			}
			says(t, c.lead.Fail("too_many", "task_create_batch", args{"tasks": tasks}), "500")
			require.Len(t, c.lead.Call("task_create_batch", args{"tasks": tasks[1:]}).List("tasks"), 500)
		},
		"conditions in a wait": func(t *testing.T, c crew) {
			full := args{"keys": numbered("k%d", 500), "timeout": brief}
			require.Len(t, c.lead.Call("safe_wait", full).List("pending"), 500)
			says(t, c.lead.Fail("too_many", "safe_wait", with(full, args{"members": "ada"})), "500")
		},
		"parked waits of a member": func(t *testing.T, c crew) {
			var waits []*testbed.Pending
			for range 257 {
				waits = append(waits, c.ada.Go("safe_wait", args{"keys": "go"}))
			}
			testbed.Until(t, "one is refused", func() bool { return slices.ContainsFunc(waits, (*testbed.Pending).Done) })
			c.bob.Park("safe_wait", nil)
			c.ada.write("go", "v")
			codes := map[string]int{}
			for _, wait := range waits {
				codes[wait.Response().Code()]++
			}
			require.Equal(t, map[string]int{"": 256, "too_many": 1}, codes)
		},
	}.run(t)
}
