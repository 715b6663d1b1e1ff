//go:build unix && !linux

package guard

// Only Linux lets the guard keep track of processes that leave the group.

func adoptOrphans()    {}
func strays(int) []int { return nil }
