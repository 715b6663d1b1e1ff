package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/internal/agent/repopath"
	"github.com/teamboard/teamboard/internal/terminal"
)

// Codex, opencode and qwen-code run many tools without a question on their control channel. A hook or a plugin
// of ours therefore asks before each, over a socket in the session's temporary folder.

// GateCommand is the argument that makes this binary call [GateMain].
const GateCommand = "runner-gate"

// gateVariable holds the socket's path.
const gateVariable = "TEAMBOARD_GATE"

// gateSeconds is the time limit of a hook. After it the tool would run, and the gate waits while the server is away.
const gateSeconds = 7 * 24 * 60 * 60

// gateHook is the hook's shell command.
func gateHook(teamboard string) string { return terminal.SingleQuoted(teamboard) + " " + GateCommand }

// toolUse is a tool as a hook is told of it.
type toolUse struct {
	ID       string          `json:"tool_use_id"`
	Name     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Dir      string          `json:"cwd"`
	Subagent string          `json:"agent_id"`
	// Permission is set by the opencode plugin for a subagent's question, which opencode does not pass on.
	Permission bool `json:"permission"`
}

// gateAnswer is a hook's output. An empty one lets the tool run.
type gateAnswer struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

func answerFor(refusal string) gateAnswer {
	if refusal == "" {
		return gateAnswer{}
	}
	return gateAnswer{Decision: "block", Reason: refusal}
}

// GateMain is the hook: it passes its input to the session, and prints the answer.
// If the session does not answer, the tool does not run.
func GateMain(in io.Reader, out io.Writer) error {
	answer, err := askGate(in)
	if err != nil {
		answer = answerFor(fmt.Sprintf("teamboard: this tool did not run: the runner does not answer (%v).", err))
	}
	return json.NewEncoder(out).Encode(answer)
}

func askGate(in io.Reader) (gateAnswer, error) {
	var answer gateAnswer
	connection, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: os.Getenv(gateVariable)})
	if err != nil {
		return answer, err
	}
	defer connection.Close()
	// A failed write shows as a missing answer.
	_, _ = io.Copy(connection, in)
	_ = connection.CloseWrite()
	err = json.NewDecoder(connection).Decode(&answer)
	return answer, err
}

// gateSocket takes the questions of one session's hook.
type gateSocket struct {
	listener     net.Listener
	conversation *conversation
}

// openGate starts to listen, and tells the program where.
func (l *Launch) openGate() error {
	path, err := l.temporary("gate")
	if err != nil {
		return err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return fmt.Errorf("%w; if the path is too long for a socket, set TMPDIR to a shorter one", err)
	}
	l.gate = &gateSocket{listener: listener, conversation: l.conversation}
	l.Env = append(l.Env, gateVariable+"="+path)
	go l.gate.accept()
	return nil
}

func (g *gateSocket) close() { g.listener.Close() }

func (g *gateSocket) accept() {
	for {
		connection, err := g.listener.Accept()
		if err != nil {
			return
		}
		go g.serve(connection)
	}
}

func (g *gateSocket) serve(connection net.Conn) {
	defer connection.Close()
	var use toolUse
	if json.NewDecoder(io.LimitReader(connection, maxLine)).Decode(&use) != nil {
		return
	}
	c := g.conversation
	decided := make(chan verdict, 1)
	decide := c.gate
	if use.Permission {
		decide = c.permitUnlessPlainEdit
	}
	tool := c.toolOf(use)
	c.mu.Lock()
	if tool.Own && use.Subagent == "" { // the hook may come before the program's first word of this answer
		c.modelAnswers()
	}
	c.ask(newUUID(), tool, decide, func(v verdict) {
		if use.Permission && v.refusal != "" && !v.withdrawn {
			c.tellRefusal(tool, v.refusal)
		}
		decided <- v
	})
	c.mu.Unlock()
	v := <-decided
	_ = json.NewEncoder(connection).Encode(answerFor(v.refusal))
}

var editTools = []string{"write", "edit", "multiedit", "notebookedit", "notebook_edit", "write_file"}

// toolOf reads the tools of Claude Code, Codex, opencode and qwen-code.
func (c *conversation) toolOf(use toolUse) Tool {
	var input struct {
		Command       string `json:"command"`
		PatchText     string `json:"patchText"`
		FilePath      string `json:"file_path"`
		FilePathCamel string `json:"filePath"`
		NotebookPath  string `json:"notebook_path"`
	}
	// Other tools use these names for other types, and the rest is decoded all the same.
	_ = json.Unmarshal(use.Input, &input)

	tool := Tool{ID: use.ID, Name: use.Name, Own: c.isOwnTool(use.Name)}
	switch name := strings.ToLower(use.Name); {
	case name == "bash", name == "run_shell_command":
		tool.Command = input.Command
		if strings.Contains(input.Command, "apply_patch") { // Codex also takes a patch through its shell
			tool.Paths = c.absolute(use.Dir, repopath.Patched(input.Command)...)
		}
	case name == "apply_patch":
		tool.Paths = c.absolute(use.Dir, repopath.Patched(cmp.Or(input.Command, input.PatchText))...)
	case slices.Contains(editTools, name):
		tool.Paths = c.absolute(use.Dir, input.FilePath, input.FilePathCamel, input.NotebookPath)
	default:
		tool.Detail = detail(use.Input)
	}
	return tool
}

// isOwnTool reports whether a name is that of one of the team's tools, as this program spells them.
func (c *conversation) isOwnTool(name string) bool {
	prefix := "mcp__" + serverName + "__"
	switch c.spec.Program {
	case "opencode":
		prefix = serverName + "_"
	case "gemini":
		prefix = "mcp_" + serverName + "_"
	}
	return strings.HasPrefix(name, prefix)
}

// detail is a tool's input as text, or "" if it has none.
func detail(input json.RawMessage) string {
	text := string(input)
	if text == "{}" || text == "null" {
		return ""
	}
	return text
}
