package doctor

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

// probeName is the member that the test steers.
const probeName = "probe"

var errNoSteer = errors.New("the watch ended without the steer")

// RoundTrip steers a member through a parked watch and through the hook. It does so in a
// team of its own, which owner must be able to create, so that no real agent is disturbed.
// Only the operator can purge that team afterwards.
func (d *Doctor) RoundTrip(ctx context.Context, owner *client.Client, isOperator bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	creator := &client.Client{URL: owner.URL, Token: owner.Token}
	name := "doctor-" + strings.ToLower(rand.Text()[:6])
	made, err := creator.TeamCreate(ctx, wire.TeamCreateArgs{Name: name, Members: []wire.Profile{{Name: probeName}}})
	if err != nil || len(made.Members) != 2 {
		const fix = "Run this with the operator's token of that server."
		d.Fail("round trip", fmt.Sprint("cannot create a team to test in: ", err), fix)
		return
	}
	defer func() {
		if err := clearAway(context.WithoutCancel(ctx), creator, made, isOperator); err != nil {
			finding := fmt.Sprintf("the test team was not cleared away: %v", err)
			d.Warn("round trip", finding, "Run `teamboard team close "+name+"`.")
		}
	}()

	lead := &client.Client{URL: owner.URL, Token: made.Members[0].Token}
	probe := &client.Client{URL: owner.URL, Token: made.Members[1].Token}
	took, err := steerWatch(ctx, lead, probe)
	if err == nil {
		err = steerHook(ctx, lead, probe)
	}
	if err != nil {
		d.Fail("round trip", err.Error(), streamingFix)
		return
	}
	d.pass("round trip", "a steer ended a watch in %.1f ms, and the hook handed over another", took.Seconds()*1000)
}

func clearAway(ctx context.Context, creator *client.Client, made *wire.TeamCreated, purge bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lead := &client.Client{URL: creator.URL, Token: made.Members[0].Token}
	_, err := lead.TeamDelete(ctx, wire.TeamDeleteArgs{})
	for _, member := range slices.Backward(made.Members) { // the lead's own token last
		_, revokeErr := lead.TokenRevoke(ctx, wire.TokenRevokeArgs{ID: member.TokenID})
		err = errors.Join(err, revokeErr)
	}
	if err != nil || !purge {
		return err
	}
	_, err = creator.TeamPurge(ctx, wire.TeamPurgeArgs{Name: made.Team})
	return err
}

func steer(ctx context.Context, lead *client.Client) (body string, err error) {
	body = "A test by teamboard doctor: " + rand.Text()
	_, err = lead.SendMessage(ctx, wire.SendMessageArgs{To: probeName, Mode: wire.ModeSteer, Body: body})
	return body, err
}

func steerWatch(ctx context.Context, lead, probe *client.Client) (time.Duration, error) {
	session, err := connect(ctx, probe)
	if err != nil {
		return 0, err
	}
	defer session.Close()
	watching, ended := context.WithCancel(ctx)
	defer ended()
	var result *mcp.CallToolResult
	var watchErr error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer ended()
		watch := &mcp.CallToolParams{Name: "list_blackboard", Arguments: wire.Waiting{Watch: true}}
		result, watchErr = session.CallTool(watching, watch)
	}()
	if err := awaitParked(watching, lead); err != nil {
		ended()
		<-done
		return 0, fmt.Errorf("the watch did not park: %w", errors.Join(watchErr, err))
	}

	sent := time.Now()
	body, err := steer(ctx, lead)
	if err != nil {
		return 0, err
	}
	<-done
	if watchErr != nil {
		return 0, fmt.Errorf("the steer did not end the watch: %w", watchErr)
	}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok && strings.Contains(text.Text, body) {
			return time.Since(sent), nil
		}
	}
	return 0, errNoSteer
}

// awaitParked polls, because parking raises no event.
func awaitParked(ctx context.Context, lead *client.Client) error {
	isParked := func(m wire.Member) bool { return m.Presence == wire.PresenceWaiting }
	for {
		status, err := lead.TeamStatus(ctx, wire.TeamStatusArgs{})
		if err != nil || slices.ContainsFunc(status.Members, isParked) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func steerHook(ctx context.Context, lead, probe *client.Client) error {
	body, err := steer(ctx, lead)
	if err != nil {
		return err
	}
	hook, err := self(ctx, probe, "hook")
	if err != nil {
		return err
	}
	hook.Stdin = strings.NewReader(`{"hook_event_name": "PostToolUse", "tool_name": "Bash"}`)
	said, err := hook.CombinedOutput()
	if err != nil || !bytes.Contains(said, []byte(body)) {
		return errors.Join(fmt.Errorf("the hook did not hand over the steer. It printed %q", said), err)
	}
	return nil
}
