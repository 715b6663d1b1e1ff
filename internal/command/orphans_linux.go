package command

import "golang.org/x/sys/unix"

// adoptOrphans makes the program's orphans ours to bury. A container's first
// process often buries none, and their zombies would keep the group alive.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
