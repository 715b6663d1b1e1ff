package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"
)

// claudeToolLimit outlasts the longest wait of one of the team's tools.
const claudeToolLimit = 5 * time.Minute

// claudeDriver speaks Claude Code's stream-json.
type claudeDriver struct {
	*conversation

	running    bool // Claude Code is between the start of a turn and its result
	stopAgreed bool // it has answered the request to interrupt, and so has emptied its queue
	failure    failure
	resetAt    time.Time // of the limit that has been reached, if one has
	background []string  // the ids of its background commands and subagents

	counted     claudeTotals
	lastCounted time.Time
}

func (d *claudeDriver) prepare(l *Launch) error {
	// The server inherits its variables.
	server := object{
		"command": d.spec.Teamboard, "args": []string{"mcp"},
		"alwaysLoad": true, "timeout": claudeToolLimit.Milliseconds(),
	}
	d.id = cmp.Or(d.spec.Resume, newUUID())
	session := "--session-id=" + d.id
	if d.spec.Resume != "" {
		session = "--resume=" + d.id
	}
	l.Command = append(l.Command,
		"--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
		"--include-partial-messages", "--replay-user-messages", "--permission-prompt-tool", "stdio",
		"--mcp-config", jsonText(object{"mcpServers": object{serverName: server}}),
		session)
	return nil
}

func (d *claudeDriver) open(ctx context.Context) error {
	hooks := object{"PreToolUse": []object{{"hookCallbackIds": []string{"gate"}, "timeout": gateSeconds}}}
	if err := d.call(ctx, d.request, "initialize", object{"hooks": hooks}, nil); err != nil {
		return err
	}
	if d.spec.Resume == "" {
		return nil
	}
	// After a clean exit, but not after a crash, Claude Code goes on counting from its earlier totals.
	var usage claudeUsage
	err := d.call(ctx, d.request, "get_usage", usageRequest(), &usage)
	if _, refused := errors.AsType[*rpcError](err); refused {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counted = totalsOf(usage.Session.Cost, usage.Session.Models)
	return err
}

// request sends a control request. Its params are an object.
func (d *claudeDriver) request(subtype string, params any, answered answerFunc) {
	fields := params.(object)
	fields["subtype"] = subtype
	id := d.expect(answered)
	d.write(object{"type": "control_request", "request_id": strconv.Itoa(id), "request": fields})
}

func (d *claudeDriver) reply(id string, response any) {
	d.write(object{"type": "control_response", "response": object{
		"subtype": "success", "request_id": id, "response": response,
	}})
}

func (d *claudeDriver) startTurn() {
	d.stopAgreed = false
	d.addToTurn()
}

func (d *claudeDriver) addsToTurn() bool { return true }

func (d *claudeDriver) addToTurn() {
	m := d.takeTexts()
	d.write(object{
		"type": "user", "uuid": m.key, "message": object{"role": "user", "content": m.body},
		"client_composed": true, // or it would attach any file that a teammate names as @path
	})
}

func (d *claudeDriver) interrupt() {
	asked := d.turn
	d.request("interrupt", object{"cancel_queued": true}, func(json.RawMessage, error) {
		if d.turn != asked {
			return
		}
		d.stopAgreed = true
		if !d.running { // the message was still in its queue, so no result will come
			d.endInterruptedTurn()
		}
	})
}

func (d *claudeDriver) endInterruptedTurn() {
	d.stopAgreed = false
	d.endTurn(Event{Ending: Interrupted})
}

func (d *claudeDriver) endCommands(ctx context.Context) error {
	d.mu.Lock()
	tasks := d.background
	d.mu.Unlock()
	for _, id := range tasks {
		err := d.call(ctx, d.request, "stop_task", object{"task_id": id}, nil)
		// It refuses to stop a task that has just ended.
		if _, refused := errors.AsType[*rpcError](err); err != nil && !refused {
			return err
		}
	}
	return nil
}

// claudeRequest is a control request from Claude Code.
type claudeRequest struct {
	Subtype   string          `json:"subtype"`
	ToolName  string          `json:"tool_name"`
	ToolUseID string          `json:"tool_use_id"`
	Input     json.RawMessage `json:"input"` // a hook's input, or the tool's
}

func (d *claudeDriver) requested(id string, request claudeRequest) {
	switch request.Subtype {
	case "hook_callback":
		d.askGate(id, request)
	case "can_use_tool":
		d.askPermission(id, request)
	default:
		d.write(object{"type": "control_response", "response": object{
			"subtype": "error", "request_id": id, "error": "teamboard does not know this request",
		}})
	}
}

func (d *claudeDriver) askGate(id string, request claudeRequest) {
	var use toolUse
	_ = json.Unmarshal(request.Input, &use) // a tool with no name still meets a hold
	tool := d.toolOf(use)
	if tool.Name == "ToolSearch" { // it may have to load the team's tools
		d.reply(id, gateAnswer{})
		return
	}
	d.ask(id, tool, d.gate, func(v verdict) { d.reply(id, answerFor(v.refusal)) })
}

func (d *claudeDriver) askPermission(id string, request claudeRequest) {
	answer := func(v verdict) {
		if v.refusal != "" {
			d.reply(id, object{"behavior": "deny", "message": v.refusal})
			return
		}
		d.reply(id, object{"behavior": "allow", "updatedInput": request.Input})
	}
	if request.ToolName == "AskUserQuestion" {
		answer(verdict{refusal: "Nobody is at this terminal. Use teamboard's ask tool."})
		return
	}
	tool := d.toolOf(toolUse{ID: request.ToolUseID, Name: request.ToolName, Input: request.Input})
	d.ask(id, tool, d.permit, answer)
}
