package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestEveryToolIsListedAndInOpenAPI(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		spec := s.Caller(t, "").Request("GET", "/openapi.json", "").JSON()
		require.Regexp(t, `^3\.`, spec.Str("openapi"))
		tools := s.Operator(t).Request("GET", "/v1/tools", "").JSON().List("tools")
		require.NotEmpty(t, tools)
		for _, tool := range tools {
			name := tool.Str("name")
			require.NotEmpty(t, tool.Str("description"), name)
			require.Equal(t, "object", tool.Str("input_schema.type"), name)
			require.NotNil(t, spec.Get("paths./v1/tools/"+name+".post"), name)
		}
	})
}

func TestBodyIsJSONWhateverItsContentType(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, kind := range []string{"", "application/json", "application/x-www-form-urlencoded", "text/plain"} {
			for _, empty := range []string{"", " \r\n", "{}"} {
				status := c.ada.Request("POST", "/v1/tools/team_status", empty, "Content-Type", kind)
				require.Equal(t, c.Name, status.JSON().Str("team"), "%q as %q: %s", empty, kind, status.Body)
				require.Contains(t, status.Header.Get("Content-Type"), "application/json")
			}
			written := c.ada.Request("POST", "/v1/tools/write_blackboard", `{"key":"k","value":"a=b&c"}`, "Content-Type", kind)
			require.Equal(t, http.StatusOK, written.Status, written.Body)
		}
		c.ada.Request("POST", "/v1/tools/write_blackboard", "\ufeff"+`{"key":"saved","value":"by Notepad"}`+"\r\n")
		require.Equal(t, "by Notepad", c.ada.read("saved").Str("value"))
	})
}

func TestBadCallsNameTheCauseAndChangeNothing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.write("plan", "first")
		before := c.user.cursor()
		for _, bad := range []struct{ tool, body, code, names string }{
			{"write_blackboard", `{"key":"plan","value":`, "invalid_argument", "JSON"},
			{"write_blackboard", `{'key':'plan','value':'x'}`, "invalid_argument", "JSON"},
			{"write_blackboard", `{"key":"plan","value":"x"} trailing`, "invalid_argument", "JSON"},
			{"write_blackboard", `["plan","x"]`, "invalid_argument", "object"},
			{"write_blackboard", `{"value":"x"}`, "invalid_argument", "key"},
			{"write_blackboard", `{"key":"plan"}`, "invalid_argument", "value"},
			{"write_blackboard", `{"key":"plan","value":null}`, "invalid_argument", "value"},
			{"write_blackboard", `{"key":{"a":1},"value":"x"}`, "invalid_argument", "key"},
			{"write_blackboard", `{"key":"plan","value":"x","expected_version":"soon"}`, "invalid_argument", "expected_version"},
			{"write_blackboard", `{"key":"plan","value":"x","expected_version":1.5}`, "invalid_argument", "expected_version"},
			{"write_blackboard", `{"key":"plan","value":"x","expectd_version":7}`, "invalid_argument", "expected_version"},
			{"write_blackboard", `{"key":"plan","value":"x","mode":"prepend"}`, "invalid_argument", "append"},
			{"list_blackboard", `{"watch":"perhaps"}`, "invalid_argument", "watch"},
			{"list_blackboard", `{"watch":true,"timeout":"NaN"}`, "invalid_argument", "timeout"},
			{"list_blackboard", `{"since":"yesterday"}`, "cursor_invalid", "since"},
			{"set_status", `{"status":"sleepy"}`, "invalid_argument", "idle"},
			{"write_blackbord", `{"key":"plan","value":"x"}`, "not_found", "write_blackboard"},
			{"read_blackboard", `{"key":"plam"}`, "not_found", "plan"},
			{"send_message", `{"to":"bobb","body":"hello"}`, "not_found", "bob"},
			{"send_message", `{"to":"bob","body":""}`, "invalid_argument", "body"},
			{"send_message", `{"to":"bob","body":"hello","mode":"shout"}`, "invalid_argument", "steer"},
		} {
			response := c.ada.Request("POST", "/v1/tools/"+bad.tool, bad.body)
			require.Equal(t, bad.code, response.Code(), "%s %s: %s", bad.tool, bad.body, response.Body)
			says(t, response.JSON().Obj("error"), bad.names)
		}
		require.Equal(t, before, c.user.cursor(), "nothing reached the log")
		has(t, c.ada.read("plan"), args{"value": "first", "version": 1})
	})
}

func TestWrongRoutesAnswerWithAnErrorObject(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		require.Equal(t, "not_found", c.ada.Request("GET", "/v1/nothing", "").Code())
		says(t, c.ada.Request("GET", "/v1/tools/team_status", "").JSON().Obj("error"), "POST")
	})
}

