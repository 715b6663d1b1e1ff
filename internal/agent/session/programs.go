package session

// Program is an agent program that the runner knows with no settings.
type Program struct {
	Name     string
	Protocol Protocol
	Command  []string
}

// Programs are the built-in ones, in the order of preference.
func Programs() []Program {
	return []Program{
		{Name: "claude", Protocol: Claude, Command: []string{"claude"}},
		{Name: "codex", Protocol: Codex, Command: []string{"codex"}},
		{Name: "opencode", Protocol: ACP, Command: []string{"opencode", "acp"}},
		{Name: "gemini", Protocol: ACP, Command: []string{"gemini", "--acp"}},
		{Name: "qwen", Protocol: ACP, Command: []string{"qwen", "--acp"}},
	}
}
