package harness

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Waking is how a listener in the background has a harness start a turn.
type Waking int

// The ways of waking.
const (
	NotAtAll   Waking = iota
	ByExitCode        // it prints the prompt on standard error, and exits 2
	ByPlugin          // it prints the prompt as a reply, and exits
	ByQueue           // it runs `codex queue`
	ByInbox           // it writes to the session's socket
)

const (
	// claudeEntry says how Claude Code was started: "cli" at a terminal, and "sdk-…" without a person.
	claudeEntry = "CLAUDE_CODE_ENTRYPOINT"
	inboxSocket = "QWEN_CODE_MESSAGING_SOCKET"
	inboxToken  = "QWEN_CODE_MESSAGING_TOKEN"
)

// IsOneShot reports whether a harness with this command line runs without a person at its keyboard.
func (h *Harness) IsOneShot(arguments []string) bool {
	if h == claude && strings.HasPrefix(os.Getenv(claudeEntry), "sdk") {
		return true
	}
	return slices.ContainsFunc(arguments, func(argument string) bool {
		flag, _, _ := strings.Cut(argument, "=")
		return slices.Contains(h.oneShot, flag)
	})
}

// CanBeWoken reports whether the interactive session that has started this hook lets a listener wake it.
func (h *Harness) CanBeWoken() bool {
	switch h.Waking {
	case ByExitCode: // outside its own terminal, it may wait for a hook that should run in the background
		return slices.Contains([]string{"", "cli"}, os.Getenv(claudeEntry))
	case ByInbox:
		return os.Getenv(inboxSocket) != ""
	default:
		return h.Waking != NotAtAll
	}
}

// Queue has Codex, whose program is at this path, start a turn with a prompt. It looks at its queue every ten seconds.
func Queue(ctx context.Context, program, session, prompt string) error {
	said, err := exec.CommandContext(ctx, program, "queue", "--thread="+session, "--message="+prompt).CombinedOutput()
	if err != nil {
		return fmt.Errorf("codex queue: %w: %s", err, said)
	}
	return nil
}

// PostToInbox has the qwen-code that started this process start a turn with a prompt.
func PostToInbox(ctx context.Context, session, prompt string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", os.Getenv(inboxSocket))
	if err != nil {
		return err
	}
	defer conn.Close()
	lines := json.NewEncoder(conn)
	if err := lines.Encode(table{"msgV": 1, "type": "auth", "token": os.Getenv(inboxToken)}); err != nil {
		return err
	}
	return lines.Encode(table{
		"msgV":        1,
		"msgId":       rand.Text(),
		"type":        "user",
		"fromName":    ServerName,
		"toSessionId": session,
		"message":     table{"role": "user", "content": prompt},
	})
}
