package runner

import (
	"context"
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/hook"
	"github.com/teamboard/teamboard/internal/agent/repopath"
	"github.com/teamboard/teamboard/internal/agent/retry"
	"github.com/teamboard/teamboard/internal/agent/session"
)

const notRun = "teamboard: this tool did not run: "

// gate binds a live agent's tools by the pause, its holds and others' reservations. It returns why
// the tool must not run, or "". While the server is away it waits, since a hold may be there.
func (c *conversation) gate(ctx context.Context, tool session.Tool) (refusal string) {
	paths := repopath.At(c.dir).Names(append(repopath.Patched(tool.Command), tool.Paths...)...)
	found, err := c.agent.peek(ctx, client.PeekRequest{Paths: paths})
	if retry.IsUseless(err) && len(paths) > 0 { // a path that nobody could reserve lifts no hold
		found, err = c.agent.peek(ctx, client.PeekRequest{})
	}
	switch {
	case err != nil:
		return notRun + "the team's server did not say whether it may. End your turn."
	case found.Paused:
		return notRun + "the team is paused. End your turn; a steer will tell you when to go on."
	case len(found.Holds) > 0:
		// The hold's own text comes as a message, and must not come twice.
		const text = notRun + "you are on hold by %s. Act on it and ack it with ack_messages; then your tools work again."
		return fmt.Sprintf(text, strings.Join(idsOf(found.Holds), ", "))
	case len(found.Reserved) > 0:
		return hook.ReservedText(found.Reserved)
	}
	return ""
}
