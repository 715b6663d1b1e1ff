//go:build unix

package command

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// job is a running program's process group.
type job struct {
	group     int // also the program's process id
	tty       *terminal
	signals   <-chan os.Signal
	killAfter time.Duration

	asked     bool             // to stop
	deadline  <-chan time.Time // for SIGKILL
	forwarded bool             // a SIGINT or SIGQUIT was passed on
}

// supervise passes signals on and mirrors job control until the program ends.
func (j *job) supervise(ctx context.Context) syscall.WaitStatus {
	changes := make(chan syscall.WaitStatus)
	go j.reap(changes)
	stop := ctx.Done()
	var notSuspended <-chan time.Time
	for {
		select {
		case status := <-changes:
			if !status.Stopped() {
				return status
			}
			notSuspended = j.stopped(status.StopSignal())
		case <-notSuspended:
			j.resume()
		case sig := <-j.signals:
			if sig == syscall.SIGCONT {
				notSuspended = nil
			}
			j.forward(sig.(syscall.Signal))
		case <-stop:
			stop = nil
			j.asked = true
			j.forward(syscall.SIGTERM)
			if j.killAfter > 0 {
				j.deadline = time.After(j.killAfter)
			}
		case <-j.deadline:
			j.signal(syscall.SIGKILL)
		}
	}
}

// reap reports each change of the program, and buries adopted orphans.
func (j *job) reap(changes chan<- syscall.WaitStatus) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return // no child is left
		}
		if pid == j.group {
			changes <- status
		}
	}
}

func (j *job) forward(sig syscall.Signal) {
	switch sig {
	case syscall.SIGCONT:
		j.resume()
	case syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP:
		j.forwarded = j.forwarded || sig == syscall.SIGINT || sig == syscall.SIGQUIT
		j.signal(sig)
		j.signal(syscall.SIGCONT) // a stopped process acts on no other signal
	default:
		j.signal(sig)
	}
}

// stopped answers a stop of the program. If it returns a channel, the program
// is to go on when that fires, because no shell was there to suspend us.
func (j *job) stopped(sig syscall.Signal) <-chan time.Time {
	if j.tty == nil || sig == syscall.SIGSTOP {
		return nil // whoever stopped it will continue it
	}
	wantsTerminal := sig == syscall.SIGTTIN || sig == syscall.SIGTTOU
	if wantsTerminal {
		j.tty.lend(j.group)
	}
	if wantsTerminal && j.tty.lent {
		j.signal(syscall.SIGCONT)
		return nil
	}
	// The shell sees our process group, so that has to stop too. Go cannot give
	// SIGTSTP its default back. SIGTTIN stops as well, and unlike SIGSTOP it is
	// discarded if there is no shell to continue us.
	j.tty.takeBack()
	_ = syscall.Kill(0, syscall.SIGTTIN)
	if wantsTerminal {
		return nil
	}
	return time.After(100 * time.Millisecond)
}

func (j *job) resume() {
	if j.tty.dedicated() {
		j.tty.lend(j.group)
	}
	j.signal(syscall.SIGCONT)
}

// outlastLeftovers waits for the rest of a stopped program's group: a shell or
// launcher dies at once, while the program under it may still be cleaning up.
// No event marks the end of a group, so it has to look.
func (j *job) outlastLeftovers() {
	var giveUp <-chan time.Time
	if j.killAfter > 0 { // on a process that even SIGKILL does not end
		giveUp = time.After(j.killAfter + time.Second)
	}
	for pause := time.Millisecond; j.exists(); pause = min(2*pause, 50*time.Millisecond) {
		select {
		case <-time.After(pause):
		case sig := <-j.signals:
			j.signal(sig.(syscall.Signal))
		case <-j.deadline:
			j.signal(syscall.SIGKILL)
		case <-giveUp:
			return
		}
	}
}

// exists reports whether any process is left in the group. Signal 0 only asks.
func (j *job) exists() bool { return syscall.Kill(-j.group, 0) == nil }

// signal ignores failure, which means that the group has just ended.
func (j *job) signal(sig syscall.Signal) { _ = syscall.Kill(-j.group, sig) }
