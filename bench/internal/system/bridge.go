package system

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/proxy"
)

// mostProcesses is the largest team whose agents each get a process of `teamboard mcp`.
// In a larger one the bridges run inside the benchmark, where the same code sends the same requests.
const mostProcesses = 64

// bridged is teamboard as `teamboard setup` connects it: each agent speaks MCP on stdio to its own `teamboard mcp`.
type bridged struct{ *Board }

func startTeamboardSetup(ctx context.Context, b *base) (System, error) {
	board, err := startBoard(ctx, b, "")
	return bridged{board}, err
}

func (b bridged) Space(ctx context.Context, name string, agents int) (Space, error) {
	team, err := b.Team(ctx, name, agents)
	return mcpTeam{team, team.connectBridge}, err
}

func (t *Team) connectBridge(ctx context.Context, agent int) (textCaller, error) {
	start := t.board.startBridgeProcess
	if len(t.Agents) > mostProcesses {
		start = t.board.startBridgeInside
	}
	bridge, err := start(ctx, t.Agents[agent])
	if err != nil {
		return nil, err
	}
	return bridge.callTool, bridge.initialize()
}

func (b *Board) startBridgeProcess(ctx context.Context, agent *client.Client) (*stdioClient, error) {
	// With one cache, hundreds of sessions would share the file of seats, as they do on no real machine.
	cache, err := os.MkdirTemp(b.dir, "cache-")
	if err != nil {
		return nil, err
	}
	cmd := b.Command(ctx, agent, "mcp")
	cmd.Env = append(cmd.Env, "TEAMBOARD_HARNESS=claude", "XDG_CACHE_HOME="+cache)
	cmd.Stderr = os.Stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	err = cmd.Start()
	if err != nil {
		return nil, err
	}
	b.onStop(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return &stdioClient{requests: requests, answers: bufio.NewReader(answers)}, nil
}

func (b *Board) startBridgeInside(ctx context.Context, agent *client.Client) (*stdioClient, error) {
	address, err := url.Parse(agent.URL + "/mcp")
	if err != nil {
		return nil, err
	}
	in, requests := io.Pipe()
	answers, out := io.Pipe()
	go func() {
		header := http.Header{"Authorization": {"Bearer " + agent.Token}}
		err := proxy.HTTP(proxy.Client{In: in, Out: out, Stateless: true}, address, header)
		out.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() {
		_ = requests.Close()
		_ = answers.Close()
	})
	return &stdioClient{requests: requests, answers: bufio.NewReader(answers)}, nil
}

// stdioClient is an agent's side of a bridge, for one call at a time. The SDK's client would take more of the
// machine than the bridge and the server together.
type stdioClient struct {
	requests io.Writer
	answers  *bufio.Reader
	lastID   int
}

func (c *stdioClient) initialize() error {
	about := Args{"name": "teamboard-bench", "version": "1"}
	_, err := c.request("initialize", Args{"protocolVersion": "2025-11-25", "capabilities": Args{}, "clientInfo": about})
	if err != nil {
		return err
	}
	return json.NewEncoder(c.requests).Encode(Args{"jsonrpc": "2.0", "method": "notifications/initialized"})
}

// callTool asks for progress, which makes a wait cost the server most. The bridge ends with the benchmark's context.
func (c *stdioClient) callTool(_ context.Context, tool string, args Args) (string, error) {
	result, err := c.request("tools/call", Args{"name": tool, "arguments": args, "_meta": Args{"progressToken": c.lastID}})
	switch {
	case err != nil:
		return "", err
	case result.IsError || len(result.Content) != 1:
		return "", fmt.Errorf("%s: %v", tool, result.Content)
	}
	return result.Content[0].Text, nil
}

type stdioResult struct {
	Content []struct{ Text string }
	IsError bool
}

func (c *stdioClient) request(method string, params Args) (*stdioResult, error) {
	c.lastID++
	err := json.NewEncoder(c.requests).Encode(Args{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params})
	if err != nil {
		return nil, err
	}
	for {
		line, err := c.answers.ReadBytes('\n')
		if err != nil {
			return nil, fmt.Errorf("the bridge ended: %w", err)
		}
		var message struct {
			ID     int
			Method string
			Result *stdioResult
		}
		err = json.Unmarshal(line, &message)
		switch {
		case err == nil && message.Method == "notifications/progress":
		case err == nil && message.ID == c.lastID && message.Result != nil:
			return message.Result, nil
		default:
			return nil, fmt.Errorf("%s got %s", method, line)
		}
	}
}
