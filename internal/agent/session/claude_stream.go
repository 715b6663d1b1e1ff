package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// claudeLine has the fields that we use, of all types of line.
type claudeLine struct {
	Type     string `json:"type"`
	Subtype  string `json:"subtype"`
	UUID     string `json:"uuid"`
	Session  string `json:"session_id"`
	Subagent string `json:"parent_tool_use_id"`

	RequestID string        `json:"request_id"`
	Request   claudeRequest `json:"request"`
	Response  struct {
		RequestID string          `json:"request_id"`
		Subtype   string          `json:"subtype"`
		Response  json.RawMessage `json:"response"`
		Error     string          `json:"error"`
	} `json:"response"`

	Command string `json:"command_uuid"`
	State   string `json:"state"`
	Event   struct {
		Type string `json:"type"`
	} `json:"event"`
	Message struct {
		Content []claudeBlock `json:"content"`
	} `json:"message"`
	Tasks []struct {
		ID string `json:"task_id"`
	} `json:"tasks"`

	Error       string `json:"error"` // its kind, such as rate_limit
	RetryStatus int    `json:"error_status"`
	Limit       struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`

	IsError        bool                    `json:"is_error"`
	Result         string                  `json:"result"`
	Errors         []string                `json:"errors"`
	Status         int                     `json:"api_error_status"`
	StartupFailure string                  `json:"startup_failure_reason"`
	Cost           float64                 `json:"total_cost_usd"`
	Models         map[string]claudeTokens `json:"modelUsage"`
}

type claudeBlock struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Input    json.RawMessage `json:"input"`
	ResultOf string          `json:"tool_use_id"`
}

func (d *claudeDriver) receive(text []byte) bool {
	var line claudeLine
	// A field of another type stays empty, and the rest is decoded all the same.
	_ = json.Unmarshal(text, &line)
	switch line.Type {
	case "control_request":
		d.requested(line.RequestID, line.Request)
		return line.Request.Subtype != "hook_callback"
	case "control_cancel_request":
		d.withdrawQuestion(line.RequestID)
	case "control_response":
		return d.responded(line)
	case "command_lifecycle":
		if line.State == "started" && d.isGiven(line.Command) {
			d.running = true
			d.moveMessage(line.Command, placed)
		}
		return false
	case "stream_event":
		if line.Event.Type == "message_start" && line.Subagent == "" {
			d.modelAnswers()
		}
		return false
	case "system":
		d.systemSaid(line)
	case "assistant":
		d.assistantSaid(line)
	case "user":
		d.userSaid(line)
	case "rate_limit_event":
		d.resetAt = time.Time{}
		if line.Limit.Status == "rejected" && line.Limit.ResetsAt > 0 {
			d.resetAt = time.Unix(line.Limit.ResetsAt, 0)
		}
	case "result":
		d.finished(line)
	}
	return true
}

// responded reports whether the answer was an error. The others are long, or echoes of our own.
func (d *claudeDriver) responded(line claudeLine) bool {
	if line.Response.Subtype == "error" {
		d.answer(line.Response.RequestID, nil, &rpcError{text: line.Response.Error})
		return true
	}
	d.answer(line.Response.RequestID, line.Response.Response, nil)
	return false
}

func (d *claudeDriver) systemSaid(line claudeLine) {
	switch line.Subtype {
	case "init": // at the start of each turn
		d.running = true
		d.id = cmp.Or(line.Session, d.id)
		d.noteTurn()
	case "api_retry":
		cause := strings.ReplaceAll(line.Error, "_", " ")
		if line.RetryStatus != 0 {
			cause = fmt.Sprintf("%s (HTTP %d)", cause, line.RetryStatus)
		}
		d.modelRefuses(cause, d.resetAt)
	case "background_tasks_changed":
		d.background = nil
		for _, task := range line.Tasks {
			d.background = append(d.background, task.ID)
		}
	}
}

var claudeLimits = []string{"rate_limit", "billing_error", "server_error", "overloaded"}

func (d *claudeDriver) assistantSaid(line claudeLine) {
	if line.Error != "" { // Claude Code writes an error as if the model had said it
		if line.Subagent == "" {
			d.failure = failure{
				limited:   slices.Contains(claudeLimits, line.Error),
				loggedOut: line.Error == "authentication_failed",
			}
		}
		return
	}
	for _, block := range line.Message.Content {
		switch block.Type {
		case "text":
			d.say(block.Text)
		case "tool_use":
			d.startTool(d.toolOf(toolUse{ID: block.ID, Name: block.Name, Input: block.Input}))
		}
	}
}

func (d *claudeDriver) userSaid(line claudeLine) {
	d.moveMessage(line.UUID, placed)
	for _, block := range line.Message.Content {
		if block.Type == "tool_result" {
			d.endTool(block.ResultOf)
			d.countDuringTurn()
		}
	}
}

func (d *claudeDriver) finished(line claudeLine) {
	f := d.failure
	f.text = cmp.Or(line.Result, strings.Join(line.Errors, "; "), line.Subtype)
	f.status = line.Status
	f.resetAt = d.resetAt
	d.failure = failure{}
	wasRunning := d.running
	d.running = false

	switch {
	case line.StartupFailure != "" && d.spec.Resume != "":
		d.fail(fmt.Errorf("%w: %s", ErrNotResumed, brief(f.text)))
		return
	case line.StartupFailure != "":
		d.fail(fmt.Errorf("%s could not start: %s", d.name(), brief(f.text)))
		return
	case !wasRunning: // such as for news of a background command, which needed no request
		return
	}
	d.count(totalsOf(line.Cost, line.Models))
	switch {
	case d.interrupting():
		if d.stopAgreed {
			d.endInterruptedTurn()
		}
	case d.hasTexts(given):
		// Claude Code starts its next turn for the message in its queue.
	case line.IsError:
		d.failTurn(f)
	default:
		d.endTurn(Event{Ending: Finished})
	}
}
