package runner

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/session"
	"github.com/teamboard/teamboard/internal/terminal"
)

// offerLasts is how long an unowned task is left to one member before another is told of it.
const offerLasts = time.Minute

// sharedFolder is the Workplace in which members share their profile's folder and claim their own
// tasks. It tells a live member once of each task that is ready for it. A text agent is told nothing:
// the server's message about a task of its own starts it.
type sharedFolder struct {
	pending *taskList
	wake    func()

	mu     sync.Mutex
	told   map[mention]bool
	offers map[wire.TaskID]string // the member that each unowned task is left to
}

// mention is a task that a member has been told of, with the owner that it had then.
type mention struct {
	member, owner string
	task          wire.TaskID
}

func newSharedFolder(pending *taskList, wake func()) *sharedFolder {
	return &sharedFolder{pending: pending, wake: wake, told: map[mention]bool{}, offers: map[wire.TaskID]string{}}
}

func (*sharedFolder) Run(context.Context) error { return nil }

func (*sharedFolder) TasksChanged() {}

func (*sharedFolder) Folder(_ context.Context, w Worker) (string, error) { return w.Dir, nil }

func (*sharedFolder) Allows(Worker, session.Tool) bool { return false }

func (s *sharedFolder) FindWork(ctx context.Context, w Worker) bool {
	if !w.Live || hasFinished(w.Status) {
		return false
	}
	tasks := s.pending.list(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nextFor(w, tasks) != nil {
		return true
	}
	free := w.Role == wire.RoleMember && w.Status == wire.MemberIdle && w.Task == 0
	if !free {
		return false
	}
	for _, task := range tasks {
		if task.Owner == "" && s.offers[task.ID] == "" && s.isNews(w, task) {
			s.offer(task.ID, w.Name)
			return true
		}
	}
	return false
}

func (s *sharedFolder) BeginTurn(ctx context.Context, w Worker) (Work, error) {
	if !w.Live {
		return Work{}, nil
	}
	s.pending.changed() // the message that begins this turn may be ahead of the event stream
	tasks := s.pending.list(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	task := s.nextFor(w, tasks)
	if task == nil {
		return Work{}, nil
	}
	s.told[mention{w.Name, task.Owner, task.ID}] = true
	name := fmt.Sprintf("%s %q", task.ID, terminal.Clip(task.Subject, 200))
	claim := fmt.Sprintf("task_claim(task_id: %q)", task.ID)
	if task.Owner == "" {
		return Work{Text: "The task " + name + " is ready and has no owner. If it suits you, take it with " + claim + "."}, nil
	}
	return Work{Text: "Your task " + name + " is ready. Start it with " + claim + "."}, nil
}

func (s *sharedFolder) EndTurn(context.Context, Worker) error {
	s.pending.changed() // the turn's last calls may be ahead of the event stream
	return nil
}

// nextFor returns the oldest task that is the member's, or left to it, and that it has yet to be told of.
func (s *sharedFolder) nextFor(w Worker, tasks []wire.Task) *wire.Task {
	for _, task := range tasks {
		its := task.Owner == w.Name || task.Owner == "" && s.offers[task.ID] == w.Name
		if its && s.isNews(w, task) {
			return &task
		}
	}
	return nil
}

func (s *sharedFolder) isNews(w Worker, task wire.Task) bool {
	return !task.Blocked && !s.told[mention{w.Name, task.Owner, task.ID}]
}

func (s *sharedFolder) offer(task wire.TaskID, member string) {
	s.offers[task] = member
	time.AfterFunc(offerLasts, func() {
		s.mu.Lock()
		delete(s.offers, task)
		s.mu.Unlock()
		s.wake()
	})
}
