package work

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// scaleCall is a call whose answer is about as long at either size.
type scaleCall struct {
	tool, variant string
	core          bool // among claim, list, search and briefing
	agent         int
	operator      bool // in place of agent
	args          system.Args
	prepare       func(context.Context, *installation) (system.Args, error) // in place of args; not timed
	undo          func(context.Context, *installation, json.RawMessage) error
	want          string // in the answer
}

func (c scaleCall) label() string { return strings.TrimSpace("`" + c.tool + "` " + c.variant) }

func (c scaleCall) metric() report.Metric {
	return report.Median("tenfold size: "+c.label(), report.Multiple)
}

// from makes a prepare of arguments that depend on the installation.
func from(args func(*installation) system.Args) func(context.Context, *installation) (system.Args, error) {
	return func(_ context.Context, in *installation) (system.Args, error) { return args(in), nil }
}

var scaleCalls = []scaleCall{
	{tool: "write_blackboard", agent: reader, want: "version",
		args: system.Args{"key": "plan", "value": "first the schema"}},
	{tool: "read_blackboard", agent: reader, want: "finding000042",
		args: system.Args{"key": seededKey(42)}},
	{tool: "read_blackboard", variant: "of an early version", agent: reader, want: "finding000009",
		args: system.Args{"key": "plan", "version": 10}},
	{tool: "read_blackboard", variant: "with unread messages", agent: laggard, want: "unread",
		args: system.Args{"key": seededKey(42)}},
	{tool: "list_blackboard", core: true, agent: reader, want: "next_page"},
	{tool: "list_blackboard", variant: "of a folder, since a cursor", core: true, agent: reader, want: "notes/0042/99",
		prepare: from(func(in *installation) system.Args { return system.Args{"prefix": "notes/0042/", "since": in.cursor} })},
	{tool: "search_blackboard", variant: "for a rare word", core: true, agent: reader, want: seededKey(4242),
		args: system.Args{"query": "finding004242"}},
	{tool: "search_blackboard", variant: "for a word in every value", core: true, agent: reader, want: "snippet",
		args: system.Args{"query": "payment"}},
	{tool: "delete_blackboard", prepare: func(ctx context.Context, in *installation) (system.Args, error) {
		return system.Args{"key": "scrap"}, in.call(ctx, lead, "write_blackboard", system.Args{"key": "scrap", "value": "x"}, nil)
	}},

	{tool: "task_claim", core: true, agent: reader, want: "in_progress",
		undo: func(ctx context.Context, in *installation, answer json.RawMessage) error {
			var claimed struct{ Task struct{ ID string } }
			if err := json.Unmarshal(answer, &claimed); err != nil {
				return err
			}
			return in.call(ctx, reader, "task_update", system.Args{"task_id": claimed.Task.ID, "status": "pending", "owner": "nobody"}, nil)
		}},
	{tool: "task_list", core: true, agent: reader, want: "next_page"},
	{tool: "task_list", variant: "of pending tasks", core: true, agent: reader, want: "next_page",
		args: system.Args{"status": "pending"}},
	{tool: "task_list", variant: "of one's own", core: true, agent: newcomer, want: "tasks",
		args: system.Args{"mine_only": true}},
	{tool: "task_get", agent: reader, want: "Review part 501",
		prepare: from(func(in *installation) system.Args { return system.Args{"task_id": in.tasks[501]} })},
	{tool: "task_create", want: "One more", args: system.Args{"subject": "One more"}},
	{tool: "task_update", want: "technical_note", prepare: from(func(in *installation) system.Args {
		return system.Args{"task_id": in.tasks[len(in.tasks)-1], "technical_note": system.NewValue()}
	})},
	{tool: "briefing", variant: "of a member", core: true, agent: reader, want: system.AgentName(reader)},
	{tool: "briefing", variant: "of the lead", core: true, want: "Review part"},

	{tool: "send_message", variant: "to a full inbox", want: "queued",
		args: system.Args{"to": system.AgentName(laggard), "body": "One more"}},
	{tool: "read_messages", agent: reader, want: "Fresh", prepare: func(ctx context.Context, in *installation) (system.Args, error) {
		return nil, in.call(ctx, lead, "send_message", system.Args{"to": system.AgentName(reader), "body": "Fresh"}, nil)
	}},
	{tool: "read_messages", variant: "of all", agent: reader, want: "next_page", args: system.Args{"show": "all"}},
	{tool: "message_get", want: "delivered",
		prepare: from(func(in *installation) system.Args { return system.Args{"id": in.message} })},

	{tool: "safe_wait", variant: "that is met", agent: reader, want: "condition", prepare: from(func(in *installation) system.Args {
		return system.Args{"keys": []string{"notes/0042/*"}, "tasks": in.tasks[:2], "match": "all"}
	})},
	{tool: "team_status", agent: reader, want: "pending"},
	{tool: "set_status", agent: reader, prepare: from(func(*installation) system.Args {
		return system.Args{"status": "busy", "note": system.NewValue()}
	})},
	{tool: "reserve_paths", agent: reader, want: "expires_at", args: system.Args{"paths": []string{"src/main.go"}}},
	{tool: "team_list", operator: true, want: "other", args: system.Args{"limit": 50}},
	{tool: "team_create", operator: true, want: "token",
		prepare: from(func(*installation) system.Args { return system.Args{"name": newName()} })},
}
