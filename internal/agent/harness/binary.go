package harness

import (
	"os"
	"os/exec"

	"github.com/teamboard/teamboard/internal/agent/repopath"
)

// Program returns how a project's files should name this binary: by its bare
// name if PATH finds it, since that also works in a teammate's checkout.
func Program() (string, error) {
	if self, _ := IsSelf("teamboard"); self {
		return "teamboard", nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return pathForShells(path)
}

// IsSelf reports whether a project's name for teamboard leads to this binary. It fails if it leads nowhere.
func IsSelf(program string) (bool, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return false, err
	}
	self, err := os.Executable()
	return repopath.Same(found, self), err
}
