package runner

import (
	"encoding/json"
	"os"
)

// savedConversation is what a later process needs to go on with a member's conversation. It is kept
// beside the log, since the program keeps the conversation itself on this machine.
type savedConversation struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	Dir   string `json:"dir"`
}

func (m *member) conversationFile() string {
	return memberFile(m.config.LogDir, m.owner.client.Team, m.name, ".session")
}

// earlierConversation returns the id of the one to resume, or "".
func (r *run) earlierConversation() string {
	if r.unresumable {
		return ""
	}
	content, err := os.ReadFile(r.conversationFile())
	if err != nil {
		return ""
	}
	var saved savedConversation
	err = json.Unmarshal(content, &saved)
	if err != nil || saved.Agent != r.current().Agent || saved.Dir != r.dir {
		return ""
	}
	return saved.ID
}

func (r *run) saveConversation(id string) {
	content, _ := json.Marshal(savedConversation{ID: id, Agent: r.current().Agent, Dir: r.dir})
	err := os.WriteFile(r.conversationFile(), content, 0o600)
	if err != nil {
		r.log.Warn("its conversation cannot be resumed", "error", err)
	}
}

func (m *member) forgetConversation() {
	_ = os.Remove(m.conversationFile()) // mostly there is none
}
