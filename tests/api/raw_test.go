package api

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func (a agent) raw(method, key, body string, headers ...string) testbed.Response {
	a.t.Helper()
	path := url.URL{Path: "/v1/teams/" + a.Team + "/blackboard/" + key}
	return a.Request(method, path.EscapedPath(), body, headers...)
}

func succeeds(t *testing.T, response testbed.Response) testbed.Response {
	t.Helper()
	require.Equal(t, 2, response.Status/100, "%d %.500s", response.Status, response.Body)
	return response
}

func TestRawValues(t *testing.T) {
	cases{
		"come back whole, under any key": func(t *testing.T, c crew) {
			value := "<script>é</script>\r\n" + strings.Repeat("line\n", 5000)
			for _, key := range []string{"plan", "docs/my plan é.md", "100%", "a%2Fb", "what?#"} {
				require.Equal(t, `"1"`, succeeds(t, c.ada.raw("PUT", key, value)).Header.Get("ETag"), key)
				got := succeeds(t, c.bob.raw("GET", key, ""))
				require.True(t, value == got.Body, key)
				require.Equal(t, `"1"`, got.Header.Get("ETag"))
				require.Contains(t, got.Header.Get("Content-Type"), "text/plain")
				has(t, c.bob.read(key), args{"key": key, "written_by": "ada"})
			}
			require.Equal(t, "not_found", c.ada.raw("GET", "absent", "").Code())
		},
		"take preconditions": func(t *testing.T, c crew) {
			for _, step := range []struct {
				method, header, tag string
				refusal             int
			}{
				{"PUT", "If-Match", `*`, http.StatusPreconditionFailed},
				{"PUT", "If-None-Match", `*`, 0},
				{"PUT", "If-None-Match", `*`, http.StatusPreconditionFailed},
				{"PUT", "If-Match", `"1"`, 0},
				{"PUT", "If-Match", `"1"`, http.StatusPreconditionFailed},
				{"PUT", "If-Match", `"nonsense"`, http.StatusPreconditionFailed},
				{"PUT", "If-None-Match", `"2"`, http.StatusPreconditionFailed},
				{"PUT", "If-Match", `"7", "2"`, 0},
				{"PUT", "If-Match", `*`, 0},
				{"GET", "If-None-Match", `"4"`, http.StatusNotModified},
				{"GET", "If-None-Match", `"3"`, 0},
				{"GET", "If-Match", `"3"`, http.StatusPreconditionFailed},
			} {
				response := c.ada.raw(step.method, "k", "v", step.header, step.tag)
				if step.refusal == 0 {
					succeeds(t, response)
				} else {
					require.Equal(t, step.refusal, response.Status, "%v: %s", step, response.Body)
				}
			}
			has(t, c.ada.read("k"), args{"version": 4})
		},
		"wake a watch": func(t *testing.T, c crew) {
			watch := c.lead.watch("list_blackboard", nil)
			succeeds(t, c.ada.raw("PUT", "k", "v"))
			has(t, endsWith(t, "condition", watch), args{"changes.0.by": "ada"})
		},
		"obey the rules of a write": func(t *testing.T, c crew) {
			c.ada.write("k", "old")
			require.Equal(t, "too_large", c.ada.raw("PUT", "k", strings.Repeat("x", mib+1)).Code())
			require.Equal(t, "invalid_argument", c.ada.raw("PUT", "k", "\xff\xfe\xfd").Code())
			c.lead.hold("ada", "wait")
			require.Equal(t, "steer_pending", c.ada.raw("PUT", "k", "new").Code())
			c.lead.Call("team_update", args{"write_policy": "lead_only"})
			require.Equal(t, "forbidden", c.bob.raw("PUT", "k", "new").Code())
			has(t, c.bob.read("k"), args{"value": "old"})
		},
		"deliver no steer, having no room for one": func(t *testing.T, c crew) {
			c.ada.write("k", "v")
			id := c.lead.steer("ada", "mind the gap")
			succeeds(t, c.ada.raw("GET", "k", ""))
			require.Equal(t, "queued", c.lead.stateOf(id))
		},
	}.run(t)
}
