package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/wire"
)

// Sighting is what a harness's own files say about a session. They show what it has no event for.
// Their form is not promised, so one that cannot be read is no sighting.
type Sighting struct {
	State  wire.TerminalState // empty if there is none
	Detail string
	At     time.Time // when that was true
}

// Glance looks at the session of this process and transcript.
func (h *Harness) Glance(process int32, transcript string) Sighting {
	switch h {
	case claude:
		return glanceAtRegistry(process)
	case codex:
		return glanceAtTranscript(transcript)
	}
	return Sighting{}
}

// registryLag is how far Claude Code's record of a session may be behind its hooks.
const registryLag = time.Second

// glanceAtRegistry sees Esc, and the answer to a permission prompt, in Claude Code.
func glanceAtRegistry(process int32) Sighting {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	content, err := os.ReadFile(filepath.Join(dir, "sessions", fmt.Sprintf("%d.json", process)))
	if err != nil {
		return Sighting{}
	}
	var record struct{ Status, WaitingFor string }
	if json.Unmarshal(content, &record) != nil {
		return Sighting{}
	}
	states := map[string]wire.TerminalState{
		"busy":    wire.TerminalWorking,
		"waiting": wire.TerminalPermission,
		"idle":    wire.TerminalIdle,
		"shell":   wire.TerminalBackground,
	}
	return Sighting{State: states[record.Status], Detail: record.WaitingFor, At: time.Now().Add(-registryLag)}
}

// transcriptTail is how much of a transcript's end is read.
const transcriptTail = 32 << 10

// glanceAtTranscript sees a failed turn, and a tool that has gone on after its permission prompt, in Codex.
func glanceAtTranscript(path string) Sighting {
	for _, line := range slices.Backward(bytes.Split(tailOf(path), []byte("\n"))) {
		var entry struct {
			Timestamp time.Time
			Payload   struct {
				Type  string
				Error *struct{ Message string }
			}
		}
		if json.Unmarshal(line, &entry) != nil {
			continue
		}
		switch entry.Payload.Type {
		case "task_complete":
			if entry.Payload.Error == nil {
				return Sighting{}
			}
			return Sighting{State: wire.TerminalError, Detail: entry.Payload.Error.Message, At: entry.Timestamp}
		case "function_call_output", "custom_tool_call_output":
			return Sighting{State: wire.TerminalWorking, At: entry.Timestamp}
		}
	}
	return Sighting{}
}

func tailOf(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-transcriptTail, io.SeekEnd) // it fails for a shorter file, which is then read whole
	tail, _ := io.ReadAll(file)
	return tail
}
