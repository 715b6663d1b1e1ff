package wire

// TeamState says whether a team is at work.
type TeamState string

// The states of a team.
const (
	TeamOpen   TeamState = "open"
	TeamPaused TeamState = "paused"
	TeamClosed TeamState = "closed"
)

// WritePolicy says who may write the blackboard.
type WritePolicy string

// The write policies.
const (
	PolicyOpen     WritePolicy = "open"
	PolicyLeadOnly WritePolicy = "lead_only"
)

// Choices lists the write policies.
func (WritePolicy) Choices() []string { return choices(PolicyOpen, PolicyLeadOnly) }

// Settings are a team's settings. Durations are seconds.
type Settings struct {
	WritePolicy  WritePolicy `json:"write_policy"`
	MaxMembers   int         `json:"max_members"`
	OfflineAfter float64     `json:"offline_after"`
	StallAfter   float64     `json:"stall_after"`
	SteerSources []Source    `json:"steer_sources"`
	BudgetUSD    float64     `json:"budget_usd,omitempty"`
	BudgetTokens int64       `json:"budget_tokens,omitempty"`
	LoopBrake    bool        `json:"loop_brake,omitempty"`
	Review       string      `json:"review"`
	MergeQueue   bool        `json:"merge_queue,omitempty"`
	Agents       []string    `json:"agents,omitempty"`
}

// SettingsChange names the settings to change.
type SettingsChange struct {
	WritePolicy  WritePolicy `json:"write_policy,omitzero" doc:"Who may write the blackboard (default open)."`
	MaxMembers   *int        `json:"max_members,omitzero" doc:"Default 1000."`
	OfflineAfter *float64    `json:"offline_after,omitzero" doc:"Seconds of silence until a member is offline (default 600)."`
	StallAfter   *float64    `json:"stall_after,omitzero" doc:"Seconds with no change and nobody working until a stall (default 30)."`
	SteerSources []Source    `json:"steer_sources,omitzero" doc:"Whose steers end waits; others become followups (default all)."`
	BudgetUSD    *float64    `json:"budget_usd,omitzero" for:"operator" added:"2" doc:"Pause the team at this cost; 0: never."`
	BudgetTokens *int64      `json:"budget_tokens,omitzero" for:"operator" added:"2" doc:"Pause it at this many tokens; 0: never."`
	LoopBrake    *bool       `json:"loop_brake,omitzero" for:"operator" added:"2" doc:"Stop prompting agents that only answer each other."`
	Review       string      `json:"review,omitzero" added:"2" doc:"Who must accept new tasks: none (default), lead, user or a member."`
	MergeQueue   *bool       `json:"merge_queue,omitzero" for:"operator" added:"2" doc:"A runner hands out, checks and merges the tasks. It sets this."`
	Agents       []string    `json:"agents,omitzero" for:"operator" added:"2" doc:"The runner profiles that the lead's briefing offers."`
}

// Team is the part of a result that describes the team itself.
type Team struct {
	Name     string    `json:"team"`
	State    TeamState `json:"state"`
	Paused   bool      `json:"paused"`
	Settings Settings  `json:"settings"`
	// CreatedAt tells it from an earlier team of the same name.
	CreatedAt Time `json:"created_at"`
}

// TeamCreateArgs are the arguments of team_create.
type TeamCreateArgs struct {
	Name      string    `json:"name" required:"true"`
	Members   []Profile `json:"members,omitzero" doc:"The members beside the lead."`
	Prompt    string    `json:"prompt,omitzero" doc:"The team's goal, shown in every briefing."`
	Lead      string    `json:"lead,omitzero" doc:"The lead's name (default lead)."`
	LeadAgent string    `json:"lead_agent,omitzero" added:"2" doc:"The runner profile that starts the lead. Leave out to lead yourself."`
	SettingsChange
}

// TeamCreated is the result of team_create.
type TeamCreated struct {
	Envelope
	Team    string      `json:"team"`
	Members []NewMember `json:"members"` // the lead first
}

// TeamUpdateArgs are the arguments of team_update.
type TeamUpdateArgs struct {
	Prompt string `json:"prompt,omitzero" doc:"The team's goal, shown in every briefing."`
	SettingsChange
	Paused *bool `json:"paused,omitzero" doc:"For the operator only: stop every member, or let them go on."`
	// An empty Prompt means that it was left out, so emptying it takes this.
	ClearPrompt bool `json:"clear_prompt,omitzero" added:"2" doc:"Empty the prompt."`
}

// TeamDeleteArgs are the arguments of team_delete.
type TeamDeleteArgs struct{}

// TeamUpdated is the result of team_update and team_delete.
type TeamUpdated struct {
	Envelope
	Team
}

// TeamListArgs are the arguments of team_list.
type TeamListArgs struct {
	Paging
}

// TeamEntry is a team as a list shows it.
type TeamEntry struct {
	Name  string    `json:"name"` // for a closed team, one that will always find it
	State TeamState `json:"state"`
}

// TeamList is the result of team_list.
type TeamList struct {
	Envelope
	Teams    []TeamEntry `json:"teams"`
	NextPage string      `json:"next_page,omitempty"`
}

// TeamPurgeArgs are the arguments of team_purge.
type TeamPurgeArgs struct {
	Name string `json:"name" required:"true" doc:"The team, as team_list names it."`
}

// TeamPurged is the result of team_purge.
type TeamPurged struct {
	Envelope
	Team string `json:"team"`
}

// Stall says why nobody is working.
type Stall struct {
	Why string `json:"why"`
	// AllDone says that nobody is working because nothing is left to do.
	AllDone bool `json:"all_done,omitempty"`
}

// TeamStatusArgs are the arguments of team_status.
type TeamStatusArgs struct {
	Following
	Member string `json:"member,omitzero" doc:"List only this one, with its whole note."`
	Paging
}

// TeamStatus is the result of team_status.
type TeamStatus struct {
	Envelope
	Team
	Followed
	Members   []Member           `json:"members"`
	NextPage  string             `json:"next_page,omitempty"`
	Tasks     map[TaskStatus]int `json:"tasks"`
	Stall     *Stall             `json:"stall,omitempty"`
	Finished  *Finished          `json:"finished,omitempty"`
	NeedsUser []Message          `json:"needs_user"` // the open questions to the user that the caller may see
	Prompt    string             `json:"prompt"`
	Alerts    []Alert            `json:"alerts,omitzero"` // for the operator, viewers and the lead
	Usage     Usage              `json:"usage"`
}
