// Package guard runs a program that cannot outlive its parent's say-so.
//
// Between the parent and the program stands a small process, the guard, which
// holds one end of a pipe. The parent writes deadlines to it. When the latest
// deadline passes or the pipe closes, the guard ends the program and all that it
// has started. So the program also ends when its parent is killed or suspended.
package guard

import (
	"io"
	"time"
)

// Command is the argument that makes this binary call [Main].
const Command = "runner-guard"

// Spec says what to run.
type Spec struct {
	Command  []string
	Dir      string
	Env      []string
	Stdin    io.Reader
	Stdout   io.Writer
	Stderr   io.Writer
	Deadline time.Time     // when to stop it, unless extended
	Grace    time.Duration // between SIGTERM and SIGKILL
}

// Exit says how a program ended.
type Exit struct {
	Stopped bool   // the guard ended it
	Failure string // such as "exit status 3"; empty after exit status 0
}

// order is the first thing that the parent sends. Deadlines follow.
type order struct {
	Command  []string
	Deadline time.Time
	Grace    time.Duration
}
