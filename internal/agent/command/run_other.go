//go:build !unix

package command

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"time"
)

// Run runs argv until it exits. With no signal to ask by, the end of ctx kills it.
func Run(ctx context.Context, argv []string, _ time.Duration) error {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the console tells the program itself
	if err := cmd.Start(); err != nil {
		return NotStarted(argv[0], err)
	}
	_ = cmd.Wait() // cmd.ProcessState says how
	return ExitOf(cmd.ProcessState)
}

// Reraise does nothing where programs do not die of signals.
func (*Exit) Reraise() {}
