package runner

import (
	"context"
	"time"

	"github.com/teamboard/teamboard/api/client"
)

// queue returns with a slot, or with errNotNeeded once the member has moved on
// without this runner. Meanwhile it keeps the member present, or a long queue
// would take it offline and hand its tasks to others.
func (m *member) queue(ctx context.Context, joined memberState) error {
	if err := m.probeLease(ctx); err != nil {
		return err
	}
	m.log.Info("waiting for a free slot", "max_agents", m.config.MaxAgents)
	return m.withToken(ctx, func(agent *client.Client) error {
		waiting, leave := context.WithCancel(ctx)
		defer leave()
		go func() {
			defer leave()
			stayPresent(waiting, agent)
		}()
		granted := make(chan error, 1)
		go func() { granted <- m.slots.Acquire(waiting, 1) }()
		for {
			select {
			case err := <-granted:
				if err != nil {
					m.changed.raise()
					return errNotNeeded
				}
				return nil
			case <-m.changed:
				if now := m.current(); now.Status != joined.Status || !now.shouldRun() {
					leave()
				}
			}
		}
	})
}

// stayPresent parks on the member's behalf until ctx ends or the token stops working.
func stayPresent(ctx context.Context, agent *client.Client) {
	req := client.PeekRequest{Watch: true, Timeout: 280 * time.Second}
	for ctx.Err() == nil {
		result, err := agent.Peek(ctx, req)
		switch {
		case refused(err), err == nil && result.Reason == "closed":
			return
		case err != nil, result.Reason == "shutdown":
			sleep(ctx, longestRetry)
		default:
			for _, message := range result.Messages {
				req.Skip = append(req.Skip, message.ID)
			}
		}
	}
}
