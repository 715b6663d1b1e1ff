package runner

import (
	"context"
	"slices"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/safewait"
)

var everyMode = []string{string(wire.ModeSteer), string(wire.ModeQuestion), string(wire.ModeFollowup)}

const (
	peekedAtOnce = 20 // the most messages in one answer
	mostMail     = 200
)

// mail is the undelivered messages that a member may be given now, the most urgent first.
type mail struct {
	messages []client.Message
	status   wire.MemberStatus
	paused   bool
}

// readMail delivers nothing. It leaves out the ids in skip, and what the loop brake holds back.
func readMail(ctx context.Context, agent caller, skip []string) (mail, error) {
	var found mail
	request := client.PeekRequest{Modes: everyMode, Skip: slices.Clone(skip)}
	for {
		page, err := agent.peek(ctx, request)
		if err != nil {
			return mail{}, err
		}
		if page.Braked && request.Sources == nil {
			request.Sources = []string{safewait.SourceUser, safewait.SourceSettled, safewait.SourceSystem}
			continue
		}
		found.messages = append(found.messages, page.Messages...)
		found.status = wire.MemberStatus(page.Status)
		found.paused = page.Paused
		if len(page.Messages) < peekedAtOnce || len(found.messages) >= mostMail {
			return found, nil
		}
		request.Skip = append(request.Skip, idsOf(page.Messages)...)
	}
}

// wakes reports whether the mail is a reason for a turn.
//
// A member that has finished is not woken for mere news: that a pause is over, or that it has lost
// its tasks. The second follows a crash, and would start it again to crash again for ever.
func (m mail) wakes() bool {
	return !m.paused && slices.ContainsFunc(m.messages, func(message client.Message) bool {
		tellsToStop := message.Source == safewait.SourceSystem && message.MessageType == wire.TypeFinished
		mereNews := hasFinished(m.status) && isNews(message)
		return !tellsToStop && !mereNews
	})
}

// steers returns the messages that interrupt. As for `teamboard run`, the server's notices do not.
func (m mail) steers() []client.Message {
	return slices.DeleteFunc(slices.Clone(m.messages), func(message client.Message) bool { return !interrupts(message) })
}

func interrupts(m client.Message) bool {
	notice := m.Source == safewait.SourceSystem || m.Source == safewait.SourceSettled
	return m.Mode == string(wire.ModeSteer) && !notice
}

func isNews(m client.Message) bool {
	return m.Mode == string(wire.ModeSteer) && m.Source == safewait.SourceSystem || endsPause(m)
}

func endsPause(m client.Message) bool {
	return m.Mode == string(wire.ModeSteer) && m.Source == safewait.SourceUser && m.MessageType == "resume"
}

func idsOf(messages []client.Message) []string {
	ids := make([]string, len(messages))
	for i, message := range messages {
		ids[i] = message.ID
	}
	return ids
}
