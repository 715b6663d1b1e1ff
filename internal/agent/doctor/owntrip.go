package doctor

import (
	"context"
	"errors"
	"slices"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

func observer(c *client.Client) *client.Client {
	copied := *c
	copied.Observe = true
	return &copied
}

// OwnTrip is for a member's token, which can create no team: the member steers itself.
// That would disturb an agent at work, so it is only for a member that is new or offline.
func (d *Doctor) OwnTrip(ctx context.Context, member *client.Client, name string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := steerSelf(ctx, observer(member), name)
	switch {
	case errors.Is(err, errAtWork):
		const fix = "Run this on the server's machine, with --operator."
		d.Warn("round trip", "not tried: a test steer would disturb "+name, fix)
	case err != nil:
		d.Fail("round trip", err.Error(), streamingFix)
	default:
		d.pass("round trip", "a steer from %s to itself ended its watch", name)
	}
}

var errAtWork = errors.New("the member may be at work")

func steerSelf(ctx context.Context, c *client.Client, name string) error {
	status, err := c.TeamStatus(ctx, wire.TeamStatusArgs{Member: name})
	if err != nil {
		return err
	}
	isAway := func(m wire.Member) bool { return m.LastSeen == 0 || m.Presence == wire.PresenceOffline }
	if !slices.ContainsFunc(status.Members, isAway) {
		return errAtWork
	}
	watch, err := watchForNew(ctx, c)
	if err != nil {
		return err
	}
	watched := make(chan error, 1)
	go func() {
		found, err := c.Peek(ctx, watch)
		if err == nil && len(found.Messages) == 0 {
			err = errNoSteer
		}
		watched <- err
	}()
	test := wire.SendMessageArgs{To: name, Mode: wire.ModeSteer, Body: "A test by teamboard doctor. Ignore it."}
	sent, err := c.SendMessage(ctx, test)
	if err != nil {
		return err
	}
	watchErr := <-watched
	deliverErr := c.Delivered(ctx, sent.ID.String())
	_, ackErr := c.AckMessages(ctx, wire.AckMessagesArgs{IDs: []string{sent.ID.String()}})
	return errors.Join(watchErr, deliverErr, ackErr)
}

// watchForNew returns a watch that passes over the messages that are already waiting.
func watchForNew(ctx context.Context, c *client.Client) (client.PeekRequest, error) {
	// steer_sources may make the steer a followup.
	watch := client.PeekRequest{Modes: []string{string(wire.ModeSteer), string(wire.ModeFollowup)}}
	for {
		queued, err := c.Peek(ctx, watch)
		if err != nil {
			return watch, err
		}
		if len(queued.Messages) == 0 {
			watch.Watch = true
			return watch, nil
		}
		for _, message := range queued.Messages {
			watch.Skip = append(watch.Skip, message.ID)
		}
	}
}
