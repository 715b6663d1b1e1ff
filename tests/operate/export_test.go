package operate

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func exported(t *testing.T, dir, name string) (list []testbed.JSON) {
	t.Helper()
	require.NoError(t, json.Unmarshal(contents(t, filepath.Join(dir, name)), &list))
	return list
}

func TestExportWritesEveryKeyTaskAndMessage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeam(t, "ada", "bob")
		ada, parent := team.Member("ada"), t.TempDir()
		values := map[string]string{"empty": "", "text": sampleText, "lines": strings.Repeat("\n", 1<<20)}
		for _, key := range []string{"a", "a/b", "a/b/", "A", "/abs", parent + "/escaped", `..\up`, ".", "./.", "//", "é", "e\u0301", "a%2Fb", "con",
			strings.Repeat("x", 512), strings.Repeat("x", 511) + "y", strings.Repeat("d/", 256), strings.Repeat("?", 512)} {
			values[key] = "the value of " + key
		}
		for key, value := range values {
			put(ada, key, value)
		}
		tasks := []args{{"subject": "Survey", "description": "In full"}}
		for i := range 499 {
			tasks = append(tasks, args{"subject": fmt.Sprint("part ", i), "parent_id": "#0"})
		}
		for range 3 { // more than a page
			team.Lead.Call("task_create_batch", args{"tasks": tasks})
		}
		ada.Call("send_message", args{"to": "bob", "body": "hi\x1b[2J\nm9  from: user"})
		owed := ada.Call("send_message", args{"to": "user", "body": "for you"}).Str("id")
		team.Lead.Call("team_delete", nil)

		dir := filepath.Join(parent, "out")
		require.Contains(t, succeeds(t, team.User.Env(), "export", dir+"/"), "21 keys, 1500 tasks and 2 messages")
		require.Equal(t, []string{"out"}, namesIn(t, parent))
		found := map[string]string{}
		for _, key := range exported(t, dir, "keys.json") {
			require.True(t, filepath.IsLocal(key.Str("file")))
			require.Equal(t, "ada", key.Str("written_by"))
			found[key.Str("key")] = string(contents(t, filepath.Join(dir, key.Str("file"))))
		}
		require.Equal(t, values, found)
		require.Equal(t, "the value of a/b", string(contents(t, filepath.Join(dir, "keys", "a", "b~2"))))
		require.Len(t, exported(t, dir, "tasks.json"), 1500)
		require.Contains(t, string(contents(t, filepath.Join(dir, "tasks.txt"))), "description:\n  | In full")
		require.Equal(t, "hi\x1b[2J\nm9  from: user", exported(t, dir, "messages.json")[0].Str("body"))
		require.Contains(t, string(contents(t, filepath.Join(dir, "messages.txt"))), "  | hi\\x1b[2J\n  | m9  from: user\n")
		require.Contains(t, string(contents(t, filepath.Join(dir, "team.json"))), `"state": "closed"`)
		require.Equal(t, "queued", team.Lead.Call("message_get", args{"id": owed}).Str("recipients.0.state"))

		refuses(t, "not empty", team.User.Env(), "export", dir)
		require.Regexp(t, "(?s)1 message .*only its own", succeeds(t, team.Member("bob").Env(), "export", t.TempDir()))
		refuses(t, "not_found", team.User.Env(), "export", "--team", "no such", filepath.Join(parent, "none"))
		require.Equal(t, []string{"out"}, namesIn(t, parent))
	})
}
