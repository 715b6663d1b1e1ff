// Package client calls a teamboard server over HTTP.
//
// Each tool has a method of its name, such as [Client.WriteBlackboard] for write_blackboard. Its arguments and result
// are types of package wire, and docs/agents/tools.md describes them.
//
//   - A method that writes does so exactly once. While the server is away it tries again, until its context ends.
//   - A method that reads calls once.
//   - With Watch, and in [Client.SafeWait], a read outlasts a restart and misses no change. Its Timeout may be of any
//     length, and without one it waits until its context ends.
//   - [Client.Ask], [Client.TaskClaim] and [Client.ReservePaths] keep the server's limit on a wait, which starts
//     again after a restart.
//
// [Client.Write], [Client.Call] and [Client.Wait] do the first three for a tool that is given by name.
// [Client.Watch] follows the blackboard and hears steers on one stream, and [Client.Events] follows every change in a team.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"unicode/utf8"
)

// Client calls one server with one token. It is safe for concurrent use, and
// cheap to copy in order to change Team or As.
type Client struct {
	URL   string // the server; empty means http://127.0.0.1:7700
	Token string
	Team  string // sent as "team" unless a call names its own
	As    string // sent as "as": the member that a harness token acts for

	// Observe is for a program that borrows a member's token. Its calls are then
	// no sign of life, deliver no message and use up no change.
	Observe bool

	// HTTP sends the requests. Nil means a shared client that keeps a
	// connection alive for each concurrent caller. Your own must have no
	// Timeout shorter than your longest wait.
	HTTP *http.Client

	// OnRetry, if set, is told the cause when Write, Wait, a Watcher, a Stream or
	// the source from Steers starts to retry: once for each run of failures.
	OnRetry func(error)
}

// FromEnv returns the client that TEAMBOARD_URL, TEAMBOARD_TOKEN,
// TEAMBOARD_TEAM and TEAMBOARD_AS describe.
func FromEnv() *Client {
	return &Client{
		URL:   os.Getenv("TEAMBOARD_URL"),
		Token: os.Getenv("TEAMBOARD_TOKEN"),
		Team:  os.Getenv("TEAMBOARD_TEAM"),
		As:    os.Getenv("TEAMBOARD_AS"),
	}
}

// Call calls a tool once. args is nil or anything that encodes as a JSON
// object; the answer is decoded into result unless that is nil. A refusal by
// the server is an [*Error].
func (c *Client) Call(ctx context.Context, tool string, args, result any) error {
	return c.post(ctx, toolPath(tool), args, result)
}

// CallText calls a tool once and returns its result as a model reads it.
func (c *Client) CallText(ctx context.Context, tool string, args any) (string, error) {
	text, err := c.exchange(ctx, toolPath(tool), args, "text/plain")
	return string(text), err
}

func toolPath(tool string) string { return "/v1/tools/" + url.PathEscape(tool) }

func (c *Client) post(ctx context.Context, path string, args, result any) error {
	answer, err := c.exchange(ctx, path, args, "application/json")
	if err != nil {
		return err
	}
	return decode(answer, result)
}

func (c *Client) exchange(ctx context.Context, path string, args any, accept string) ([]byte, error) {
	resp, err := c.open(ctx, path, args, accept)
	if err != nil {
		return nil, err
	}
	return readAll(resp)
}

// open posts a call's arguments, and returns the response with its body unread.
func (c *Client) open(ctx context.Context, path string, args any, accept string) (*http.Response, error) {
	fields, err := toFields(args)
	if err != nil {
		return nil, err
	}
	for name, value := range fields {
		// encoding/json would silently replace the bad bytes.
		if text, ok := value.(string); ok && !utf8.ValidString(text) {
			return nil, fmt.Errorf("%s is not valid UTF-8: convert it, or encode it as base64", name)
		}
	}
	fields.setDefault("team", c.Team)
	fields.setDefault("as", c.As)
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // escapes would count against the limit on a request's size
	if err := encoder.Encode(fields); err != nil {
		return nil, err
	}
	header := http.Header{"Accept": {accept}, "Content-Type": {"application/json"}}
	return c.send(ctx, http.MethodPost, path, header, &body)
}

func readAll(resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, lost(resp.Request, err)
	}
	return body, nil
}

func decode(answer []byte, result any) error {
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(answer, result); err != nil {
		return fmt.Errorf("the answer is not the JSON that was expected (is TEAMBOARD_URL a teamboard server?): %w", err)
	}
	return nil
}

// fields are a call's arguments, opened so that the client can add its own.
type fields map[string]any

// toFields never returns the caller's own map.
func toFields(args any) (fields, error) {
	out := fields{}
	switch args := args.(type) {
	case nil:
	case fields:
		maps.Copy(out, args)
	case map[string]any:
		maps.Copy(out, args)
	default:
		encoded, err := json.Marshal(args)
		if err != nil {
			return nil, fmt.Errorf("encode the arguments: %w", err)
		}
		var opened map[string]any
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.UseNumber()
		if err := decoder.Decode(&opened); err != nil {
			return nil, fmt.Errorf("the arguments must encode as a JSON object: %w", err)
		}
		maps.Copy(out, opened)
	}
	return out, nil
}

// has follows the server, to which null and "" mean absent.
func (f fields) has(name string) bool { return f[name] != nil && f[name] != "" }

func (f fields) setDefault(name, value string) {
	if value != "" && !f.has(name) {
		f[name] = value
	}
}
