package wire

// Names with a meaning of their own.
const (
	NameUser     = "user"
	NameLead     = "lead"
	NameSystem   = "system"
	NameNobody   = "nobody"
	NameEveryone = "*"
)

// Role is what someone is in a team.
type Role string

// The roles. No list of members shows the user.
const (
	RoleLead   Role = "lead"
	RoleMember Role = "member"
	RoleUser   Role = "user"
)

// MemberStatus is how a member is doing.
type MemberStatus string

// The statuses of a member.
const (
	MemberStarting MemberStatus = "starting"
	MemberIdle     MemberStatus = "idle"
	MemberBusy     MemberStatus = "busy"
	MemberBlocked  MemberStatus = "blocked"
	MemberDone     MemberStatus = "done"
	MemberFailed   MemberStatus = "failed"
	MemberRemoved  MemberStatus = "removed"
)

// Presence is what the server sees of a member.
type Presence string

// The presences.
const (
	PresenceActive  Presence = "active"
	PresenceWaiting Presence = "waiting"
	PresenceOffline Presence = "offline"
)

// Lifecycle says whether a member stays once it is done.
type Lifecycle string

// The lifecycles.
const (
	Persistent Lifecycle = "persistent"
	Ephemeral  Lifecycle = "ephemeral"
)

// Choices lists the lifecycles.
func (Lifecycle) Choices() []string { return choices(Persistent, Ephemeral) }

// Profile describes a new member.
type Profile struct {
	Name         string    `json:"name" required:"true"`
	Agent        string    `json:"agent,omitzero" doc:"The runner profile that starts it, such as codex."`
	Instructions string    `json:"instructions,omitzero" doc:"Its standing orders, shown in its briefing."`
	Skills       []string  `json:"skills,omitzero"`
	Lifecycle    Lifecycle `json:"lifecycle,omitzero" doc:"An ephemeral member is removed once done."`
}

// Member is a member as a list shows it.
type Member struct {
	Name         string       `json:"name"`
	Role         Role         `json:"role"`
	Status       MemberStatus `json:"status"`
	Note         string       `json:"note"`
	Presence     Presence     `json:"presence"`
	WaitingFor   string       `json:"waiting_for,omitempty"`
	WaitingSince Time         `json:"waiting_since,omitempty"`
	LastSeen     Time         `json:"last_seen,omitempty"`
	Task         TaskID       `json:"task,omitempty"` // its oldest in progress
	Unread       int          `json:"unread"`         // undelivered messages of any mode
	Agent        string       `json:"agent,omitempty"`
	Lifecycle    Lifecycle    `json:"lifecycle"`
	Usage        *Usage       `json:"usage,omitempty"` // in team_status
	// Listening says whether a message would reach a member in a terminal by itself. It is nil for one with no hook.
	Listening    *bool  `json:"listening,omitempty"`
	NotListening string `json:"not_listening,omitempty"` // why, and what to do
}

// NewMember is a member that has just been added, with its token.
type NewMember struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	Credential
}

// TeamAddMemberArgs are the arguments of team_add_member.
type TeamAddMemberArgs struct {
	Profile
	Prompt string    `json:"prompt,omitzero" doc:"Its first message."`
	Notify string    `json:"notify,omitzero" doc:"Text for a followup to the others."`
	More   []Profile `json:"more,omitzero" added:"2" doc:"Further members. They get the prompt too."`
}

// MemberAdded is the result of team_add_member.
type MemberAdded struct {
	Envelope
	NewMember
	More []NewMember `json:"more,omitempty"`
}

// ShutdownRequestArgs are the arguments of shutdown_request.
type ShutdownRequestArgs struct {
	MemberName string `json:"member_name" required:"true"`
}

// SetStatusArgs are the arguments of set_status.
type SetStatusArgs struct {
	Status MemberStatus `json:"status,omitzero" enum:"idle,busy,blocked,done,failed"`
	Note   string       `json:"note,omitzero" doc:"What you are doing or need, or your result."`
}

// StatusSet is the result of set_status and shutdown_request.
type StatusSet struct {
	Envelope
	Member string       `json:"member"`
	Status MemberStatus `json:"status"`
	Note   string       `json:"note"`
}

// BriefingArgs are the arguments of briefing.
type BriefingArgs struct {
	Page   string `json:"page,omitzero"`
	NoMail bool   `json:"no_mail,omitzero" for:"operator" doc:"Leave out the new messages. For a runner, which gives them itself."`
}

// Briefing is the result of briefing.
type Briefing struct {
	Envelope
	Team         string        `json:"team"`
	State        TeamState     `json:"state"`
	Member       string        `json:"member"`
	Role         Role          `json:"role"`
	Status       MemberStatus  `json:"status"`
	Instructions string        `json:"instructions"`
	Skills       []string      `json:"skills"`
	Prompt       string        `json:"prompt"`
	Stall        *Stall        `json:"stall,omitempty"`
	PastSteers   []Message     `json:"past_steers"`
	Messages     []Message     `json:"messages"`
	Tasks        []Task        `json:"tasks"`
	Paths        []Reservation `json:"paths"`
	Members      []Member      `json:"members"`
	Keys         []KeySummary  `json:"keys"`
	HowToWork    string        `json:"how_to_work"`
	// These three are for a member that a runner starts, which may have lost its memory since it was given them.
	FirstPrompt     *Message  `json:"first_prompt,omitempty"`
	EarlierMessages []Message `json:"earlier_messages,omitempty"` // newest first
	LostTasks       []Task    `json:"lost_tasks,omitempty"`       // freed when it settled, and still unowned
	// Cut names the lists above that have more than is shown.
	Cut []string `json:"cut,omitempty"`
}
