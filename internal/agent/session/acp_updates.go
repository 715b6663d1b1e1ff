package session

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
)

func (d *acpDriver) notified(method string, params json.RawMessage) {
	switch method {
	case acp.ClientMethodSessionUpdate:
		var n acp.SessionNotification
		if json.Unmarshal(params, &n) == nil {
			d.updated(n.Update)
		}
	case pluginReport:
		d.pluginReported(params)
	}
}

func (d *acpDriver) updated(update acp.SessionUpdate) {
	if update.UsageUpdate != nil {
		d.countUpdate(update.UsageUpdate)
		return
	}
	if d.turn == nil { // such as the history of a conversation that is being loaded
		return
	}
	switch {
	case update.AgentMessageChunk != nil:
		d.noteAnswer()
		d.countChunk(update.AgentMessageChunk.Meta)
		if d.saying.Len() <= maxEventText {
			d.saying.WriteString(textOf(update.AgentMessageChunk.Content))
		}
	case update.AgentThoughtChunk != nil:
		d.thought(textOf(update.AgentThoughtChunk.Content))
	case update.ToolCall != nil:
		d.toolChanged(asUpdate(update.ToolCall))
	case update.ToolCallUpdate != nil:
		u := update.ToolCallUpdate
		d.toolChanged(acp.ToolCallUpdate{
			ToolCallId: u.ToolCallId, Meta: u.Meta, Name: u.Name, Title: u.Title, Kind: u.Kind, Status: u.Status,
			RawInput: u.RawInput, Locations: u.Locations, Content: u.Content,
		})
	}
}

func textOf(block acp.ContentBlock) string {
	if block.Text == nil {
		return ""
	}
	return block.Text.Text
}

func (d *acpDriver) finishSaying() {
	d.say(d.saying.String())
	d.saying.Reset()
}

func (d *acpDriver) thought(text string) {
	if retry := geminiRetry().FindStringSubmatch(text); retry != nil {
		d.modelRefuses(retry[1], time.Time{})
		return
	}
	d.noteAnswer()
}

// acpCall is what the updates have said so far about one use of a tool.
type acpCall struct {
	id     acp.ToolCallId
	name   string // if the program gives one
	title  string
	kind   acp.ToolKind
	status acp.ToolCallStatus
	input  json.RawMessage
	files  []string
}

func asUpdate(call *acp.SessionUpdateToolCall) acp.ToolCallUpdate {
	return acp.ToolCallUpdate{
		ToolCallId: call.ToolCallId,
		Meta:       acp.PatchSet(call.Meta),
		Name:       acp.PatchFromPtr(call.Name),
		Title:      acp.PatchSet(call.Title),
		Kind:       acp.PatchSet(call.Kind),
		Status:     acp.PatchSet(call.Status),
		RawInput:   acp.PatchSet(call.RawInput),
		Locations:  acp.PatchSet(call.Locations),
		Content:    acp.PatchSet(call.Content),
	}
}

func valueOf[T any](field acp.Patch[T]) T {
	value, _ := field.Value()
	return value
}

func (d *acpDriver) toolChanged(update acp.ToolCallUpdate) {
	call := d.updateCall(update)
	if call.status == acp.ToolCallStatusPending && d.habits.announcesBareTools {
		return
	}
	tool := d.toolOfCall(call)
	d.startTool(tool)
	if call.status == acp.ToolCallStatusCompleted || call.status == acp.ToolCallStatusFailed {
		d.endTool(tool.ID)
		d.prompt.noteStep(tool)
		delete(d.calls, call.id)
	}
}

// updateCall adds an update to what is known. A call that is new is part of the model's answer.
func (d *acpDriver) updateCall(update acp.ToolCallUpdate) *acpCall {
	call := d.calls[update.ToolCallId]
	if call == nil {
		d.noteAnswer()
		d.finishSaying()
		call = &acpCall{id: update.ToolCallId, name: d.nameOf(update)}
		if len(d.calls) < maxTools {
			d.calls[call.id] = call
		}
	}
	call.title = cmp.Or(valueOf(update.Title), call.title)
	call.kind = cmp.Or(valueOf(update.Kind), call.kind)
	call.status = cmp.Or(valueOf(update.Status), call.status)
	if input := valueOf(update.RawInput); detail(input) != "" {
		call.input = input
	}

	var files []string
	for _, location := range valueOf(update.Locations) {
		files = append(files, location.Path)
	}
	for _, content := range valueOf(update.Content) {
		if content.Diff != nil {
			files = append(files, content.Diff.Path)
		}
	}
	if len(files) > 0 {
		call.files = files
	}
	return call
}

// nameOf finds a tool's name in its first update. Few programs use the protocol's field for it.
func (d *acpDriver) nameOf(update acp.ToolCallUpdate) string {
	name := valueOf(update.Name)
	if name == "" && d.habits.toolName != nil {
		name = d.habits.toolName(update)
	}
	title := valueOf(update.Title)
	kind := cmp.Or(valueOf(update.Kind), acp.ToolKindOther)
	// The title of a command is the model's own text, so it says nothing about which tool runs.
	if name == "" && kind == acp.ToolKindOther && d.isOwnTool(title) {
		name, _, _ = strings.Cut(title, " ")
	}
	return name
}

var editKinds = []acp.ToolKind{acp.ToolKindEdit, acp.ToolKindDelete, acp.ToolKindMove}

func (d *acpDriver) toolOfCall(call *acpCall) Tool {
	tool := Tool{ID: string(call.id), Name: cmp.Or(call.name, string(call.kind), "tool"), Own: d.isOwnTool(call.name)}
	switch {
	case call.kind == acp.ToolKindExecute:
		var input struct{ Command string }
		_ = json.Unmarshal(call.input, &input) // without one, the title is the command
		tool.Command = cmp.Or(input.Command, call.title)
	case slices.Contains(editKinds, call.kind) && len(call.files) > 0:
		tool.Paths = d.absolute("", call.files...)
	case call.name == "":
		// A kind alone, such as "other", is too wide a name for a lasting permission.
		tool.Name = cmp.Or(call.title, tool.Name)
		tool.Detail = detail(call.input)
	default:
		tool.Detail = cmp.Or(detail(call.input), call.title)
	}
	return tool
}
