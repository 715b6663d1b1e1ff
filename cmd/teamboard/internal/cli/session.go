package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/agent/seat"
)

// agentSession is one session of an agent program, with its connection.
type agentSession struct {
	client  *client.Client
	seat    seat.Seat
	program seat.Program
}

// joinSession connects a command that a harness itself starts, as the member that its session is.
// goesOn says that the session takes the place of the program's last one.
func joinSession(cmd *cobra.Command, h *harness.Harness, from seat.Origin, goesOn bool) (*agentSession, error) {
	program, err := seat.Locate(from)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoToken, err)
	}
	if program.Shared {
		cmd = withEnvironment(program.Environment)
	}
	found, err := findLogins(cmd, h, h.Root(from.Dir))
	if err != nil {
		return nil, err
	}
	req := seat.Request{
		Harness:  h.Name,
		Process:  program.Process,
		Session:  from.Session,
		Replaces: goesOn || from.Begins && program.IsTerminal,
		Asked:    found.asked(),
		Named:    found.given.Token != "" || found.given.As != "",
		OneShot:  h.IsOneShot(program.Arguments),
	}
	for _, login := range found.choices {
		req.Choices = append(req.Choices, found.identity(login))
	}
	joined, err := found.session(seat.Take(req))
	if err != nil {
		return nil, err
	}
	joined.program = program
	return joined, nil
}

// serverPatience is how long a server that does not answer may delay an agent.
const serverPatience = 3 * time.Second

// session connects as the session that has this seat.
func (l *logins) session(taken seat.Seat) (*agentSession, error) {
	c, err := l.at(taken)
	if err != nil {
		return nil, err
	}
	// Only the server knows whether a token in the environment is one member's, or one that sessions share.
	if taken.IsGuest() && l.given.Token != "" && l.given.As == "" {
		ctx, cancel := context.WithTimeout(context.Background(), serverPatience)
		defer cancel()
		who, err := c.Whoami(ctx)
		if err != nil {
			return nil, err
		}
		if wire.TokenKind(who.Kind) != wire.KindMember {
			taken.TakenBy = 0
		}
	}
	return &agentSession{client: c, seat: taken}, nil
}

// withEnvironment makes this process connect as one with that environment would.
// It returns a stand-in for the command, whose own flags may have been set from the old one.
func withEnvironment(environment []string) *cobra.Command {
	names := []string{"TEAMBOARD_URL", "TEAMBOARD_TOKEN", "TEAMBOARD_TEAM", "TEAMBOARD_AS", harness.WaitVariable}
	for _, name := range names {
		_ = os.Unsetenv(name) // these fail only for a malformed name
		for _, setting := range environment {
			if value, found := strings.CutPrefix(setting, name+"="); found {
				_ = os.Setenv(name, value)
			}
		}
	}
	standIn := &cobra.Command{}
	addAgentFlags(standIn)
	_ = standIn.ParseFlags(nil) // it gathers the flags, and has nothing to parse
	return standIn
}

// agentClient connects a command that hears steers for an agent. It never uses the local operator token.
func agentClient(cmd *cobra.Command) (*client.Client, error) {
	own, err := ownSession(cmd, "")
	if err != nil {
		return nil, err
	}
	if own.seat.IsGuest() {
		return nil, fmt.Errorf("%w: another session is this project's member", errNoToken)
	}
	return own.client, nil
}

// ownSession returns the session whose MCP server this command is, or in whose shell it runs.
// hint is the session's id, if the program has said it.
func ownSession(cmd *cobra.Command, hint string) (*agentSession, error) {
	dir, _ := os.Getwd() // in a folder that is gone, no saved token is found
	h := harness.Running()
	if h != nil && startedByHarness() {
		return joinSession(cmd, h, seat.Origin{Harness: h.Name, Dir: dir, Hint: hint, Begins: true}, false)
	}
	var around seat.Seat
	seated := false
	if h != nil {
		around, seated = seat.Around(h.Name, os.Getenv(h.SessionVariable))
	}
	found, err := findLogins(cmd, h, dir)
	if err != nil {
		return nil, err
	}
	if !seated || around.Asked != found.asked() {
		return &agentSession{client: found.connect(found.choices[0])}, nil
	}
	return found.session(around)
}

// startedByHarness reports whether this is an MCP server in a harness's settings, not a command in its shell.
func startedByHarness() bool { return os.Getenv(harness.Variable) != "" && !isLive() }
