// Package session holds a conversation with an agent program over the program's control channel.
//
// It knows how to say things to Claude Code, Codex and any program that speaks the Agent Client
// Protocol. What to say and when is the runner's job, and so is the process:
//
//	launch, err := session.Prepare(spec)          // the command line, variables and temporary files
//	defer launch.Close()
//	// start launch.Command with launch.Env added
//	s, err := launch.Open(ctx, stdin, stdout)     // starts or resumes the conversation
//	err = s.Send(ctx, session.Text{ID: "m1", Body: "…"})
//	for event := range s.Events() { … }
package session

import (
	"context"
	"errors"
	"io"
)

// Protocol is the language of a program's control channel.
type Protocol string

// The protocols that have a driver.
const (
	Claude Protocol = "claude"
	Codex  Protocol = "codex"
	ACP    Protocol = "acp"
)

// Spec says which conversation to hold, and with what.
type Spec struct {
	Protocol Protocol
	// Program is the name of the built-in that Command is or is based on, or empty.
	// It chooses the settings that only that program needs.
	Program string
	Command []string // the program and its arguments
	Dir     string   // absolute
	// Env is the whole environment of the process, as NAME=value. Its TEAMBOARD_ variables
	// are passed on to the team's MCP server, and never on a command line.
	Env       []string
	Teamboard string // the path of the binary that the program starts as `teamboard mcp`
	Resume    string // the ID of an earlier session, or empty for a new conversation

	// Log gets what the program prints on its control channel, including its tools' output.
	Log io.Writer

	// Gate is asked before each tool that the program lets a driver stop, which is at least every
	// edit and every command that can change something. It returns why the tool must not run, in words
	// for the model, or "". It is asked again after Permit, which may have taken hours.
	Gate func(ctx context.Context, tool Tool) (refusal string)
	// Permit is asked when the program wants a permission, and answers as Gate does. An edit inside
	// Dir needs none. It may block: ctx ends when the turn is interrupted or the process has gone.
	//
	// Neither is asked about the team's own tools. Both may be called from several goroutines at once.
	Permit func(ctx context.Context, tool Tool) (refusal string)
}

// Session is one conversation in one process. Its methods may be called from any goroutine,
// including the one that reads Events.
type Session interface {
	// ID names the conversation, for Spec.Resume.
	ID() string

	// Send gives the model a text. With no turn running it starts one. During a turn it adds the
	// text at the next boundary between tools and interrupts nothing, or returns ErrBusy if the
	// program cannot do that.
	//
	// A text that Send has taken is the session's to deliver, so never send it to this session again.
	// If its turn is interrupted or refused before Heard, it goes with the next text that is sent.
	Send(ctx context.Context, text Text) error

	// Interrupt ends the turn and the command that it is running, and returns when both are over.
	// TurnEnded is among the events by then. With no turn running it only ends commands that are left.
	// After an error the program cannot be trusted to have stopped: end its process.
	Interrupt(ctx context.Context) error

	// Events is closed when the program's output ends or cannot be understood. Err then says why.
	// A slow reader holds nothing up. It loses only Said, ToolStarted and Failed events.
	Events() <-chan Event

	// Err is nil until Events is closed. It is ErrEnded if the output just ended.
	Err() error

	// Close closes the program's input and frees the session. It does not wait for the process.
	Close()
}

// Text is something for the model to read.
type Text struct {
	ID   string // the caller's name for it, which comes back in Heard; may be empty
	Body string // never taken as one of the program's commands, nor as a file to attach
}

var (
	// ErrBusy means that the text was not taken: send it again after TurnEnded.
	ErrBusy = errors.New("the program takes no message until its turn ends")
	// ErrNotResumed is Open's error if the program does not have the conversation, or cannot resume any.
	// Start a new process with no Spec.Resume.
	ErrNotResumed = errors.New("the program could not resume its conversation")
	// ErrEnded means that the program has closed its output. Its exit status and its last lines say why.
	ErrEnded = errors.New("the program has ended")
)
