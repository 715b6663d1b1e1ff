package endpoint

import "golang.org/x/sys/windows"

// Package syscall has the Unix names for these on Windows too, but no call there returns them.
const (
	ErrRefused = windows.WSAECONNREFUSED
	ErrInUse   = windows.WSAEADDRINUSE
)
