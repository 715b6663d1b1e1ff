//go:build unix

package git

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// detach leaves git no terminal, so that a password prompt fails at once and Ctrl-C does not cut a step short.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// On SIGTERM, unlike SIGKILL, git removes its lock files.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

// tryLock takes a lock that lasts until every process which has the file open has closed it.
func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}
