//go:build unix

package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

const shell = "/bin/sh"

// Run runs argv in a process group of its own until it exits, and returns nil,
// an [*Exit] or a [*StartError]. When ctx ends the group gets SIGTERM, and after
// killAfter, unless that is zero, SIGKILL; Run then returns only once the whole
// group is gone.
//
// It takes over the process's signals and children, so a process calls it once.
func Run(ctx context.Context, argv []string, killAfter time.Duration) error {
	tty := openTerminal()
	defer tty.close()
	signals := catchSignals(tty != nil)
	adoptOrphans()
	pid, err := start(argv, tty)
	tty.ignoreBackgroundStops()
	if err != nil {
		tty.takeBack()
		return NotStarted(argv[0], err)
	}
	dismiss := killGroupIfWeDie(pid)
	defer dismiss()

	j := &job{group: pid, tty: tty, signals: signals, killAfter: killAfter}
	status := j.supervise(ctx)
	hadTerminal := tty.takeBack()
	if j.asked {
		j.outlastLeftovers()
	}
	return exitOf(status, hadTerminal && !j.forwarded)
}

func catchSignals(jobControl bool) chan os.Signal {
	passed := []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGALRM,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH, syscall.SIGCONT,
	}
	if jobControl {
		passed = append(passed, syscall.SIGTSTP)
	}
	signals := make(chan os.Signal, 32)
	for _, sig := range passed {
		if !signal.Ignored(sig) { // as under nohup: the program inherits that
			signal.Notify(signals, sig)
		}
	}
	// A warning into a closed pipe must not end this process before the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signals
}

func start(argv []string, tty *terminal) (pid int, err error) {
	path, err := exec.LookPath(argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) { // the user's PATH is the user's choice
		return 0, err
	}
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: tty.startAttributes()}
	pid, err = syscall.ForkExec(path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line, which execvp gives to the shell
		return syscall.ForkExec(shell, append([]string{shell, path}, argv[1:]...), attr)
	}
	return pid, err
}

// killGroupIfWeDie covers the one signal that cannot be passed on: agent
// programs end a slow command with SIGKILL to its process group, which is ours
// and not the program's. A shell outside both groups waits on a pipe from us.
func killGroupIfWeDie(group int) (dismiss func()) {
	r, w, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	defer r.Close()
	script := fmt.Sprintf("read line || kill -s KILL -- -%d", group)
	// The program runs just as well without it.
	_, _ = syscall.ForkExec(shell, []string{"sh", "-c", script},
		&syscall.ProcAttr{Files: []uintptr{r.Fd()}, Sys: &syscall.SysProcAttr{Setpgid: true}})
	return func() {
		_, _ = w.WriteString("\n")
		w.Close()
	}
}

// Reraise ends this process by the signal that ended the program, if one did,
// which is how a shell knows to stop a loop on Ctrl-C. Otherwise it returns.
func (e *Exit) Reraise() {
	if e.signal == 0 {
		return
	}
	target := "$$"
	if e.fromKeyboard {
		target = "0" // the script that called us would have got it too
	}
	// Go's runtime handles most signals itself; exec restores their defaults.
	script := fmt.Sprintf("ulimit -c 0; kill -%d %s; exit %d", e.signal, target, e.Status)
	_ = syscall.Exec(shell, []string{"sh", "-c", script}, nil) // the caller falls back on Status
}
