package wire

import "github.com/teamboard/teamboard/safewait"

// Source is the kind of sender that a message has. The server sets it.
type Source string

// The sources. The last two are the server's own notices.
const (
	SourceUser    Source = safewait.SourceUser
	SourceLead    Source = safewait.SourceLead
	SourceAgent   Source = safewait.SourceAgent
	SourceSettled Source = safewait.SourceSettled
	SourceSystem  Source = safewait.SourceSystem
)

// Choices lists the sources.
func (Source) Choices() []string {
	return choices(SourceUser, SourceLead, SourceAgent, SourceSettled, SourceSystem)
}

// Mode says how urgent a message is.
type Mode = safewait.Mode

// The modes.
const (
	ModeFollowup = safewait.ModeFollowup
	ModeSteer    = safewait.ModeSteer
	ModeQuestion = safewait.ModeQuestion
)

// MessageState is how far a message has got with one recipient.
type MessageState string

// The states of a message.
const (
	MessageQueued        MessageState = "queued"
	MessageDelivered     MessageState = "delivered"
	MessageConsumed      MessageState = "consumed"
	MessageReplaced      MessageState = "replaced"
	MessageUndeliverable MessageState = "undeliverable"
)

// TypeDemotedQuestion is the type of a question that steer_sources has made a followup.
const TypeDemotedQuestion = "question-as-followup"

// TypeFinished is the type of the notice that the team's work is finished.
const TypeFinished = "finished"

// Message is a message, with its state for the one who reads it.
type Message struct {
	ID       MessageID    `json:"id"`
	From     string       `json:"from"`
	To       string       `json:"to"`
	Source   Source       `json:"source"`
	Mode     Mode         `json:"mode"`
	Body     string       `json:"body"`
	SentAt   Time         `json:"sent_at"`
	Hold     bool         `json:"hold,omitempty"`
	ReplyTo  MessageID    `json:"reply_to,omitempty"`
	Replaces MessageID    `json:"replaces,omitempty"`
	Type     string       `json:"message_type,omitempty"`
	Options  []string     `json:"options,omitempty"` // the answers that a question offers
	State    MessageState `json:"state,omitempty"`   // empty unless the reader is a recipient
	// ForwardedBy is who has passed on From's words. Source is then that one's, and ForwardNote what it added.
	ForwardedBy string `json:"forwarded_by,omitempty"`
	ForwardNote string `json:"forward_note,omitempty"`
}

// IsNotice reports whether the server sent it.
func (m Message) IsNotice() bool { return m.Source == SourceSystem || m.Source == SourceSettled }

// AwaitsAnswer reports whether it was asked, whatever mode it arrives in.
func (m Message) AwaitsAnswer() bool { return m.Mode == ModeQuestion || m.Type == TypeDemotedQuestion }

// IsUnconsumed reports whether the one who reads it is a recipient that has yet to ack it.
func (m Message) IsUnconsumed() bool { return m.State == MessageQueued || m.State == MessageDelivered }

// Receipt is how far a message has got with one recipient.
type Receipt struct {
	Member      string       `json:"member"`
	State       MessageState `json:"state"`
	Presence    Presence     `json:"presence,omitempty"`
	DeliveredAt Time         `json:"delivered_at,omitempty"`
	ConsumedAt  Time         `json:"consumed_at,omitempty"`
	// Listening and NotListening are those of [Member], when the message is sent.
	Listening    *bool  `json:"listening,omitempty"`
	NotListening string `json:"not_listening,omitempty"`
}

// SendMessageArgs are the arguments of send_message.
type SendMessageArgs struct {
	To       string    `json:"to,omitzero" doc:"A member, lead, user, or for the lead *. A reply may leave it out."`
	Body     string    `json:"body" any:"true" doc:"Required, but for a forward."`
	Mode     Mode      `json:"mode,omitzero" enum:"followup,steer" doc:"A followup (default) queues; a steer is urgent and ends the recipient's wait."`
	Hold     bool      `json:"hold,omitzero" for:"lead" doc:"A steer that stops the recipient's writes and tools until it acks."`
	Replaces MessageID `json:"replaces,omitzero" doc:"An earlier message of yours to withdraw."`
	ReplyTo  MessageID `json:"reply_to,omitzero" doc:"The message that this answers."`
	Type     string    `json:"message_type,omitzero" doc:"A free label."`
	Persist  string    `json:"persist_to_blackboard,omitzero" doc:"A key to store the body at too."`
	Forward  MessageID `json:"forward,omitzero" added:"2" doc:"A message to pass on under its sender's name."`
}

// MessageSent is the result of send_message.
type MessageSent struct {
	Envelope
	ID         MessageID `json:"id"`
	Mode       Mode      `json:"mode"`
	Recipients []Receipt `json:"recipients"`
}

// AskArgs are the arguments of ask.
type AskArgs struct {
	To      string   `json:"to" required:"true" doc:"One member, lead or user."`
	Body    string   `json:"body" required:"true" any:"true"`
	Timeout *float64 `json:"timeout,omitzero" doc:"Seconds, at most 280."`
	Options []string `json:"options,omitzero" added:"2" doc:"Short answers to choose from."`
	Wait    *bool    `json:"wait,omitzero" added:"2" doc:"false: return at once; the answer comes as a message."`
}

// Waits reports whether the call sleeps until the answer comes.
func (a AskArgs) Waits() bool { return a.Wait == nil || *a.Wait }

// Answer is the result of ask.
type Answer struct {
	Envelope
	ID    MessageID `json:"id"`
	Reply *Message  `json:"reply"`
}

// AckMessagesArgs are the arguments of ack_messages.
type AckMessagesArgs struct {
	IDs []string `json:"ids" required:"true"`
}

// Show chooses the messages that read_messages lists.
type Show string

// The choices of messages.
const (
	ShowNew     Show = "new"
	ShowUnacked Show = "unacked"
	ShowAll     Show = "all"
	ShowTeam    Show = "team"
)

// Choices lists the choices of messages.
func (Show) Choices() []string { return choices(ShowNew, ShowUnacked, ShowAll, ShowTeam) }

// ReadMessagesArgs are the arguments of read_messages.
type ReadMessagesArgs struct {
	Show Show `json:"show,omitzero" doc:"Default new. all has what you sent too, newest first; team (lead only) everyone's."`
	Waiting
	Paging
}

// MessageList is the result of read_messages.
type MessageList struct {
	Envelope
	Messages []Message `json:"messages"`
	NextPage string    `json:"next_page,omitempty"`
}

// MessageGetArgs are the arguments of message_get.
type MessageGetArgs struct {
	ID MessageID `json:"id" required:"true"`
	Waiting
	Page string `json:"page,omitzero"`
}

// Thread is the result of message_get: a message and what has come of it.
type Thread struct {
	Envelope
	Message
	Reply      *Message  `json:"reply"`
	Recipients []Receipt `json:"recipients"`
}
