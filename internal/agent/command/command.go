// Package command runs a program in place of this process, as timeout(1) does:
// input, output, signals and exit status pass through, and the program can be
// asked to stop.
package command

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

// The exit statuses that shells give a program that never ran.
const (
	statusCannotRun = 126
	statusNotFound  = 127
)

// Exit is a program that ran and did not succeed.
type Exit struct {
	Status int // 128 plus the signal, if one ended it

	signal int
	// fromKeyboard is a Ctrl-C or Ctrl-\ that reached the program's process group only.
	fromKeyboard bool
}

func (e *Exit) Error() string { return fmt.Sprintf("exit status %d", e.Status) }

// ExitOf returns nil for a process that succeeded, and else its [*Exit].
func ExitOf(state *os.ProcessState) error {
	return exitOf(state.Sys().(syscall.WaitStatus), false)
}

func exitOf(status syscall.WaitStatus, ownedKeyboard bool) error {
	switch {
	case status.Signaled():
		sig := status.Signal()
		typed := ownedKeyboard && (sig == syscall.SIGINT || sig == syscall.SIGQUIT)
		return &Exit{Status: 128 + int(sig), signal: int(sig), fromKeyboard: typed}
	case status.ExitStatus() != 0:
		return &Exit{Status: status.ExitStatus()}
	}
	return nil
}

// StartError is a program that could not be started.
type StartError struct {
	Status int // 127 if it was not found, else 126

	name  string
	cause error
}

// NotStarted explains why the program of this name did not start.
func NotStarted(name string, err error) *StartError {
	status := statusCannotRun
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		status = statusNotFound
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return &StartError{Status: status, name: name, cause: err}
}

func (e *StartError) Error() string { return fmt.Sprintf("cannot run %q: %v", e.name, e.cause) }
