package client

import (
	"context"
	"time"
)

// Message is a followup, a question, a steer or a notice from the server.
type Message struct {
	ID          string    `json:"id"`
	From        string    `json:"from"`
	To          string    `json:"to,omitempty"`
	Source      string    `json:"source"` // user, lead, agent-message, subagent-settled or system
	Mode        string    `json:"mode"`   // followup, question or steer
	Body        string    `json:"body"`
	SentAt      time.Time `json:"sent_at"`
	Hold        bool      `json:"hold,omitempty"`
	ReplyTo     string    `json:"reply_to,omitempty"`
	MessageType string    `json:"message_type,omitempty"`
	State       string    `json:"state,omitempty"`        // from read_messages and message_get
	ForwardedBy string    `json:"forwarded_by,omitempty"` // who has passed on From's words
	Text        string    `json:"text,omitempty"`         // from Peek: labelled and quoted, ready for a prompt
}

// PeekRequest says what [Client.Peek] looks for.
type PeekRequest struct {
	Sources []string      `json:"sources,omitempty"` // default: all
	Modes   []string      `json:"modes,omitempty"`   // default: steer
	Skip    []string      `json:"skip,omitempty"`    // ids of messages to leave out
	Watch   bool          `json:"watch,omitempty"`   // park until there is such a message
	Timeout time.Duration `json:"-"`                 // of the watch; zero means the server's default
	Running bool          `json:"running,omitempty"` // a tool is in progress, so the member is working
	Queued  bool          `json:"queued,omitempty"`  // the member waits for a free slot of its runner
	Paths   []string      `json:"paths,omitempty"`   // report others' reservations of these
	Braked  *bool         `json:"braked,omitempty"`  // also end the watch, as a condition, once Braked is not this
}

// PeekResult is what is waiting for a member.
type PeekResult struct {
	Team     string        `json:"team"`
	Member   string        `json:"member"`
	Role     string        `json:"role"`
	Status   string        `json:"status"`
	Paused   bool          `json:"paused"`
	Braked   bool          `json:"braked"`   // agents talk in a loop: prompt nobody for another agent's message
	Reason   string        `json:"reason"`   // why a watch ended: steer, condition, timeout, closed or shutdown
	Messages []Message     `json:"messages"` // undelivered, most urgent first
	Holds    []Message     `json:"holds"`    // unconsumed, delivered or not
	Reserved []Reservation `json:"reserved"`
	Tasks    []TaskRef     `json:"tasks"` // the member's tasks in progress
}

// Reservation is a member's exclusive use of a file or folder.
type Reservation struct {
	Path      string    `json:"path"`
	Holder    string    `json:"holder"`
	Note      string    `json:"note"`
	ExpiresAt time.Time `json:"expires_at"`
	Task      string    `json:"task"` // if it lasts until that task ends
}

// TaskRef names a task.
type TaskRef struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
}

// Peek looks at a member's messages without delivering them, and is a sign of
// life. Call [Client.Delivered] once the agent has been shown one.
func (c *Client) Peek(ctx context.Context, req PeekRequest) (*PeekResult, error) {
	args := struct {
		PeekRequest
		Seconds float64 `json:"timeout,omitempty"`
	}{req, req.Timeout.Seconds()}
	var result PeekResult
	if err := c.post(ctx, "/v1/agent/peek", args, &result); err != nil {
		return nil, err
	}
	return &result, nil
}

// Delivered records that the agent has been shown these messages.
func (c *Client) Delivered(ctx context.Context, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	return c.post(ctx, "/v1/agent/delivered", fields{"ids": ids}, nil)
}
