package safewait

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
)

// Inbox is the [Source] of one session in this process. The zero value is ready
// to use.
type Inbox struct {
	mu       sync.Mutex
	sent     int
	queue    []Message
	watchers map[chan Message]Query
}

// Send queues a message and returns the id that it gave it. Unless the message
// says otherwise, it is a steer from the user.
func (in *Inbox) Send(m Message) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.sent++
	m.ID = "m" + strconv.Itoa(in.sent)
	m.Mode = cmp.Or(m.Mode, ModeSteer)
	m.Source = cmp.Or(m.Source, SourceUser)
	m.From = cmp.Or(m.From, m.Source)
	in.queue = append(in.queue, m)
	// Each watcher gets its own copy now, so that the first to deliver the
	// message cannot hide it from the others.
	for watcher, q := range in.watchers {
		if q.matches(m) {
			watcher <- m
			delete(in.watchers, watcher)
		}
	}
	return m.ID
}

// Take delivers every queued message, oldest first. An agent calls it between
// turns to get its followups.
func (in *Inbox) Take() []Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := in.queue
	in.queue = nil
	return taken
}

// Peek implements [Source].
func (in *Inbox) Peek(ctx context.Context, q Query) ([]Message, error) {
	in.mu.Lock()
	found := slices.DeleteFunc(slices.Clone(in.queue), func(m Message) bool { return !q.matches(m) })
	if len(found) > 0 || !q.Watch {
		in.mu.Unlock()
		return found, nil
	}
	watcher := make(chan Message, 1)
	if in.watchers == nil {
		in.watchers = map[chan Message]Query{}
	}
	in.watchers[watcher] = q
	in.mu.Unlock()

	select {
	case m := <-watcher:
		return []Message{m}, nil
	case <-ctx.Done():
		in.mu.Lock()
		defer in.mu.Unlock()
		delete(in.watchers, watcher)
		return nil, ctx.Err()
	}
}

// Delivered implements [Source].
func (in *Inbox) Delivered(_ context.Context, ids ...string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.queue = slices.DeleteFunc(in.queue, func(m Message) bool { return slices.Contains(ids, m.ID) })
	return nil
}

// Withdrawn implements [Source]. An inbox takes nothing back.
func (*Inbox) Withdrawn(context.Context, string) bool { return false }

func (q Query) matches(m Message) bool {
	return slices.Contains(q.Modes, m.Mode) &&
		(len(q.Sources) == 0 || slices.Contains(q.Sources, m.Source)) &&
		!slices.Contains(q.Skip, m.ID)
}
