package session

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// codexNews has the fields that we use, of all notifications.
type codexNews struct {
	Thread string    `json:"threadId"`
	Item   codexItem `json:"item"`
	Turn   struct {
		ID     string     `json:"id"`
		Status string     `json:"status"`
		Error  codexError `json:"error"`
	} `json:"turn"`
	Error     codexError      `json:"error"`
	WillRetry bool            `json:"willRetry"`
	RequestID json.RawMessage `json:"requestId"`
	Usage     struct {
		Total codexTokens `json:"total"`
		Last  codexTokens `json:"last"`
	} `json:"tokenUsage"`
	Limits struct {
		Primary   codexWindow `json:"primary"`
		Secondary codexWindow `json:"secondary"`
	} `json:"rateLimits"`
}

// codexItem is one thing in a turn: a message, a command, an edit or another tool.
type codexItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	ClientID  string          `json:"clientId"`
	Text      string          `json:"text"`
	Command   string          `json:"command"`
	Actions   []codexAction   `json:"commandActions"`
	Server    string          `json:"server"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Query     string          `json:"query"`
	Changes   []struct {
		Path string `json:"path"`
		Kind struct {
			MovePath string `json:"move_path"`
		} `json:"kind"`
	} `json:"changes"`
}

type codexAction struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

type codexTokens struct {
	Input  int64 `json:"inputTokens"`
	Output int64 `json:"outputTokens"`
}

type codexWindow struct {
	UsedPercent float64 `json:"usedPercent"`
	ResetsAt    int64   `json:"resetsAt"`
}

type codexError struct {
	Message string          `json:"message"`
	Details string          `json:"additionalDetails"`
	Info    json.RawMessage `json:"codexErrorInfo"` // a name, or an object with a status under a name
}

func (d *codexDriver) notified(method string, params json.RawMessage) {
	var news codexNews
	_ = json.Unmarshal(params, &news) // a field of another type stays empty
	own := news.Thread == d.id
	switch method {
	case "turn/started":
		d.turnStarted(news)
	case "turn/completed":
		delete(d.turns, news.Thread)
		if own {
			d.turnCompleted(news)
		}
	case "item/started":
		d.itemStarted(news.Item, own)
	case "item/completed":
		if news.Item.Type == "agentMessage" {
			d.say(news.Item.Text)
		}
		d.endTool(news.Item.ID)
	case "error":
		if own && news.WillRetry {
			d.modelRefuses(cmp.Or(news.Error.Details, news.Error.Message), d.resetAt)
		}
	case "thread/tokenUsage/updated":
		d.count(news)
	case "account/rateLimits/updated":
		d.resetAt = latestReset(news.Limits.Primary, news.Limits.Secondary)
	case "serverRequest/resolved":
		d.withdrawQuestion(string(news.RequestID))
	}
}

func (d *codexDriver) turnStarted(news codexNews) {
	d.turns[news.Thread] = news.Turn.ID
	if !slices.Contains(d.threads, news.Thread) {
		d.threads = append(d.threads, news.Thread)
	}
	switch {
	case d.interrupting():
		d.interrupt()
	case news.Thread == d.id:
		d.noteTurn()
		d.addToTurn()
	}
}

func (d *codexDriver) turnCompleted(news codexNews) {
	switch news.Turn.Status {
	case "interrupted":
		d.endTurn(Event{Ending: Interrupted})
	case "failed":
		f := news.Turn.Error.failure()
		f.resetAt = d.resetAt
		d.failTurn(f)
	default:
		d.endTurn(Event{Ending: Finished})
	}
}

func (d *codexDriver) itemStarted(item codexItem, own bool) {
	tool := Tool{ID: item.ID}
	switch item.Type {
	case "userMessage":
		d.moveMessage(item.ClientID, placed)
		if item.ClientID == d.opening && d.interrupting() {
			d.interrupt()
		}
		return
	case "agentMessage", "reasoning", "plan":
	case "commandExecution":
		tool.Name = "shell"
		tool.Command = plainCommand(item.Command, item.Actions)
	case "fileChange":
		var files []string
		for _, change := range item.Changes {
			files = append(files, change.Path, change.Kind.MovePath)
		}
		tool.Name = "apply_patch"
		tool.Paths = d.absolute("", files...)
	case "mcpToolCall":
		tool.Name = "mcp__" + item.Server + "__" + item.Tool
		tool.Own = item.Server == serverName
		tool.Detail = detail(item.Arguments)
	case "webSearch", "imageView", "collabAgentToolCall", "dynamicToolCall", "sleep":
		tool.Name = cmp.Or(item.Tool, item.Type)
		tool.Detail = item.Query
	default:
		return
	}
	if own {
		d.modelAnswers()
	}
	if tool.Name != "" {
		d.startTool(tool)
	}
}

// plainCommand takes off the `bash -lc '…'` that Codex puts around a command. An action of unknown type
// holds the whole script. Other actions are Codex's summary, which may leave parts out.
func plainCommand(command string, actions []codexAction) string {
	if len(actions) != 1 || actions[0].Type != "unknown" {
		return command
	}
	script := actions[0].Command
	for _, flag := range []string{" -lc ", " -c "} {
		shell, quoted, _ := strings.Cut(command, flag)
		isShell := slices.Contains(systemShells, shell)
		if isShell && (quoted == script || quoted == "'"+script+"'" || quoted == `"`+script+`"`) {
			return script
		}
	}
	return command
}

// systemShells are those that a permission need not name. The model can choose any program as its shell.
var systemShells = []string{"/bin/bash", "/usr/bin/bash", "/bin/zsh", "/usr/bin/zsh", "/bin/sh", "/usr/bin/sh"}

// count adds what is new in a thread's totals.
func (d *codexDriver) count(news codexNews) {
	total := news.Usage.Total
	d.checkFigures(total.Input, total.Output, 0)
	before, known := d.counted[news.Thread]
	d.counted[news.Thread] = total
	if d.turns[news.Thread] == "" && !known { // what a resumed thread has used in earlier processes
		return
	}
	added := codexTokens{Input: total.Input - before.Input, Output: total.Output - before.Output}
	if !known {
		added = news.Usage.Last
	}
	d.spend(added.Input, added.Output, 0)
	// A tool that the gate has refused leaves no item, so this may be the only sign of an answer.
	if news.Thread == d.id && added.Output > 0 {
		d.modelAnswers()
	}
}

func latestReset(windows ...codexWindow) time.Time {
	var latest time.Time
	for _, window := range windows {
		reset := time.Unix(window.ResetsAt, 0)
		if window.UsedPercent >= 100 && window.ResetsAt > 0 && reset.After(latest) {
			latest = reset
		}
	}
	return latest
}

var codexLimits = []string{
	"usageLimitExceeded", "rateLimitExceeded", "serverOverloaded", "internalServerError", "flexUnavailable",
	"apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded",
	"policyCapacityUnavailable",
}

func (e codexError) failure() failure {
	f := failure{text: e.Message}
	var name string
	if json.Unmarshal(e.Info, &name) == nil {
		f.limited = slices.Contains(codexLimits, name)
		f.loggedOut = name == "unauthorized"
	}
	var requests map[string]struct {
		Status int `json:"httpStatusCode"`
	}
	if json.Unmarshal(e.Info, &requests) == nil {
		for _, request := range requests {
			f.status = request.Status
			f.limited = request.Status == 0 // the model could not be reached
		}
	}
	return f
}
