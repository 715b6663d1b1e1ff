package testbed

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// UseUpDescriptors keeps the server from opening any file or connection, until restore. Those that it has go on working.
func (s *Server) UseUpDescriptors(t testing.TB) (restore func()) {
	t.Helper()
	before := s.Limit(t, "--nofile", "--output=SOFT", "--noheadings")
	s.Limit(t, "--nofile=3:")
	return func() { s.Limit(t, "--nofile="+before+":") }
}

// Limit runs prlimit on the server's process, and returns what it printed.
func (s *Server) Limit(t testing.TB, args ...string) string {
	t.Helper()
	args = append([]string{"--pid", strconv.Itoa(s.Process().Pid)}, args...)
	out, err := exec.Command(Need(t, "prlimit"), args...).CombinedOutput()
	require.NoError(t, err, string(out))
	return strings.TrimSpace(string(out))
}
