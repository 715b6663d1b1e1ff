package command

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes the program's orphans ours to bury. A container's first
// process often buries none, and their zombies would keep the group alive.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// ignoresSIGTTIN asks the kernel, because os/signal does not know of a
// job-control signal that was ignored at start.
func ignoresSIGTTIN() bool {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "\nSigIgn:\t")
	hex, _, _ := strings.Cut(rest, "\n")
	mask, err := strconv.ParseUint(hex, 16, 64)
	return err == nil && mask>>(unix.SIGTTIN-1)&1 == 1
}
