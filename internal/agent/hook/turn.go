package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
)

// A wait outlasts a server that is away for restartTries pauses.
const (
	restartTries = 20
	restartPause = 500 * time.Millisecond
)

// endTurn gives the agent a reason for another turn, or lets it rest.
func (a *agent) endTurn(ctx context.Context) error {
	if a.assistant {
		return nil
	}
	found, err := a.peek(ctx, client.PeekRequest{Modes: modesToWake(false)})
	if err != nil {
		return err
	}
	if !a.event.Continued {
		a.memory.ExtraTurns = 0
	}
	limit := a.Harness.MaxExtraTurns
	last := a.event.LastTurn || limit > 0 && a.memory.ExtraTurns >= limit // messages then stay queued
	if !last {
		if messages := wakers(found); len(messages) > 0 {
			return a.wake(ctx, found, messages)
		}
		if reminder := a.reminder(found); reminder != "" {
			if err := a.memory.save(); err != nil { // or it would remind for ever
				return err
			}
			return a.anotherTurn(reminder)
		}
	}
	if found.Status == "starting" || found.Status == "busy" { // done, failed and blocked say more than idle
		if err := a.setStatus(ctx, "idle"); err != nil {
			return err
		}
		a.memory.Idled = true
	}
	if last || a.event.Subagent != "" { // a subagent's parent is waiting for it
		return nil
	}
	if err := a.memory.save(); err != nil { // the harness may end the wait by killing it
		return err
	}
	return a.await(context.WithoutCancel(ctx), found.Paused)
}

// modesToWake leaves followups queued during a pause, when the agent could do nothing about them.
func modesToWake(paused bool) []string {
	if paused {
		return urgentModes
	}
	return append(slices.Clip(urgentModes), "followup")
}

func wakers(found *client.PeekResult) []client.Message {
	return slices.DeleteFunc(found.Messages, func(m client.Message) bool { return !slices.Contains(modesToWake(found.Paused), m.Mode) })
}

// reminder names the tasks in progress of which the agent has not been reminded.
func (a *agent) reminder(found *client.PeekResult) string {
	var tasks []string
	for _, task := range found.Tasks {
		if key := found.Team + "/" + task.ID; !found.Paused && !slices.Contains(a.memory.Reminded, key) {
			a.memory.Reminded = append(a.memory.Reminded, key)
			tasks = append(tasks, fmt.Sprintf("%s %q", task.ID, terminal.Clip(task.Subject, 200)))
		}
	}
	if len(tasks) == 0 {
		return ""
	}
	return "teamboard: you are ending your turn with work in progress: " + strings.Join(tasks[:min(len(tasks), 10)], ", ") +
		". Finish it and call task_update(task_id, status: \"completed\"), or record with task_update or set_status why you cannot."
}

// await parks until a message comes or the harness allows no longer.
func (a *agent) await(ctx context.Context, paused bool) error {
	end := time.Now().Add(a.Wait)
	ctx, cancel := context.WithDeadline(ctx, end.Add(patience))
	defer cancel()
	for failures := 0; time.Until(end) > time.Millisecond; {
		found, err := a.peek(ctx, client.PeekRequest{Modes: modesToWake(paused), Watch: true, Timeout: max(time.Until(end), time.Millisecond)})
		if err == nil {
			if messages := wakers(found); len(messages) > 0 {
				return a.wake(ctx, found, messages)
			}
			if paused, failures = found.Paused, 0; found.Reason != "shutdown" {
				continue
			}
		}
		refusal, refused := errors.AsType[*client.Error](err)
		if failures++; errors.Is(err, errNobody) || refused && refusal.Status < 500 || failures > restartTries {
			return err
		}
		time.Sleep(restartPause)
	}
	return nil
}

func (a *agent) anotherTurn(reason string) error {
	a.memory.ExtraTurns++
	return a.block(reason)
}

func (a *agent) wake(ctx context.Context, found *client.PeekResult, messages []client.Message) error {
	if err := a.deliver(ctx, a.anotherTurn, "teamboard: this came for you. Deal with it before you stop.", messages); err != nil {
		return err
	}
	return a.resume(ctx, found)
}

// resume takes back the hook's own "idle", or a team at work would look stalled.
func (a *agent) resume(ctx context.Context, found *client.PeekResult) (err error) {
	if a.memory.Idled && found.Status == "idle" {
		err = a.setStatus(ctx, "busy")
	}
	a.memory.Idled = false
	return err
}

// setStatus only observes, or its result would count as delivering a steer that the agent never sees.
func (a *agent) setStatus(ctx context.Context, status string) error {
	observer := a.client
	observer.Observe = true
	return observer.Call(ctx, "set_status", map[string]any{"status": status}, nil)
}
