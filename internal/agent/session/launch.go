package session

import (
	"context"
	"errors"
	"io"
)

// Launch is how to start the program of one session.
type Launch struct {
	Command []string // Spec.Command and what the protocol adds
	Env     []string // Spec.Env and what the program needs
}

// Prepare works out how to start a program. It writes nothing in the project or the user's settings.
func Prepare(spec Spec) (*Launch, error) { return nil, errors.ErrUnsupported }

// Open starts or resumes the conversation with a process that runs l.Command.
// ctx bounds only the opening. The error names the cause and the fix.
func (l *Launch) Open(ctx context.Context, stdin io.WriteCloser, stdout io.Reader) (Session, error) {
	return nil, errors.ErrUnsupported
}

// Close removes the temporary files. Call it when the process has ended.
func (l *Launch) Close() {}
