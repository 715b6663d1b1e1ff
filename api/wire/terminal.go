package wire

// TerminalState is what an agent's session in a terminal is doing, as its hook sees it.
type TerminalState string

// The states of a session in a terminal.
const (
	TerminalWorking    TerminalState = "working"    // a turn is in progress
	TerminalBackground TerminalState = "background" // the turn has ended, and work that it started goes on
	TerminalIdle       TerminalState = "idle"
	TerminalPermission TerminalState = "permission" // a prompt waits for the person at the keyboard
	TerminalError      TerminalState = "error"      // the model's API has failed
	TerminalExited     TerminalState = "exited"
)

// Choices lists the states.
func (TerminalState) Choices() []string {
	return choices(TerminalWorking, TerminalBackground, TerminalIdle, TerminalPermission, TerminalError, TerminalExited)
}

// TerminalArgs are the arguments of /v1/agent/terminal.
type TerminalArgs struct {
	State       TerminalState `json:"state" required:"true"`
	Detail      string        `json:"detail,omitzero" doc:"The tool that needs permission, or the error."`
	Listening   bool          `json:"listening,omitzero" doc:"A message would reach the agent without its person's help."`
	UnderRunner bool          `json:"under_runner,omitzero" doc:"A runner starts the agent for a message, so only the status counts."`
}
