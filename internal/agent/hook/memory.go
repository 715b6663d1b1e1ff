package hook

import (
	"bytes"
	"encoding/json"
	"maps"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/seat"
)

// memory is what the hook knows of one agent from one event to the next.
type memory struct {
	Kind wire.TokenKind `json:"kind"` // of the session's token

	// Whom the agent acts for under a harness token.
	Team string `json:"team"`
	As   string `json:"as"`
	Lead bool   `json:"lead"`

	Turn    wire.TerminalState `json:"turn"`    // never permission, which can come on top of any other state
	Asking  string             `json:"asking"`  // the tool whose permission prompt is open
	Failure string             `json:"failure"` // why the turn has ended in an error
	Since   time.Time          `json:"since"`   // when one of those three last changed
	Deaf    bool               `json:"deaf"`    // nothing will wake the agent before its next turn
	Told    wire.TerminalArgs  `json:"told"`    // what the server last heard of all that

	Prompted    bool `json:"prompted"`    // the session has had a turn
	Interrupted bool `json:"interrupted"` // the person has stopped the last one
	InCommand   bool `json:"in_command"`  // a shell command has started, and has yet to end

	Listener int       `json:"listener"` // the one process that may wake the agent
	Rung     time.Time `json:"rung"`     // when that last asked for a turn, unless one has begun since
	Posted   []string  `json:"posted"`   // the messages that went with that, until a turn shows that they arrived

	// Unread is what went with the last prompt, until the model has answered. Esc may take the prompt back.
	Unread      string   `json:"unread"`
	BriefingDue bool     `json:"briefing_due"`
	ExtraTurns  int      `json:"extra_turns"` // that the hook has asked for in a row
	Reminded    []string `json:"reminded"`    // tasks
	Summary     string   `json:"summary"`     // a digest of the last summary of compacted history

	file  string
	saved fields
}

type fields map[string]json.RawMessage

// recall returns the memory of the session's agent, or of one of its subagents.
func (a *agent) recall(subagent string) *memory {
	return readMemory(seat.Digest(a.Client.Token, a.Seat.ID, subagent) + ".json")
}

func readMemory(file string) *memory {
	m := &memory{file: file}
	seat.Read(file, m)
	m.saved = m.fields()
	return m
}

func (m *memory) fields() fields {
	var all fields
	content, _ := json.Marshal(m) // it holds nothing that JSON cannot
	_ = json.Unmarshal(content, &all)
	return all
}

// save writes only the fields that this process has changed, since other hooks of the session run beside it.
func (m *memory) save() error {
	if m == nil {
		return nil
	}
	changed := m.fields()
	maps.DeleteFunc(changed, func(name string, value json.RawMessage) bool { return bytes.Equal(value, m.saved[name]) })
	if len(changed) == 0 {
		return nil
	}
	maps.Copy(m.saved, changed)
	return seat.Update(m.file, func(stored fields) fields {
		merged := fields{}
		maps.Copy(merged, stored)
		maps.Copy(merged, changed)
		return merged
	})
}

// enter notes what the session is now doing, with no permission prompt open.
func (m *memory) enter(turn wire.TerminalState) {
	if turn == m.Turn && m.Asking == "" {
		return
	}
	m.Turn = turn
	m.Asking = ""
	m.Since = time.Now()
	if turn == wire.TerminalWorking {
		m.Prompted = true
		m.Interrupted = false
		m.Deaf = false
		m.Rung = time.Time{}
	} else {
		m.InCommand = false
	}
}

func (m *memory) ask(tool string) {
	m.Asking = tool
	m.Since = time.Now()
}

// isResting reports whether only a new turn would make the agent hear a message.
func (m *memory) isResting() bool {
	return m.Asking == "" && m.Turn != "" && m.Turn != wire.TerminalWorking && m.Turn != wire.TerminalExited
}

// report is what the server should know.
func (m *memory) report() wire.TerminalArgs {
	if m.Asking != "" {
		return wire.TerminalArgs{State: wire.TerminalPermission, Detail: m.Asking}
	}
	report := wire.TerminalArgs{State: m.Turn, Listening: !m.Deaf}
	if m.Turn == wire.TerminalError {
		report.Detail = m.Failure
	}
	return report
}
