//go:build linux

// Package proc runs the systems under test as child processes, and reads what
// they and the machine use. It is why the benchmark needs Linux.
package proc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Command is exec.CommandContext for a child that dies with the benchmark and
// inherits none of the user's TEAMBOARD_ settings, which name a real server.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TEAMBOARD_") })
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// Run runs a command to its end, and puts its output in any error.
func Run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// Server is a running child.
type Server struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts cmd with its output in the file log, and returns once ready
// succeeds. Make cmd with a context that is never cancelled: Stop ends it.
func Start(ctx context.Context, cmd *exec.Cmd, log string, ready func(context.Context) error) (*Server, error) {
	out, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &Server{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // a server that dies shows as failed calls
		close(s.exited)
	}()
	if err := s.await(ctx, ready); err != nil {
		s.Stop()
		said, _ := os.ReadFile(log)
		return nil, fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, said[max(0, len(said)-1000):])
	}
	return s, nil
}

func (s *Server) await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return errors.New(s.cmd.ProcessState.String())
		case <-ctx.Done():
			return err
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop interrupts the server, and kills it if it has not ended in ten seconds.
func (s *Server) Stop() {
	_ = s.cmd.Process.Signal(os.Interrupt)
	select {
	case <-s.exited:
	case <-time.After(10 * time.Second):
		_ = s.cmd.Process.Kill()
		<-s.exited
	}
}

// FreeAddress returns a loopback address that nobody listens on.
func FreeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer l.Close()
	return l.Addr().String(), nil
}
