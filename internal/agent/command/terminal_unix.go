//go:build unix

package command

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// terminal is the controlling terminal; nil means that there is none.
//
// Only one process group can read it, and the program has a group of its own.
// A command typed at a prompt gets the terminal from the start. In a script or
// a pipe others may need it, so the program gets it only once it has been
// stopped for touching it.
type terminal struct {
	fd    int
	ours  int // this process's group
	alone bool
	lent  bool
}

func openTerminal() *terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	if ignoresSIGTTIN() {
		// So it is inside a shell's $(…). A program that inherited that would fail
		// to read, not stop; a signal that we catch has its default in the program.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGTTIN, syscall.SIGTTOU)
	}
	group, _ := unix.Getpgid(0)
	alone := group == os.Getpid() && term.IsTerminal(0) && term.IsTerminal(1) && term.IsTerminal(2)
	return &terminal{fd: fd, ours: group, alone: alone}
}

func (t *terminal) close() {
	if t != nil {
		unix.Close(t.fd)
	}
}

// dedicated reports whether the program is all that its job consists of.
func (t *terminal) dedicated() bool { return t != nil && t.alone }

func (t *terminal) startAttributes() *syscall.SysProcAttr {
	if t.dedicated() && t.foreground() == t.ours {
		t.lent = true
		return &syscall.SysProcAttr{Foreground: true, Ctty: t.fd}
	}
	return &syscall.SysProcAttr{Setpgid: true}
}

// ignoreBackgroundStops lets us warn, and take the terminal back, while it is
// lent. It comes after the start, or the program would inherit it.
func (t *terminal) ignoreBackgroundStops() {
	if t != nil {
		signal.Ignore(syscall.SIGTTOU)
	}
}

func (t *terminal) foreground() int {
	group, _ := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	return group
}

// lend gives the terminal to a group, if it is ours to give.
func (t *terminal) lend(group int) {
	holder := t.foreground()
	if holder != t.ours {
		t.lent = holder == group
		return
	}
	err := unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, group)
	t.lent = err == nil
}

// takeBack undoes lend, and reports whether there was anything to undo.
func (t *terminal) takeBack() bool {
	if t == nil || !t.lent {
		return false
	}
	t.lent = false
	_ = unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, t.ours) // fails only after a hang-up
	return true
}
