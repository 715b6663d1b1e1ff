package up

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/runner"
	"github.com/teamboard/teamboard/internal/allpages"
	"github.com/teamboard/teamboard/internal/sleep"
)

// progress follows the team, and prints a line for each thing that a person would want to know.
type progress struct {
	*session
	observer *client.Client

	status   *wire.TeamStatus
	tasks    map[wire.TaskID]wire.Task
	activity map[string]string // each busy member's latest line
	shown    map[string]bool   // the ids of alerts and messages
}

func newProgress(s *session) *progress {
	observer := *s.client
	observer.Observe = true
	observer.OnRetry = func(error) {} // the runner says when the server is away
	return &progress{
		session:  s,
		observer: &observer,
		tasks:    map[wire.TaskID]wire.Task{},
		activity: map[string]string{},
		shown:    map[string]bool{},
	}
}

// lastTurn is how long the members of a finished team have to end their turns, and so report what those cost.
const lastTurn = 20 * time.Second

// follow returns nil when the team has finished.
func (p *progress) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := make(chan client.Change, 1024)
	go p.streamChanges(ctx, changes)
	go p.watchAlerts(ctx, changes)
	var ticks <-chan time.Time
	if p.screen.isLive() {
		ticks = time.Tick(time.Second)
	}

	var overdue <-chan time.Time
	for {
		var err error
		select {
		case first := <-changes:
			err = p.take(ctx, append(drain(changes), first))
		case <-ticks:
			err = p.tick(ctx)
		case <-overdue:
			return nil
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		if p.status == nil {
			continue
		}
		p.drawPanel()

		switch {
		case p.status.Finished == nil:
			overdue = nil
		case !p.anyoneIsBusy():
			return nil
		case overdue == nil:
			overdue = time.After(lastTurn)
		}
		if err := p.hopeless(); err != nil {
			return err
		}
	}
}

func (p *progress) anyoneIsBusy() bool {
	return slices.ContainsFunc(p.status.Members, func(m wire.Member) bool {
		return m.Status == wire.MemberBusy && m.Agent != ""
	})
}

// hopeless is the error for a team that nothing will ever come of.
func (p *progress) hopeless() error {
	if p.status.State == wire.TeamClosed {
		return errClosed
	}
	for _, m := range p.status.Members {
		if m.Role != wire.RoleLead {
			continue
		}
		if m.Status != wire.MemberFailed {
			p.leadWasFailed = false
		} else if len(p.tasks) == 0 && (!p.leadWasFailed || m.Unread == 0) {
			return fmt.Errorf("the lead failed before it had planned anything: %s\nMend that, and go on with: %s",
				m.Note, p.goOnCommand())
		}
	}
	return nil
}

// missed is the type of a change that stands for any that the stream may have missed.
const missed = "missed"

func (p *progress) streamChanges(ctx context.Context, changes chan<- client.Change) {
	for ctx.Err() == nil {
		stream, err := p.observer.Events(ctx, "")
		change := client.Change{Type: missed}
		for err == nil {
			sent := send(ctx, changes, change)
			if !sent {
				break
			}
			change, err = stream.Next()
		}
		if stream != nil {
			stream.Close()
		}
		send(ctx, changes, client.Change{Type: missed})
		sleep.For(ctx, time.Second)
	}
}

// watchAlerts is for the alerts that time alone raises, which are no change.
func (p *progress) watchAlerts(ctx context.Context, changes chan<- client.Change) {
	var args wire.AlertsArgs
	for ctx.Err() == nil {
		alerts, err := p.observer.Alerts(ctx, args)
		if err != nil {
			args = wire.AlertsArgs{}
			sleep.For(ctx, 5*time.Second)
			continue
		}
		args = wire.AlertsArgs{Since: alerts.Cursor, Watch: true}
		send(ctx, changes, client.Change{Type: "alerts"})
	}
}

func send(ctx context.Context, changes chan<- client.Change, change client.Change) bool {
	select {
	case changes <- change:
		return true
	case <-ctx.Done():
		return false
	}
}

func drain(changes <-chan client.Change) []client.Change {
	waiting := make([]client.Change, len(changes))
	for i := range waiting {
		waiting[i] = <-changes
	}
	return waiting
}

