package session

import (
	"fmt"
	"strings"
	"sync"

	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	// maxActivity is how many events may wait before Said, ToolStarted and Failed are left out.
	maxActivity = 1000
	// maxEvents is how many may wait before the session gives up on its reader or its program.
	maxEvents = 20_000
	// maxEventText is the length in bytes to which the texts of an event are cut.
	maxEventText = 16 << 10
)

// eventQueue stands between the program and the reader of Events, so that neither waits for the other.
type eventQueue struct {
	out       chan Event
	changed   chan struct{}
	abandoned chan struct{}
	abandon   func() // says that nobody reads any more

	mu       sync.Mutex
	waiting  []Event
	finished bool
}

func newEventQueue() *eventQueue {
	q := &eventQueue{out: make(chan Event), changed: make(chan struct{}, 1), abandoned: make(chan struct{})}
	q.abandon = sync.OnceFunc(func() { close(q.abandoned) })
	go q.run()
	return q
}

// emit reports an event. The conversation's lock is held.
func (c *conversation) emit(event Event) {
	if c.err != nil {
		return
	}
	event.Text = cut(event.Text, maxEventText)
	added := c.events.add(event)
	if !added {
		c.fail(fmt.Errorf("%s reports faster than the runner can read: %s", c.name(), c.checkProfile()))
	}
}

// add reports false if the queue is full.
func (q *eventQueue) add(event Event) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	count := len(q.waiting)
	isActivity := event.Kind == Said || event.Kind == ToolStarted || event.Kind == Failed
	switch {
	case event.Kind == Alive && event.read == nil && count > 0, isActivity && count >= maxActivity:
	case event.Kind == Used && count > 0 && q.waiting[count-1].Kind == Used:
		q.waiting[count-1] = event
	case count >= maxEvents:
		return false
	default:
		q.waiting = append(q.waiting, event)
		q.wake()
	}
	return true
}

// finish closes the channel once the waiting events have been read.
func (q *eventQueue) finish() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.finished = true
	q.wake()
}

func (q *eventQueue) wake() { sleep.Wake(q.changed) }

func (q *eventQueue) run() {
	defer close(q.out)
	for {
		event, found, finished := q.next()
		switch {
		case found:
			select {
			case q.out <- event:
				if event.read != nil {
					close(event.read)
				}
			case <-q.abandoned:
				return
			}
		case finished:
			return
		default:
			<-q.changed
		}
	}
}

func (q *eventQueue) next() (event Event, found, finished bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return Event{}, false, q.finished
	}
	event = q.waiting[0]
	q.waiting[0] = Event{}
	q.waiting = q.waiting[1:]
	return event, true, false
}

// cut shortens a text to about limit bytes, and lets go of the rest.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// brief makes a program's words fit into a line of ours.
func brief(text string) string {
	return strings.Join(strings.Fields(cut(text, 400)), " ")
}
