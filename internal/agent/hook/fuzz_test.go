package hook

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/agent/harness"
)

func FuzzEvent(f *testing.F) {
	for _, seed := range []string{
		`null`, `{"tool_input":null,"tool_response":"text","llm_request":{"messages":[null,7]}}`,
		`{"hook_event_name":"PreToolUse","cwd":"src","tool_name":"Edit","tool_input":{"file_path":"../a/./b.go"}}`,
		`{"tool_name":"write","tool_input":{"filePath":"a\u0000b","file_path":7}}`,
		`{"tool_name":"Bash","tool_input":{"command":"apply_patch <<E\n*** Update File: a.go\r\n*** Move to:  \nE"}}`,
		`{"hook_event_name":"PostToolUse","tool_name":"mcp__teamboard__team_create","tool_input":{"name":"apollo"}}`,
		`{"hook_event_name":"PostToolUse","agent_id":"1","tool_name":"mcp__teamboard__briefing","tool_input":{"as":"ada","team":[]}}`,
		`{"hook_event_name":"AfterTool","tool_response":{"error":{}},"llm_request":{"messages":[{"content":"<state_snapshot>"}]}}`,
	} {
		f.Add([]byte(seed))
	}
	root := f.TempDir()
	claude, err := harness.Find("claude")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, input []byte) {
		var e Event
		if json.Unmarshal(input, &e) != nil {
			return
		}
		e.Dir = filepath.Join(root, e.Dir)
		paths := e.editedPaths(root)
		require.Equal(t, len(e.editedFiles()) > 0, len(paths) > 0)
		for _, path := range paths {
			require.True(t, filepath.IsAbs(path) || filepath.IsLocal(path), "%q leaves the project", path)
			require.Equal(t, filepath.Clean(path), path)
		}
		require.True(t, !e.dropsText() || e.Name == "AfterTool")
		require.True(t, e.summary() == "" || strings.Contains(e.summary(), "<state_snapshot>"))

		// Only a call to teamboard says who the agent is, and a subagent never becomes the team's creator.
		a := &agent{Hook: Hook{Harness: claude}, event: &e, memory: &memory{}}
		a.learn()
		require.True(t, a.memory.As == "" || strings.HasPrefix(e.Tool, claude.ToolPrefix))
		require.False(t, a.memory.Lead && e.Subagent != "")
	})
}
