package testbed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"
)

// Output collects what a process prints, and may be read while it runs.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is a running child.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func startProcess(cmd *exec.Cmd) (*process, error) {
	dieWithParent(cmd)
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The status is read from ProcessState.
		close(p.exited)
	}()
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// end signals the process and waits for it. One that outlasts Patience is killed, which is an error.
func (p *process) end(signal os.Signal) error {
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
	select {
	case <-p.exited:
		return nil
	case <-time.After(Patience):
		_ = p.cmd.Process.Kill()
		<-p.exited
		return fmt.Errorf("%s still ran %s after the signal %q", p.cmd.Path, Patience, signal)
	}
}
