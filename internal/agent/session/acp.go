package session

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
)

// acpDriver speaks the Agent Client Protocol. A turn is one session/prompt request.
type acpDriver struct {
	*conversation
	habits  acpHabits
	servers []acp.McpServer

	prompt   acpPrompt       // the one that is running
	answered bool            // the model has answered at least once in this process
	saying   strings.Builder // the message that is coming in chunks
	calls    map[acp.ToolCallId]*acpCall
	meter    acpMeter
}

func newACPDriver(c *conversation) *acpDriver {
	return &acpDriver{conversation: c, habits: habitsOf[c.spec.Program], calls: map[acp.ToolCallId]*acpCall{}}
}

func (d *acpDriver) prepare(l *Launch) error {
	server := acp.McpServerStdio{Name: serverName, Command: d.spec.Teamboard, Args: []string{"mcp"}}
	for _, name := range teamVariables(l.Env) {
		server.Env = append(server.Env, acp.EnvVariable{Name: name, Value: variable(l.Env, name)})
	}
	d.servers = []acp.McpServer{{Stdio: &server}}
	if d.habits.prepare == nil {
		return nil
	}
	return d.habits.prepare(d, l)
}

func (d *acpDriver) open(ctx context.Context) error {
	hello := acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber,
		ClientInfo:      &acp.Implementation{Name: serverName, Version: "1"},
	}
	var agent acp.InitializeResponse
	if err := d.call(ctx, d.requestRPC, acp.AgentMethodInitialize, hello, &agent); err != nil {
		return err
	}
	if agent.ProtocolVersion != acp.ProtocolVersionNumber {
		return fmt.Errorf("%s speaks version %d of the Agent Client Protocol, and teamboard version %d: update the older one",
			d.name(), agent.ProtocolVersion, acp.ProtocolVersionNumber)
	}

	opened, err := d.openSession(ctx, agent)
	if err != nil {
		return err
	}
	d.mu.Lock()
	d.id = string(opened.SessionId)
	d.mu.Unlock()

	mode := d.habits.askingMode
	if mode == "" || opened.Modes == nil || opened.Modes.CurrentModeId == mode {
		return nil
	}
	change := acp.SetSessionModeRequest{SessionId: opened.SessionId, ModeId: mode}
	return d.call(ctx, d.requestRPC, acp.AgentMethodSessionSetMode, change, nil)
}

func (d *acpDriver) openSession(ctx context.Context, agent acp.InitializeResponse) (acp.NewSessionResponse, error) {
	if d.spec.Resume == "" {
		var created acp.NewSessionResponse
		request := acp.NewSessionRequest{Cwd: d.spec.Dir, McpServers: d.servers}
		err := d.call(ctx, d.requestRPC, acp.AgentMethodSessionNew, request, &created)
		return created, err
	}
	if !agent.AgentCapabilities.LoadSession {
		return acp.NewSessionResponse{}, ErrNotResumed
	}
	var loaded acp.LoadSessionResponse
	request := acp.LoadSessionRequest{SessionId: acp.SessionId(d.spec.Resume), Cwd: d.spec.Dir, McpServers: d.servers}
	err := d.call(ctx, d.requestRPC, acp.AgentMethodSessionLoad, request, &loaded)
	return acp.NewSessionResponse{SessionId: request.SessionId, Modes: loaded.Modes}, notResumed(err)
}

// endCommands has nothing to do: an ACP program ends its command before it answers a cancelled prompt.
func (d *acpDriver) endCommands(context.Context) error { return nil }

func (d *acpDriver) receive(line []byte) bool {
	d.receiveRPC(line, d)
	return true
}

func (d *acpDriver) startTurn() {
	m := d.takeTexts()
	d.moveMessage(m.key, placed)
	d.prompt = acpPrompt{body: m.body, began: time.Now()}
	prompt := acp.PromptRequest{SessionId: acp.SessionId(d.id), Prompt: []acp.ContentBlock{acp.TextBlock(m.body)}}
	d.requestRPC(acp.AgentMethodSessionPrompt, prompt, d.promptAnswered)
}

func (d *acpDriver) addsToTurn() bool { return d.habits.fetchesTexts }

// addToTurn leaves the texts waiting until the program comes for them.
func (d *acpDriver) addToTurn() {}

func (d *acpDriver) promptAnswered(result json.RawMessage, err error) {
	var answer acp.PromptResponse
	_ = json.Unmarshal(result, &answer) // the turn is over, whatever the answer holds
	d.finishSaying()
	d.countTurn(answer.Usage)
	d.withdrawQuestions()
	clear(d.calls)

	cancelled := answer.StopReason == acp.StopReasonCancelled
	if err != nil && !d.habits.keepsFailedPrompt {
		d.moveTexts(placed, waiting)
	}
	if cancelled {
		d.recoverCancelled()
	}
	switch {
	case d.prompt.restarting:
		d.endTurn(Event{Ending: Finished})
	case err != nil:
		d.failTurn(failureOf(err))
	case cancelled:
		d.endTurn(Event{Ending: Interrupted})
	case d.prompt.heard && d.hasTexts(placed) && !d.interrupting():
		// After a refused tool, qwen-code fetches the waiting texts and then stops with no request.
		d.keep(Text{Body: "Go on."})
		d.startTurn()
	default:
		if answer.StopReason != acp.StopReasonEndTurn {
			d.emit(Event{Kind: Failed, Text: "the turn ended early: " + string(answer.StopReason)})
		}
		d.endTurn(Event{Ending: Finished})
	}
}

func (d *acpDriver) requested(id json.RawMessage, method string, params json.RawMessage) bool {
	switch {
	case method == acp.ClientMethodSessionRequestPermission:
		var request acp.RequestPermissionRequest
		if json.Unmarshal(params, &request) != nil {
			return false
		}
		d.askPermission(id, request)
	case method == qwenFetch && d.habits.fetchesTexts:
		d.handOverTexts(id)
	default:
		return false
	}
	return true
}

func (d *acpDriver) askPermission(id json.RawMessage, request acp.RequestPermissionRequest) {
	call := d.updateCall(request.ToolCall)
	tool := d.toolOfCall(call)
	d.startTool(tool)
	if d.interrupting() {
		d.cancel()
	}
	d.ask(string(id), tool, d.permitUnlessPlainEdit, func(v verdict) {
		outcome := acp.NewRequestPermissionOutcomeCancelled()
		// Never "always": the program would stop asking, and so get past the gate.
		wanted := acp.PermissionOptionKindAllowOnce
		if v.refusal != "" {
			wanted = acp.PermissionOptionKindRejectOnce
		}
		chosen := slices.IndexFunc(request.Options, func(o acp.PermissionOption) bool { return o.Kind == wanted })
		if chosen >= 0 && !v.withdrawn {
			outcome = acp.NewRequestPermissionOutcomeSelected(request.Options[chosen].OptionId)
		}
		if v.refusal != "" && !v.withdrawn {
			d.explainRefusal(tool, v.refusal)
		}
		d.replyRPC(id, acp.RequestPermissionResponse{Outcome: outcome})
	})
}

// explainRefusal makes the reason the next prompt. A program that would go on without it is stopped first.
func (d *acpDriver) explainRefusal(tool Tool, refusal string) {
	d.tellRefusal(tool, refusal)
	if d.habits.goesOnAfterRefusal && d.turn != nil {
		d.prompt.restarting = true
		d.cancel()
	}
}
