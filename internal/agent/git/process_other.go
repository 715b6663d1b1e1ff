//go:build !unix

package git

import (
	"errors"
	"os"
	"os/exec"
)

func detach(*exec.Cmd) {}

func tryLock(*os.File) (bool, error) {
	return false, errors.New("worktrees need Linux, macOS or another Unix. On Windows, use WSL")
}
