//go:build unix

package guard

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

// The guard's ends of the two pipes.
const (
	ordersFD  = 3
	reportsFD = 4
)

// Main is the guard. It reports the program's id (0 if it did not start), then its Exit.
func Main() error {
	syscall.CloseOnExec(ordersFD)
	syscall.CloseOnExec(reportsFD)
	orders := json.NewDecoder(os.NewFile(ordersFD, "orders"))
	reports := json.NewEncoder(os.NewFile(reportsFD, "reports"))
	var first order
	if err := orders.Decode(&first); err != nil {
		return errors.New("only `teamboard runner` starts this command")
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	expiry := time.AfterFunc(time.Until(first.Deadline), stop)
	go func() {
		defer stop()
		var deadline time.Time
		for orders.Decode(&deadline) == nil {
			expiry.Reset(time.Until(deadline))
		}
	}()

	adoptOrphans()
	program := exec.Command(first.Command[0], first.Command[1:]...)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// A report fails only when the parent has gone, and then nobody needs it.
	if err := program.Start(); err != nil {
		return errors.Join(reports.Encode(0), reports.Encode(Exit{Failure: err.Error()}))
	}
	// With these closed, the parent sees it when the program closes its own.
	os.Stdin.Close()
	os.Stdout.Close()
	_ = reports.Encode(program.Process.Pid)
	_ = reports.Encode(supervise(ctx, program.Process.Pid, first.Grace))
	return nil
}

func supervise(ctx context.Context, program int, grace time.Duration) Exit {
	var failure string
	exited := make(chan struct{})
	go func() { // it also collects the orphans that the guard has adopted
		for {
			var status syscall.WaitStatus
			switch id, err := syscall.Wait4(-1, &status, 0, nil); {
			case id == program:
				failure = describe(status)
				close(exited)
			case errors.Is(err, syscall.ECHILD):
				return
			}
		}
	}()
	// A daemon that a successful program has started, such as a build server, may be in use by others.
	spareStrays := false
	select {
	case <-exited:
		spareStrays = failure == ""
	case <-ctx.Done():
	}
	stopped := ctx.Err() != nil
	end(grace, func() []int {
		var left []int
		if syscall.Kill(-program, 0) == nil {
			left = append(left, -program)
		}
		if !spareStrays {
			left = append(left, strays(program)...)
		}
		return left
	})
	<-exited
	return Exit{Stopped: stopped, Failure: failure}
}

func describe(status syscall.WaitStatus) string {
	switch {
	case status.Signaled():
		return "signal: " + status.Signal().String()
	case status.ExitStatus() != 0:
		return "exit status " + strconv.Itoa(status.ExitStatus())
	}
	return ""
}

// end gives all that is left its grace, not only the program: several agent
// CLIs are a launcher, which exits at once, around the one that cleans up.
func end(grace time.Duration, left func() []int) {
	for _, id := range left() {
		_ = syscall.Kill(id, syscall.SIGTERM)
		_ = syscall.Kill(id, syscall.SIGCONT)
	}
	// No system call waits for a group to empty.
	for deadline := time.Now().Add(grace); len(left()) > 0 && time.Now().Before(deadline); {
		time.Sleep(25 * time.Millisecond)
	}
	for range 3 { // a process may fork between being found and being killed
		for _, id := range left() {
			_ = syscall.Kill(id, syscall.SIGKILL)
		}
	}
}
