package session

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/teamboard/teamboard/internal/agent/repopath"
	"github.com/teamboard/teamboard/internal/terminal"
)

// codexApproval has the fields that we use, of all requests for an approval.
type codexApproval struct {
	ItemID      string          `json:"itemId"`
	Command     string          `json:"command"`
	Dir         string          `json:"cwd"`
	Actions     []codexAction   `json:"commandActions"`
	Network     json.RawMessage `json:"networkApprovalContext"`
	Permissions json.RawMessage `json:"permissions"`
	Server      string          `json:"serverName"`
	Message     string          `json:"message"`
	Meta        struct {
		Kind string `json:"codex_approval_kind"`
	} `json:"_meta"`
}

func (d *codexDriver) requested(id json.RawMessage, method string, params json.RawMessage) bool {
	var request codexApproval
	_ = json.Unmarshal(params, &request) // a field of another type stays empty
	tool := Tool{ID: request.ItemID}
	granted := object{"decision": "accept"}
	denied := object{"decision": "decline"}
	switch method {
	case "item/commandExecution/requestApproval":
		tool.Name = "shell"
		tool.Command = plainCommand(request.Command, request.Actions)
		if request.Dir != "" && !repopath.Same(request.Dir, d.spec.Dir) { // the folder is part of what is granted
			tool.Command = "cd " + terminal.SingleQuoted(request.Dir) + " && " + tool.Command
		}
		tool.Detail = cmp.Or(detail(request.Network), "It may run outside Codex's sandbox.")
	case "item/fileChange/requestApproval":
		tool.Name = "apply_patch"
		tool.Paths = d.tools[request.ItemID].Paths
	case "item/permissions/requestApproval":
		tool.Name = "request_permissions"
		tool.Detail = detail(request.Permissions)
		granted = object{"permissions": request.Permissions, "scope": "turn"}
		denied = object{"permissions": object{}}
	case "mcpServer/elicitation/request":
		granted = object{"action": "accept", "content": object{}}
		denied = object{"action": "decline"}
		if request.Meta.Kind != "mcp_tool_call" { // a form, which nobody is here to fill in
			d.replyRPC(id, denied)
			return true
		}
		tool = d.runningToolOf(request.Server, request.Message)
	default:
		return false
	}
	d.ask(string(id), tool, d.permit, func(v verdict) {
		if v.refusal == "" {
			d.replyRPC(id, granted)
			return
		}
		if !v.withdrawn {
			d.tellRefusal(tool, v.refusal)
			d.addToTurn()
		}
		d.replyRPC(id, denied)
	})
	return true
}

// runningToolOf finds the MCP tool that Codex asks about. Its request names the tool only within a sentence.
func (d *codexDriver) runningToolOf(server, question string) Tool {
	for _, tool := range d.tools {
		name, found := strings.CutPrefix(tool.Name, "mcp__"+server+"__")
		if found && strings.Contains(question, `"`+name+`"`) {
			return tool
		}
	}
	return Tool{Name: brief(question)}
}
