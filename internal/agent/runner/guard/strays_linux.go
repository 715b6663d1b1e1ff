package guard

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// adoptOrphans keeps every descendant under the guard, whichever of its parents die.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// strays returns the guard's living descendants outside a process group.
func strays(group int) []int {
	type process struct{ id, group int }
	children := map[int][]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line is "id (name) state parent group …", and the name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		var state string
		var parent, group int
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent, &group); err == nil && state != "Z" {
			children[parent] = append(children[parent], process{id, group})
		}
	}
	var found []int
	for next := children[os.Getpid()]; len(next) > 0; next = next[1:] {
		p := next[0]
		if p.group != group {
			found = append(found, p.id)
		}
		next = append(next, children[p.id]...)
		delete(children, p.id)
	}
	return found
}