func TestArgumentsAsModelsSendThem(t *testing.T) {
	cases{
		"booleans and numbers in strings": func(t *testing.T, c crew) {
			hasReason(t, "timeout", c.ada.Call("list_blackboard", args{"watch": "true", "timeout": "0.05", "limit": "30"}))
			has(t, c.ada.Call("list_blackboard", args{"watch": "false"}), args{"reason": nil})
			c.ada.Call("write_blackboard", args{"key": "k", "value": "v", "expected_version": "0"})
			c.ada.Fail("version_conflict", "write_blackboard", args{"key": "k", "value": "v", "expected_version": "0"})
		},
		"lists in strings": func(t *testing.T, c crew) {
			for given, want := range map[string][]string{`["a","b"]`: {"a", "b"}, "a": {"a"}} {
				result := c.ada.Call("safe_wait", args{"keys": given, "timeout": brief})
				require.Equal(t, want, result.Pluck("pending", "name"))
			}
			batch := c.lead.Call("task_create_batch", args{"tasks": `[{"subject":"a"},{"subject":"b","blocked_by":"#0"}]`})
			require.Equal(t, []string{batch.Str("tasks.0.id")}, batch.Strings("tasks.1.blocked_by"))
		},
		"null and the empty string mean absent": func(t *testing.T, c crew) {
			c.ada.write("k", "v")
			for _, absent := range []any{nil, ""} {
				c.ada.Call("write_blackboard", args{"key": "k", "value": "v", "expected_version": absent, "mode": absent, "ack": absent, "team": absent, "as": absent})
				list := c.ada.Call("list_blackboard", args{"prefix": absent, "watch": absent, "since": absent, "limit": absent, "page": absent})
				has(t, list, args{"keys.0.key": "k", "reason": nil, "warnings": nil})
			}
		},
		"a value that is no string is stored as its JSON": func(t *testing.T, c crew) {
			for _, value := range []string{`{"z":1,"a":["<b>",null]}`, `12345678901234567890`, `1.50`, `true`, `[]`} {
				c.ada.Request("POST", "/v1/tools/write_blackboard", `{"key":"k","value":`+value+`}`)
				require.Equal(t, value, c.ada.read("k").Str("value"))
			}
		},
		"an unknown argument is ignored with a warning": func(t *testing.T, c crew) {
			result := c.ada.Call("write_blackboard", args{"key": "k", "value": "v", "rationale": "because"})
			require.Contains(t, result.Str("warnings.0"), "rationale")
			require.Contains(t, c.ada.Text("list_blackboard", args{"rationale": "because"}), "rationale")
		},
		"what cannot do what the model meant gets a warning": func(t *testing.T, c crew) {
			require.Contains(t, c.ada.Call("task_claim", args{"timeout": 60}).Str("warnings.0"), "watch")
			require.Contains(t, c.ada.Call("list_blackboard", args{"prefix": "docs/*"}).Str("warnings.0"), "literally")
			require.Contains(t, c.ada.reserve("src/*.go").Str("warnings.0"), "literally")
		},
		"another tool's argument is ignored with a warning": func(t *testing.T, c crew) {
			result := hasReason(t, "timeout", c.ada.Call("safe_wait", args{"watch": true, "timeout": brief}))
			require.Contains(t, result.Str("warnings.0"), "watch")
		},
	}.run(t)
}

func TestRefusedCallStillAcks(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for code, refused := range map[string]args{
			"version_conflict": {"key": "k", "value": "v", "expected_version": 9},
			"invalid_argument": {"key": "k", "value": "v", "expectd_version": 9},
			"too_large":        {"key": "k", "value": strings.Repeat("x", mib+1)},
		} {
			id := c.lead.steer("ada", "mind the gap")
			c.ada.Call("team_status", nil)
			c.ada.Fail(code, "write_blackboard", with(refused, args{"ack": id}))
			require.Equal(t, "consumed", c.lead.stateOf(id), code)
		}
		require.Empty(t, c.ada.keys())
	})
}

func TestEveryResultCarriesSteersAndUnread(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		require.NotContains(t, c.ada.Call("team_status", nil), "steers")
		c.bob.followup("ada", "one")
		c.bob.followup("ada", "two")
		id := c.lead.steer("ada", "mind the gap")
		for tool, given := range map[string]args{
			"write_blackboard": {"key": "k", "value": "v"},
			"list_blackboard":  nil,
			"team_status":      nil,
			"set_status":       {"status": "busy"},
			"task_list":        nil,
			"reserve_paths":    {"paths": "src"},
			"send_message":     {"to": "bob", "body": "hello"},
		} {
			result := c.ada.Call(tool, given)
			require.Equal(t, []string{id}, result.Pluck("steers", "id"), tool)
			has(t, result, args{"unread": 2, "steers.0.body": "mind the gap"})
		}
	})
}
