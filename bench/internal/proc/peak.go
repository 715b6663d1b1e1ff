//go:build linux

package proc

import "github.com/prometheus/procfs"

// PeakMemory is the largest resident set that the server has had, in bytes.
func (s *Server) PeakMemory() (uint64, error) {
	p, err := procfs.NewProc(s.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := p.NewStatus()
	return status.VmHWM, err
}
