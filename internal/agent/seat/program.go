package seat

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/teamboard/teamboard/internal/agent/repopath"
)

// Program is the agent program on whose behalf this command runs.
type Program struct {
	Process
	Arguments []string
	// IsTerminal is set if the process is known to be the program itself, which shows one conversation at a time.
	IsTerminal bool
	// Shared is set if this command was started by Codex's daemon, which serves every terminal with the environment of
	// the first. Environment is then that of the session's own terminal, or empty if that is not known.
	Shared      bool
	Environment []string
}

// ErrGone says that the session's terminal has closed.
var ErrGone = errors.New("the session's terminal has closed")

// Origin is what a command knows of where it was started.
type Origin struct {
	Harness string // the name of the program's command
	Dir     string
	Session string // empty if it is not told
	Hint    string // a session that it has heard of, which only helps to find the terminal
	Begins  bool   // the person has just begun a conversation or a turn
}

var shells = []string{"sh", "bash", "dash", "zsh", "ash", "ksh", "fish", "cmd", "powershell", "pwsh"}

const daemonFlag = "--managed-daemon"

// Locate finds the program that has started this command.
func Locate(from Origin) (Program, error) {
	starter := starter()
	arguments := starter.arguments()
	if slices.Contains(arguments, daemonFlag) {
		return behindDaemon(starter, from)
	}
	isProgram := slices.ContainsFunc(arguments, func(argument string) bool {
		return strings.Contains(argument, from.Harness)
	})
	return Program{Process: starter, Arguments: arguments, IsTerminal: isProgram}, nil
}

// starter passes over the shells through which a program runs a command.
func starter() Process {
	found := processWithID(int32(os.Getppid()))
	if !slices.Contains(shells, found.name()) {
		return found
	}
	for ancestor := range found.ancestors() {
		name := ancestor.name()
		if name == "teamboard" { // the runner, whose agent is a script
			break
		}
		found = ancestor
		if !slices.Contains(shells, name) {
			break
		}
	}
	return found
}

func behindDaemon(daemon Process, from Origin) (Program, error) {
	all := load()
	session := cmp.Or(from.Session, from.Hint)
	known := slices.IndexFunc(all, func(s Seat) bool {
		return session != "" && (s.Session == session || slices.Contains(s.Former, session))
	})
	terminal := daemon
	switch {
	case known >= 0 && all[known].Process.isRunning():
		terminal = all[known].Process
	case from.Begins:
		terminal = cmp.Or(all.likeliest(terminalsIn(from), beginningOf(session)), daemon)
	case known >= 0:
		return Program{}, ErrGone
	}
	if terminal.is(daemon) {
		return Program{Process: daemon, Shared: true}, nil
	}
	environment, _ := terminal.system().Environ() // without it the session is whichever member is free
	return Program{
		Process: terminal, Arguments: terminal.arguments(), IsTerminal: true,
		Shared: true, Environment: environment,
	}, nil
}

// terminalsIn returns the program's terminals that were started in the project, the latest first.
func terminalsIn(from Origin) []Process {
	ids, _ := process.Pids()
	project := repopath.At(from.Dir)
	var found []Process
	for _, id := range ids {
		p := Process{ID: id}
		if p.name() != from.Harness || slices.ContainsFunc(p.arguments(), isOtherCommand) {
			continue
		}
		dir, err := p.system().Cwd()
		if err == nil && repopath.Same(repopath.At(dir).Main(), project.Main()) {
			found = append(found, processWithID(id))
		}
	}
	slices.SortFunc(found, func(a, b Process) int {
		return cmp.Or(cmp.Compare(b.Started, a.Started), cmp.Compare(b.ID, a.ID))
	})
	return found
}

func isOtherCommand(argument string) bool {
	return slices.Contains([]string{"app-server", "exec", "queue", "--no-daemon"}, argument)
}

// likeliest returns the terminal of a conversation that began at this time, or none if that is unclear.
// A terminal begins its first conversation as it starts, so that is the last one without any that had started by then.
func (all seats) likeliest(terminals []Process, began time.Time) Process {
	if len(terminals) == 1 {
		return terminals[0]
	}
	silent := slices.DeleteFunc(terminals, func(terminal Process) bool {
		return slices.ContainsFunc(all, func(s Seat) bool { return s.Session != "" && s.Process.is(terminal) })
	})
	for _, terminal := range silent {
		if terminal.Started <= began.UnixMilli() {
			return terminal
		}
	}
	if len(silent) > 0 { // it has resumed an older conversation
		return silent[0]
	}
	return Process{}
}

// beginningOf reads the time in a session's id, a UUID of version 7. For any other id it returns the present.
func beginningOf(session string) time.Time {
	digits := strings.ReplaceAll(session, "-", "")
	if len(digits) != 32 || digits[12] != '7' {
		return time.Now()
	}
	milliseconds, err := strconv.ParseInt(digits[:12], 16, 64)
	if err != nil {
		return time.Now()
	}
	return time.UnixMilli(milliseconds)
}
