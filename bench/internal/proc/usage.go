//go:build linux

package proc

import (
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// CPU is the processor time that the server has used, over all its threads.
func (s *Server) CPU() (time.Duration, error) {
	// The clock of clock_getcpuclockid(3). It counts nanoseconds, where
	// /proc counts ticks of 10 ms: too coarse to show that a server is idle.
	const scheduledTime = 2
	clock := int32(^s.cmd.Process.Pid<<3 | scheduledTime)
	var used unix.Timespec
	err := unix.ClockGettime(clock, &used)
	return time.Duration(used.Nano()), err
}

// Memory is the server's resident set, in bytes.
func (s *Server) Memory() (uint64, error) {
	status, err := s.status()
	return status.VmRSS, err
}

// PeakMemory is the largest that Memory has been.
func (s *Server) PeakMemory() (uint64, error) {
	status, err := s.status()
	return status.VmHWM, err
}

func (s *Server) status() (procfs.ProcStatus, error) {
	p, err := procfs.NewProc(s.cmd.Process.Pid)
	if err != nil {
		return procfs.ProcStatus{}, err
	}
	return p.NewStatus()
}
