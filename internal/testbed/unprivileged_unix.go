//go:build unix

package testbed

import (
	"os"
	"os/exec"
	"syscall"
)

const nobody = 65534

// unprivileged makes cmd run in dir, and gives both to nobody if we are root, which PostgreSQL refuses.
func unprivileged(cmd *exec.Cmd, dir string) error {
	cmd.Dir = dir
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return os.Chown(dir, nobody, nobody)
}
