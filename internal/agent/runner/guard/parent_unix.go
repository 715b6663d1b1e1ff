//go:build unix

package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Supported says whether this system has process groups.
const Supported = true

// Process is a running program.
type Process struct {
	PID int

	guard   *exec.Cmd
	orders  *os.File
	reports *os.File
	decoder *json.Decoder
}

// Start starts a guard, which starts the program.
func Start(spec Spec) (*Process, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirOrders.Close(), orders.Close())
	}
	guard := &exec.Cmd{
		Path:       self,
		Args:       []string{os.Args[0], Command},
		Dir:        spec.Dir,
		Env:        spec.Env,
		Stdin:      spec.Stdin,
		Stdout:     spec.Stdout,
		Stderr:     spec.Stderr,
		ExtraFiles: []*os.File{theirOrders, theirReports},
		// With no terminal, a password prompt fails at once, and Ctrl-C and Ctrl-Z reach only the parent.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   time.Second, // for input that nobody reads, and output that a daemon holds open
	}
	err = guard.Start()
	theirOrders.Close()
	theirReports.Close()
	if err != nil {
		return nil, errors.Join(err, orders.Close(), reports.Close())
	}

	p := &Process{guard: guard, orders: orders, reports: reports, decoder: json.NewDecoder(reports)}
	p.send(order{Command: spec.Command, Deadline: spec.Deadline, Grace: spec.Grace})
	if err := p.decoder.Decode(&p.PID); err != nil || p.PID == 0 {
		return nil, errors.New(p.Wait().Failure)
	}
	return p, nil
}

// executable names this very binary, on Linux even after an upgrade has replaced its file.
func executable() (string, error) {
	if _, err := os.Stat("/proc/self/exe"); err == nil {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// Extend moves the deadline.
func (p *Process) Extend(deadline time.Time) { p.send(deadline) }

// send ignores errors: they mean that the guard has gone, which Wait reports.
func (p *Process) send(value any) { _ = json.NewEncoder(p.orders).Encode(value) }

// Stop asks the guard to end the program now.
func (p *Process) Stop() { p.orders.Close() }

// Wait returns once the program and the rest of its process group have ended.
func (p *Process) Wait() Exit {
	var exit Exit
	unreported := p.decoder.Decode(&exit)
	if unreported != nil && p.PID != 0 {
		_ = syscall.Kill(-p.PID, syscall.SIGKILL)
	}
	err := p.guard.Wait()
	if unreported != nil {
		exit.Failure = fmt.Sprintf("its guard process ended: %v", err)
	}
	p.orders.Close()
	p.reports.Close()
	return exit
}
