package safewait

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Mode says how urgent a message is.
type Mode string

// The modes of a message.
const (
	ModeSteer    Mode = "steer"    // ends a wait and interrupts a tool
	ModeQuestion Mode = "question" // ends a wait, never a tool
	ModeFollowup Mode = "followup" // ends neither
)

// The kinds of sender. The last two send notices, which give way to a
// condition that is met at the same moment.
const (
	SourceUser    = "user"
	SourceLead    = "lead"
	SourceAgent   = "agent-message"
	SourceSettled = "subagent-settled"
	SourceSystem  = "system"
)

// Message is something said to an agent.
type Message struct {
	ID      string
	From    string
	Source  string // the kind of sender, such as [SourceUser]
	Mode    Mode
	Content string
	Text    string // the source's own wording for a prompt, if it has one
}

// String returns the message ready for a prompt or a terminal: labelled, quoted
// line by line so that it cannot pass for another's, and free of control codes.
func (m Message) String() string {
	if m.Text != "" {
		return printable(strings.TrimRight(m.Text, "\n"))
	}
	label := fmt.Sprintf("%s %s from %q (%s):\n", m.Mode, m.ID, m.From, m.Source)
	return printable(label) + "> " + strings.ReplaceAll(printable(m.Content), "\n", "\n> ")
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func (m Message) isNotice() bool { return m.Source == SourceSettled || m.Source == SourceSystem }

func idsOf(messages []Message) []string {
	ids := make([]string, len(messages))
	for i, m := range messages {
		ids[i] = m.ID
	}
	return ids
}

// Query selects the messages that a [Source] reports.
type Query struct {
	Modes   []Mode
	Sources []string // the kinds of sender; none means all
	Skip    []string // ids to leave out
	Watch   bool     // block until there is a message
	Running bool     // the agent is running a tool, not waiting
}

// Source supplies the steers of one session, that is, of one agent. Sessions
// are isolated by having a Source each. It must be safe for concurrent use.
type Source interface {
	// Peek returns the undelivered messages that match, and leaves them
	// undelivered. It must return promptly once ctx ends.
	Peek(ctx context.Context, q Query) ([]Message, error)
	// Delivered records that the agent has been handed these messages.
	Delivered(ctx context.Context, ids ...string) error
	// Withdrawn reports whether a steer has been acked, or replaced by its
	// sender, since Peek returned it. In doubt it has not.
	Withdrawn(ctx context.Context, id string) bool
}

// ErrClosed is what a [Source] returns once its session is over.
var ErrClosed = errors.New("the team is closed or the member was removed")
