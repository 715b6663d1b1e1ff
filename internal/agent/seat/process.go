package seat

import (
	"iter"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Process names one process. The system reuses ids, so it has the start too.
type Process struct {
	ID      int32 `json:"id"`
	Started int64 `json:"started"` // in Unix milliseconds
}

// startSlack allows for Linux, where a start is worked out from the boot time, which moves when the clock is set.
const startSlack = time.Minute

// mostAncestors ends a walk that reused ids have made a circle.
const mostAncestors = 64

func self() Process { return processWithID(int32(os.Getpid())) }

// processWithID has no start if there is no such process.
func processWithID(id int32) Process {
	started, _ := (&process.Process{Pid: id}).CreateTime()
	return Process{ID: id, Started: started}
}

func (p Process) system() *process.Process { return &process.Process{Pid: p.ID} }

func (p Process) is(other Process) bool {
	apart := time.Duration(p.Started-other.Started) * time.Millisecond
	return p.ID == other.ID && apart.Abs() < startSlack
}

func (p Process) isRunning() bool { return p.Exists() && p.is(processWithID(p.ID)) }

// Exists reports whether a process with this id has yet to exit. It is cheap enough to poll.
func (p Process) Exists() bool {
	if runtime.GOOS == "linux" { // elsewhere the library asks ps for the status
		status, err := p.system().Status()
		return err == nil && !slices.Contains(status, process.Zombie)
	}
	exists, _ := process.PidExists(p.ID)
	return exists
}

// Executable returns the path of the process's program.
func (p Process) Executable() (string, error) { return p.system().Exe() }

// name is in lower case, and has no extension.
func (p Process) name() string {
	name, _ := p.system().Name()
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

func (p Process) arguments() []string {
	arguments, _ := p.system().CmdlineSlice()
	return arguments
}

// ancestors yields the parent, its parent, and so on.
func (p Process) ancestors() iter.Seq[Process] {
	return func(yield func(Process) bool) {
		current := p
		for range mostAncestors {
			parent, err := current.system().Ppid()
			if err != nil || parent == 0 {
				return
			}
			current = processWithID(parent)
			if !yield(current) {
				return
			}
		}
	}
}
