package wire

// TypePermission is the type of a question that asks the user whether an agent may use a tool.
// Only /v1/agent/permission makes one.
const TypePermission = "permission"

// The options of such a question. Any other answer denies.
const (
	OptionAllow  = "allow"
	OptionAlways = "always" // for that command or tool, in that team
	OptionDeny   = "deny"
)

// Decision is what has come of asking for a permission.
type Decision string

// The decisions.
const (
	PermissionPending Decision = "pending"
	PermissionAllowed Decision = "allowed"
	PermissionDenied  Decision = "denied"
)

// PermissionArgs are the arguments of /v1/agent/permission.
type PermissionArgs struct {
	Tool    string `json:"tool" required:"true" doc:"The program's name for the tool."`
	Command string `json:"command,omitzero" doc:"The shell command, if it runs one. always then covers only that command."`
	Detail  string `json:"detail,omitzero" doc:"What else the tool is given, such as a path."`
}

// PermissionAnswerArgs are the arguments of /v1/agent/permission_answer.
type PermissionAnswerArgs struct {
	ID MessageID `json:"id" required:"true"`
	Waiting
}

// PermissionWithdrawArgs are the arguments of /v1/agent/permission_withdraw.
type PermissionWithdrawArgs struct {
	ID MessageID `json:"id,omitzero" doc:"Default: all of the member's that are open."`
}

// Permission is the result of /v1/agent/permission and /v1/agent/permission_answer.
type Permission struct {
	Envelope
	ID       MessageID `json:"id,omitempty"` // the question; none if an earlier always covers the tool
	Decision Decision  `json:"decision"`
	// Reply is the user's own words, if the answer was none of the options.
	Reply   string    `json:"reply,omitempty"`
	ReplyID MessageID `json:"reply_id,omitempty"`
}
