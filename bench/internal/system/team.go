package system

import (
	"context"
	"fmt"
	"time"

	"github.com/teamboard/teamboard/api/client"
)

// Args are the arguments of a tool.
type Args = map[string]any

// longestWait is the most that a wait may ask for, in seconds.
const longestWait = 280

// Team is a Space on teamboard, used through the JSON API.
type Team struct {
	Name   string
	Agents []*client.Client // each with its member token; the lead is first
	board  *Board
}

// AgentName is the name of a team's member.
func AgentName(agent int) string {
	if agent == 0 {
		return "lead"
	}
	return fmt.Sprint("agent", agent)
}

// toolWriter writes through any way of calling a tool.
type toolWriter func(ctx context.Context, tool string, args Args) error

func (call toolWriter) Put(ctx context.Context, key, value string) error {
	return call(ctx, "write_blackboard", Args{"key": key, "value": value})
}

func (call toolWriter) Get(ctx context.Context, key string) error {
	return call(ctx, "read_blackboard", Args{"key": key})
}

func (call toolWriter) Steer(ctx context.Context, agent int, value string) error {
	return call(ctx, "send_message", Args{"to": AgentName(agent), "mode": "steer", "body": value})
}

// Writer writes as the agent.
func (t *Team) Writer(ctx context.Context, agent int) (Writer, error) {
	call := toolWriter(func(ctx context.Context, tool string, args Args) error {
		var result struct{ Version int }
		return t.Agents[agent].Call(ctx, tool, args, &result)
	})
	return call, call(ctx, "list_blackboard", Args{"limit": 1})
}

// Watcher is list_blackboard(watch) from a cursor. It acks steers with its next call.
func (t *Team) Watcher(ctx context.Context, agent int) (Watcher, error) {
	return t.follow(ctx, agent, Args{"watch": true, "timeout": longestWait})
}

func (t *Team) follow(ctx context.Context, agent int, args Args) (Watcher, error) {
	var start struct{ Cursor string }
	err := t.Agents[agent].Call(ctx, "list_blackboard", Args{"limit": 1}, &start)
	args["since"] = start.Cursor
	return func(ctx context.Context) ([]string, error) {
		var result struct {
			Cursor  string
			Changes []struct{ Type, Preview string }
			Steers  []struct{ ID, Body string }
		}
		if err := t.Agents[agent].Call(ctx, "list_blackboard", args, &result); err != nil {
			return nil, err
		}
		var values, ack []string
		for _, change := range result.Changes {
			if change.Type == "key.written" {
				values = append(values, change.Preview)
			}
		}
		for _, steer := range result.Steers {
			values, ack = append(values, steer.Body), append(ack, steer.ID)
		}
		args["since"], args["ack"] = result.Cursor, ack
		return values, nil
	}, err
}

// Parked waits until team_status shows that many members waiting.
func (t *Team) Parked(ctx context.Context, watchers int) error {
	return awaitParked(ctx, watchers, func() (int, error) {
		parked := 0
		err := t.eachPage(ctx, "team_status", func(p page) {
			for _, member := range p.Members {
				if member.Presence == "waiting" {
					parked++
				}
			}
		})
		return parked, err
	})
}

// Values returns the keys' previews, which hold a value of the benchmark whole.
func (t *Team) Values(ctx context.Context) ([]string, error) {
	var values []string
	err := t.eachPage(ctx, "list_blackboard", func(p page) {
		for _, key := range p.Keys {
			values = append(values, key.Preview)
		}
	})
	return values, err
}

type page struct {
	Members  []struct{ Presence string }
	Keys     []struct{ Preview string }
	NextPage any `json:"next_page"`
}

func (t *Team) eachPage(ctx context.Context, tool string, visit func(page)) error {
	args := Args{"team": t.Name, "limit": 1000}
	for {
		var p page
		if err := t.board.operator.Call(ctx, tool, args, &p); err != nil {
			return err
		}
		visit(p)
		if p.NextPage == nil || p.NextPage == "" {
			return nil
		}
		args["page"] = p.NextPage
	}
}

// polling is teamboard used as if it had no watch.
type polling struct{ *Board }

func startPolling(ctx context.Context, b *base) (System, error) {
	board, err := startBoard(ctx, b, "")
	return polling{board}, err
}

func (p polling) Space(ctx context.Context, name string, agents int) (Space, error) {
	team, err := p.Team(ctx, name, agents)
	return polledTeam{team}, err
}

type polledTeam struct{ *Team }

func (polledTeam) Parked(context.Context, int) error { return nil }

func (t polledTeam) Watcher(ctx context.Context, agent int) (Watcher, error) {
	look, err := t.follow(ctx, agent, Args{})
	seconds := time.Tick(time.Second)
	return func(ctx context.Context) ([]string, error) {
		<-seconds
		return look(ctx)
	}, err
}
