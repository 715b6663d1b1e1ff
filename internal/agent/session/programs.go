package session

import "path/filepath"

// Program is an agent program that the runner knows with no settings.
type Program struct {
	Name     string
	Protocol Protocol
	Command  []string // a profile's arguments may follow

	login string // how the user logs in
}

// Programs are the built-in ones, in the order of preference.
func Programs() []Program {
	return []Program{
		{"claude", Claude, []string{"claude", "--permission-mode", "acceptEdits"}, "run `claude auth login`"},
		{"codex", Codex, []string{"codex"}, "run `codex login`"},
		{"opencode", ACP, []string{"opencode", "acp"}, "run `opencode auth login`"},
		{"gemini", ACP, []string{"gemini", "--acp"}, "run `gemini` and sign in"},
		{"qwen", ACP, []string{"qwen", "--acp"}, "run `qwen` and sign in"},
	}
}

// name is what an error calls the program.
func (c *conversation) name() string { return filepath.Base(c.spec.Command[0]) }

// howToLogIn says what to do about a program that is logged out.
func (c *conversation) howToLogIn() string {
	for _, program := range Programs() {
		// Claude Code and Codex are the only programs that speak their protocols.
		if program.Name == c.spec.Program || program.Name == string(c.spec.Protocol) {
			return program.login
		}
	}
	return "log in to " + c.name()
}
