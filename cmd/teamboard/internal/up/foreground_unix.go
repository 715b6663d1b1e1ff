//go:build unix

package up

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground reports whether a file is a terminal that this process may read without being stopped.
func inForeground(file *os.File) bool {
	group, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