// take reads again whatever the changes have touched, and tells the news.
func (p *progress) take(ctx context.Context, changes []client.Change) error {
	changes = slices.DeleteFunc(changes, func(c client.Change) bool { return strings.HasPrefix(c.Type, "key.") })
	if len(changes) == 0 {
		return nil
	}
	return runner.Persist(ctx, p.observer, func(ctx context.Context) error {
		first := p.status == nil
		status, err := p.observer.TeamStatus(ctx, wire.TeamStatusArgs{Paging: wire.Paging{Limit: wire.MaxLimit}})
		if err != nil {
			return err
		}
		tasks, err := p.readTasks(ctx, changes)
		if err != nil {
			return err
		}
		messages, err := p.readMessages(ctx, changes, status)
		if err != nil {
			return err
		}

		if !first {
			p.tellOfTeam(status)
		}
		p.status = status
		// Work that ends is told first, since that is what lets other work begin.
		slices.SortStableFunc(tasks, func(a, b wire.Task) int { return int(a.UpdatedAt - b.UpdatedAt) })
		for _, task := range tasks {
			if !first || !p.goesOn {
				p.tellOfTask(p.tasks[task.ID], task)
			}
			p.tasks[task.ID] = task
		}
		p.tellOfMessages(messages)
		p.tellOfAlerts()
		return nil
	})
}

func (p *progress) readTasks(ctx context.Context, changes []client.Change) ([]wire.Task, error) {
	changed := map[wire.TaskID]bool{}
	for _, change := range changes {
		var id wire.TaskID
		if id.UnmarshalText([]byte(change.Task)) == nil {
			changed[id] = true
		}
	}
	if p.status == nil || slices.ContainsFunc(changes, func(c client.Change) bool { return c.Type == missed }) {
		all, err := listTasks(ctx, p.observer)
		if err != nil {
			return nil, err
		}
		for _, task := range all {
			changed[task.ID] = changed[task.ID] || task.UpdatedAt != p.tasks[task.ID].UpdatedAt
		}
		maps.DeleteFunc(changed, func(_ wire.TaskID, is bool) bool { return !is })
	}

	var tasks []wire.Task
	for _, id := range slices.Sorted(maps.Keys(changed)) {
		details, err := p.observer.TaskGet(ctx, wire.TaskGetArgs{TaskID: id})
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, details.Task.Task)
	}
	return tasks, nil
}

func listTasks(ctx context.Context, c *client.Client) ([]wire.Task, error) {
	list, err := allpages.Tasks(ctx, c.TaskList, wire.TaskListArgs{IncludeChildren: true})
	if err != nil {
		return nil, err
	}
	return list.Tasks, nil
}

// readMessages returns, whole, the messages and questions for the user that have not been shown.
func (p *progress) readMessages(
	ctx context.Context, changes []client.Change, status *wire.TeamStatus,
) ([]wire.Message, error) {
	ids := map[wire.MessageID]bool{}
	for _, question := range status.NeedsUser {
		ids[question.ID] = true
	}
	for _, change := range changes {
		var id wire.MessageID
		toUser := change.Type == "message.sent" && change.Member == wire.NameUser
		if toUser && id.UnmarshalText([]byte(change.Message)) == nil {
			ids[id] = true
		}
	}
	var messages []wire.Message
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if p.shown[id.String()] {
			continue
		}
		thread, err := p.observer.MessageGet(ctx, wire.MessageGetArgs{ID: id})
		if err != nil {
			return nil, err
		}
		messages = append(messages, thread.Message)
	}
	return messages, nil
}

// tick reads what changes without a change: cost, and what each member is doing. An idle team costs no call.
func (p *progress) tick(ctx context.Context) error {
	if p.status == nil || !p.anyoneIsBusy() || p.status.Paused {
		clear(p.activity)
		return nil
	}
	if err := p.take(ctx, []client.Change{{Type: "tick"}}); err != nil {
		return err
	}
	clear(p.activity)
	for _, member := range p.status.Members {
		if member.Status != wire.MemberBusy {
			continue
		}
		list, err := p.observer.MemberActivity(ctx, wire.MemberActivityArgs{Member: member.Name, Limit: 1})
		if err == nil && len(list.Activity) > 0 { // the next tick tries again
			p.activity[member.Name] = list.Activity[0].Text
		}
	}
	return nil
}
