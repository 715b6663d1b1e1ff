package wire

// The routes under /v1/agent serve the programs around an agent: hooks, run, proxy and the runner.

// PeekArgs are the arguments of /v1/agent/peek.
type PeekArgs struct {
	Sources []Source    `json:"sources,omitzero" doc:"Default all."`
	Modes   []Mode      `json:"modes,omitzero" enum:"steer,question,followup" doc:"Default steer."`
	Skip    []MessageID `json:"skip,omitzero" doc:"Messages to leave out."`
	Running bool        `json:"running,omitzero" doc:"A tool is in progress, so the member counts as working."`
	Queued  bool        `json:"queued,omitzero" doc:"The member waits for a free slot of its runner, and will then go on."`
	Paths   []string    `json:"paths,omitzero" doc:"Paths to check against others' reservations."`
	Braked  *bool       `json:"braked,omitzero" doc:"Also end the watch once braked is not this."`
	Waiting
}

// PromptedMessage is a message with its text for a prompt: labelled with its sender, and quoted.
type PromptedMessage struct {
	Message
	Text string `json:"text"`
}

// TaskRef names a task.
type TaskRef struct {
	ID      TaskID `json:"id"`
	Subject string `json:"subject"`
}

// Peeked is the result of /v1/agent/peek.
type Peeked struct {
	Envelope
	Team     string            `json:"team"`
	Member   string            `json:"member"`
	Role     Role              `json:"role"`
	Status   MemberStatus      `json:"status"`
	Paused   bool              `json:"paused"`
	Braked   bool              `json:"braked"`   // a loop alert stands, and the team has loop_brake
	Messages []PromptedMessage `json:"messages"` // undelivered, the most urgent first
	Holds    []PromptedMessage `json:"holds"`    // unconsumed, delivered or not
	Reserved []Reservation     `json:"reserved"`
	Tasks    []TaskRef         `json:"tasks"` // the member's tasks in progress
}

// DeliveredArgs are the arguments of /v1/agent/delivered.
type DeliveredArgs struct {
	IDs []MessageID `json:"ids" required:"true"`
}

// LeaseArgs are the arguments of /v1/agent/lease.
type LeaseArgs struct {
	Member string  `json:"member" required:"true"`
	Holder string  `json:"holder" required:"true" doc:"The runner's own random id."`
	TTL    float64 `json:"ttl,omitzero" doc:"Seconds, at most 3600; 0 frees the lease."`
}
