//go:build unix

package guard

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"os/signal"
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

	program := exec.Command(first.Command[0], first.Command[1:]...)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// A report fails only when the parent has gone, and then nobody needs it.
	if err := program.Start(); err != nil {
		return errors.Join(reports.Encode(0), reports.Encode(Exit{Failure: err.Error()}))
	}
	_ = reports.Encode(program.Process.Pid)
	_ = reports.Encode(supervise(ctx, program, first.Grace))
	return nil
}

func supervise(ctx context.Context, program *exec.Cmd, grace time.Duration) Exit {
	var err error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		err = program.Wait()
	}()
	select {
	case <-exited:
	case <-ctx.Done():
	}
	exit := Exit{Stopped: ctx.Err() != nil}
	endGroup(program.Process.Pid, grace)
	<-exited
	if err != nil {
		exit.Failure = err.Error()
	}
	return exit
}

// endGroup gives the whole group its grace, not only its leader: several agent
// CLIs are a launcher, which exits at once, around the program that cleans up.
func endGroup(id int, grace time.Duration) {
	_ = syscall.Kill(-id, syscall.SIGTERM)
	_ = syscall.Kill(-id, syscall.SIGCONT)
	// No system call waits for a group to empty.
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if syscall.Kill(-id, 0) != nil {
			return
		}
	}
	_ = syscall.Kill(-id, syscall.SIGKILL)
}
