package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// serverName is teamboard's name among a program's MCP servers.
const serverName = "teamboard"

// liveSetting silences the hooks of `teamboard setup`, which would give each message a second time.
const liveSetting = "TEAMBOARD_SESSION=live"

// Launch is how to start the program of one session.
type Launch struct {
	Command []string // Spec.Command and what the protocol adds
	Env     []string // Spec.Env and what the program needs

	conversation *conversation
	folder       string // for temporary files; made when the first is needed
	gate         *gateSocket
}

// Prepare works out how to start a program. It writes nothing in the project or the user's settings.
func Prepare(spec Spec) (*Launch, error) {
	if len(spec.Command) == 0 {
		return nil, errors.New("the profile has no command")
	}
	c := newConversation(spec)
	switch spec.Protocol {
	case Claude:
		c.driver = &claudeDriver{conversation: c}
	case Codex:
		c.driver = newCodexDriver(c)
	case ACP:
		c.driver = newACPDriver(c)
	default:
		return nil, fmt.Errorf("there is no protocol %q: use claude, codex or acp", spec.Protocol)
	}
	l := &Launch{
		Command:      slices.Clone(spec.Command),
		Env:          append(slices.Clone(spec.Env), liveSetting),
		conversation: c,
	}
	if err := c.driver.prepare(l); err != nil {
		l.Close()
		return nil, fmt.Errorf("preparing to start %s: %w", c.name(), err)
	}
	return l, nil
}

// Open starts or resumes the conversation with a process that runs l.Command. Call it once.
// ctx bounds only the opening. The error names the cause and the fix.
func (l *Launch) Open(ctx context.Context, stdin io.WriteCloser, stdout io.Reader) (Session, error) {
	c := l.conversation
	c.connect(stdin, stdout)
	if err := c.driver.open(ctx); err != nil {
		err = c.explainOpening(err)
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the session and removes the temporary files. Call it when the process has ended.
func (l *Launch) Close() {
	l.conversation.Close()
	if l.gate != nil {
		l.gate.close()
	}
	if l.folder != "" {
		os.RemoveAll(l.folder)
	}
}

// temporary returns the path for a file that only this user can reach, and that Close removes.
func (l *Launch) temporary(name string) (string, error) {
	if l.folder == "" {
		folder, err := os.MkdirTemp("", "teamboard-")
		if err != nil {
			return "", err
		}
		l.folder = folder
	}
	return filepath.Join(l.folder, name), nil
}

// variable returns the value that an environment gives a name. The last entry counts.
func variable(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// teamVariables returns the names of the variables that `teamboard mcp` needs.
func teamVariables(env []string) []string {
	names := []string{}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "TEAMBOARD_") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
