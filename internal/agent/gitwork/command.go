package gitwork

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/agent/runner"
	"github.com/teamboard/teamboard/internal/agent/runner/guard"
	"github.com/teamboard/teamboard/internal/terminal"
)

// stopGrace is how long a command that is being stopped has between SIGTERM and SIGKILL.
const stopGrace = 2 * time.Second

// Shell is the command that runs a line as a shell would.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// typed is a command as a person would type it.
func typed(command []string) string {
	if len(command) == 3 && slices.Equal(command, Shell(command[2])) {
		return command[2]
	}
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = terminal.ShellWord(word)
	}
	return strings.Join(words, " ")
}

// outcome is how a command ended.
type outcome struct {
	failure  string // empty after exit status 0
	notFound bool
	output   string // only the end of it
}

// String is the output's end and then any failure, within the limit on a check's output.
func (o outcome) String() string {
	if o.failure == "" {
		return endOf(o.output, wire.MaxCheckOutput)
	}
	return endOf(strings.TrimSpace(o.output+"\n("+o.failure+")"), wire.MaxCheckOutput)
}

// endOf returns at most the last so many bytes of a text, as UTF-8.
func endOf(text string, most int) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
	return strings.ToValidUTF8(text[max(0, len(text)-most):], "")
}

// run runs a command of the user's, with no terminal and no token. It cannot outlive the runner.
// The error is ctx's: a command that fails, takes too long or cannot start has an outcome.
func (p *Project) run(ctx context.Context, command []string, dir, token string) (outcome, error) {
	var output tail
	process, err := guard.Start(guard.Spec{
		Command:  command,
		Dir:      dir,
		Env:      append(git.Unredirected(runner.Environment(token)), "PWD="+dir),
		Stdout:   &output,
		Stderr:   &output,
		Deadline: time.Now().Add(p.settings.CheckTimeout),
		Grace:    stopGrace,
	})
	if err != nil {
		return outcome{failure: err.Error(), notFound: true}, nil //nolint:nilerr // a task may have deleted it
	}
	defer context.AfterFunc(ctx, process.Stop)()
	exit := process.Wait()
	if ctx.Err() != nil {
		return outcome{}, context.Cause(ctx)
	}

	result := outcome{failure: exit.Failure, output: strings.TrimSpace(string(output))}
	if exit.Stopped {
		result.failure = fmt.Sprintf("stopped, since it had not ended within check_timeout, %s", p.settings.CheckTimeout)
	}
	// These are a shell's statuses for a program that it cannot run or find.
	result.notFound = exit.Failure == "exit status 126" || exit.Failure == "exit status 127"
	return result, nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	if extra := len(*t) - wire.MaxCheckOutput; extra > 0 {
		*t = slices.Delete(*t, 0, extra)
	}
	return len(data), nil
}
