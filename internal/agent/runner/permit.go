package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/retry"
	"github.com/teamboard/teamboard/internal/agent/session"
	"github.com/teamboard/teamboard/internal/sleep"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/safewait"
)

// permit answers a live agent that asks whether it may use a tool. It returns why not, or "".
func (c *conversation) permit(ctx context.Context, tool session.Tool) (refusal string) {
	switch {
	case c.profile.Permissions == Allow, c.workplace.Allows(c.worker(c.profile), tool):
		return ""
	case c.profile.Permissions == Deny:
		return notRun + "it needs a permission, and the user has set the runner to deny those. " +
			"Do without it, or tell the lead what you need."
	}
	answer, err := c.askUser(ctx, tool)
	switch {
	case err != nil:
		return notRun + "the user could not be asked for permission: " + err.Error()
	case answer.Decision == wire.PermissionAllowed:
		return ""
	case answer.Reply != "":
		reply := safewait.Message{ID: answer.ReplyID.String(), From: wire.NameUser, Source: safewait.SourceUser,
			Mode: safewait.ModeFollowup, Content: answer.Reply}
		return notRun + "the user denied it, and said:\n" + reply.String()
	}
	return notRun + "the user denied it. Do not try to get round that: do without it, or ask."
}

// askUser waits for the user's answer, however long that takes.
func (c *conversation) askUser(ctx context.Context, tool session.Tool) (answer *wire.Permission, err error) {
	secret := c.agent.client.Token
	// Only the token is changed, so that the user is shown what would run.
	mask := func(text string) string { return strings.ReplaceAll(text, secret, maskedToken) }
	args := wire.PermissionArgs{
		Tool:    cmp.Or(mask(tool.Name), "a tool with no name"),
		Command: mask(tool.Command),
		Detail:  mask(cmp.Or(strings.Join(tool.Paths, "\n"), tool.Detail)),
	}
	server := c.agent.observer()
	err = server.persist(ctx, func(ctx context.Context) (err error) {
		answer, err = server.client.AskPermission(ctx, args)
		return err
	})
	if err != nil || answer.Decision != wire.PermissionPending {
		return answer, err
	}

	id := answer.ID
	c.log.Info("waiting for the user's permission", "question", id)
	action := id.String() + " " + terminal.Clip(terminal.Line(cmp.Or(args.Command, args.Tool)), 200)
	c.questions.add(action)
	defer c.questions.remove(action)
	for err == nil && answer.Decision == wire.PermissionPending {
		answer, err = server.client.AwaitPermission(ctx, id)
		if err == nil || retry.IsUseless(err) {
			continue
		}
		waited := sleep.For(ctx, longestRetry)
		if waited {
			answer = &wire.Permission{Decision: wire.PermissionPending}
			err = nil
		}
	}
	if err != nil {
		c.withdraw(ctx, id)
	}
	return answer, err
}

// withdrawQuestions takes back every permission that the member has asked for and nobody waits for any more.
func (c *conversation) withdrawQuestions(ctx context.Context) { c.withdraw(ctx, 0) }

func (c *conversation) withdraw(ctx context.Context, id wire.MessageID) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	// If this fails, the member's next process does it.
	_ = c.agent.observer().client.WithdrawPermission(ctx, id)
}

// questions are the permissions that an agent is waiting for, the oldest first.
type questions struct {
	changed signal

	mu      sync.Mutex
	actions []string
}

func (q *questions) add(action string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.actions = append(q.actions, action)
	q.changed.raise()
}

func (q *questions) remove(action string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := slices.Index(q.actions, action)
	q.actions = slices.Delete(q.actions, at, at+1)
	q.changed.raise()
}

// oldest returns "" if there is none.
func (q *questions) oldest() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.actions) == 0 {
		return ""
	}
	return q.actions[0]
}
