//go:build !windows

package endpoint

import "syscall"

// What the system says when nothing listens at an address, and when something already does.
const (
	ErrRefused = syscall.ECONNREFUSED
	ErrInUse   = syscall.EADDRINUSE
)
