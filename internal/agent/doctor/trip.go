package doctor

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/version"
)

type args = map[string]any

const streamingFix = "See the server's log. A reverse proxy in front of it must pass /mcp and /v1 on, unbuffered, and allow a request 300 s."

// self prepares this binary as a harness would start it for c.
func self(ctx context.Context, c *client.Client, arguments ...string) (*exec.Cmd, error) {
	program, err := os.Executable()
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Env = append(os.Environ(), "TEAMBOARD_URL="+c.URL, "TEAMBOARD_TOKEN="+c.Token, "TEAMBOARD_TEAM="+c.Team, "TEAMBOARD_AS="+c.As)
	return cmd, err
}

func connect(ctx context.Context, c *client.Client) (*mcp.ClientSession, error) {
	bridge, err := self(ctx, c, "mcp")
	if err != nil {
		return nil, err
	}
	return mcp.NewClient(&mcp.Implementation{Name: "teamboard doctor", Version: version.String()}, nil).
		Connect(ctx, &mcp.CommandTransport{Command: bridge}, nil)
}

// Tools checks that an agent with c's token is offered tools over MCP.
func (d *Doctor) Tools(ctx context.Context, c *client.Client) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	session, err := connect(ctx, c)
	if err != nil {
		d.Fail("mcp", err.Error(), streamingFix)
		return
	}
	defer session.Close()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		d.Fail("mcp", err.Error(), streamingFix)
		return
	}
	d.pass("mcp", "%d tools", len(list.Tools))
}

// RoundTrip steers a member through a parked watch and through the hook. It does so in a
// team of its own, which owner must be able to create, so that no real agent is disturbed.
// Only the operator can purge that team afterwards.
func (d *Doctor) RoundTrip(ctx context.Context, owner *client.Client, isOperator bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var made struct {
		Team    string
		Members []struct {
			Token   string
			TokenID string `json:"token_id"`
		}
	}
	creator := client.Client{URL: owner.URL, Token: owner.Token}
	name := "doctor-" + strings.ToLower(rand.Text()[:6])
	if err := creator.Call(ctx, "team_create", args{"name": name, "members": []args{{"name": "probe"}}}, &made); err != nil || len(made.Members) != 2 {
		d.Fail("round trip", fmt.Sprint("cannot create a team to test in: ", err), "Run this with the operator's token of that server.")
		return
	}
	lead := &client.Client{URL: owner.URL, Token: made.Members[0].Token}
	probe := &client.Client{URL: owner.URL, Token: made.Members[1].Token}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		err := lead.Call(ctx, "team_delete", nil, nil)
		for _, member := range slices.Backward(made.Members) { // the lead's own token last
			err = errors.Join(err, lead.Call(ctx, "token_revoke", args{"id": member.TokenID}, nil))
		}
		if err == nil && isOperator {
			err = creator.Call(ctx, "team_purge", args{"name": name}, nil)
		}
		if err != nil {
			d.Warn("round trip", fmt.Sprintf("the test team was not cleared away: %v", err), "Run `teamboard team close "+name+"`.")
		}
	}()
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
	switch err := steerSelf(ctx, observer(member), name); {
	case errors.Is(err, errAtWork):
		d.Warn("round trip", "not tried: a test steer would disturb "+name, "Run this on the server's machine, with --operator.")
	case err != nil:
		d.Fail("round trip", err.Error(), streamingFix)
	default:
		d.pass("round trip", "a steer from %s to itself ended its watch", name)
	}
}

var errAtWork = errors.New("the member may be at work")

func steerSelf(ctx context.Context, c *client.Client, name string) error {
	var status struct{ Members []args }
	if err := c.Call(ctx, "team_status", args{"limit": 1000}, &status); err != nil {
		return err
	}
	if !slices.ContainsFunc(status.Members, func(m args) bool { return m["name"] == name && (m["last_seen"] == nil || m["presence"] == "offline") }) {
		return errAtWork
	}
	watch := client.PeekRequest{Modes: []string{"steer", "followup"}} // steer_sources may make it a followup
	for {
		queued, err := c.Peek(ctx, watch)
		if err != nil {
			return err
		}
		if len(queued.Messages) == 0 {
			break
		}
		for _, message := range queued.Messages {
			watch.Skip = append(watch.Skip, message.ID)
		}
	}
	watch.Watch = true
	watched := make(chan error, 1)
	go func() {
		found, err := c.Peek(ctx, watch)
		if err == nil && len(found.Messages) == 0 {
			err = errors.New("the watch ended without the steer")
		}
		watched <- err
	}()
	var sent struct{ ID string }
	if err := c.Call(ctx, "send_message", args{"to": name, "mode": "steer", "body": "A test by teamboard doctor. Ignore it."}, &sent); err != nil {
		return err
	}
	return errors.Join(<-watched, c.Delivered(ctx, sent.ID), c.Call(ctx, "ack_messages", args{"ids": []string{sent.ID}}, nil))
}

func steer(ctx context.Context, lead *client.Client) (body string, err error) {
	body = "A test by teamboard doctor: " + rand.Text()
	return body, lead.Call(ctx, "send_message", args{"to": "probe", "mode": "steer", "body": body}, nil)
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
		result, watchErr = session.CallTool(watching, &mcp.CallToolParams{Name: "list_blackboard", Arguments: args{"watch": true}})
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
	if <-done; watchErr != nil {
		return 0, fmt.Errorf("the steer did not end the watch: %w", watchErr)
	}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok && strings.Contains(text.Text, body) {
			return time.Since(sent), nil
		}
	}
	return 0, errors.New("the watch ended without the steer")
}

// awaitParked polls, because parking raises no event.
func awaitParked(ctx context.Context, lead *client.Client) error {
	for {
		var status struct{ Members []struct{ Presence string } }
		if err := lead.Call(ctx, "team_status", nil, &status); err != nil {
			return err
		}
		for _, member := range status.Members {
			if member.Presence == "waiting" {
				return nil
			}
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
	if said, err := hook.CombinedOutput(); err != nil || !bytes.Contains(said, []byte(body)) {
		return errors.Join(fmt.Errorf("the hook did not hand over the steer. It printed %q", said), err)
	}
	return nil
}
