//go:build unix

package server

import (
	"math"
	"syscall"
)

// descriptorLimit returns how many files the process may have open. The operator can change that while it runs.
func descriptorLimit() int64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int64(min(limit.Cur, math.MaxInt32))
}
