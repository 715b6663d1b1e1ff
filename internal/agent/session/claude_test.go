package session

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func (p *program) respond(request sent, response string) {
	p.t.Helper()
	p.print(`{"type":"control_response","response":{"subtype":"success","request_id":%q,"response":%s}}`,
		request.RequestID, response)
}

func openClaude(t *testing.T) *program {
	p := start(t, Spec{Protocol: Claude})
	p.respond(p.read("initialize"), `{}`)
	require.NoError(t, receive(t, p.opened))
	return p
}

func (p *program) startClaudeTurn(message sent) {
	p.t.Helper()
	p.print(`{"type":"command_lifecycle","state":"started","command_uuid":%q}`, message.UUID)
	p.print(`{"type":"system","subtype":"init"}`)
}

const (
	claudeAnswers  = `{"type":"stream_event","event":{"type":"message_start"}}`
	claudeFinishes = `{"type":"result","subtype":"success"}`
)

func TestClaudeQuotaHasItsResetTime(t *testing.T) {
	p := openClaude(t)
	p.send("m1", "Work.")
	p.startClaudeTurn(p.read("Work."))
	p.print(`{"type":"future","message":"text","error":{"a":1}}`)
	p.print(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1900000000}}`)
	p.print(`{"type":"assistant","error":"rate_limit","message":{"content":[{"type":"text","text":"Limit reached"}]}}`)
	p.print(`{"type":"result","subtype":"success","is_error":true,"result":"Limit reached"}`)
	end := p.event(TurnEnded)
	require.Equal(t, Limited, end.Ending)
	require.Equal(t, Refusal{Cause: "Limit reached", ResetAt: time.Unix(1900000000, 0)}, end.Refusal)

	t.Log("the text is in the conversation, and is heard with the next")
	p.send("", "Go on.")
	p.startClaudeTurn(p.read(`"Go on."`))
	p.print(claudeAnswers)
	p.event(Accepted)
	require.Equal(t, "m1", p.event(Heard).TextID)
}

func TestClaudeFollowupThatMissesItsTurn(t *testing.T) {
	p := openClaude(t)
	p.send("m1", "Work.")
	p.startClaudeTurn(p.read("Work."))
	p.send("m2", "More.")
	followup := p.read("More.")
	p.print(claudeAnswers)
	p.print(claudeFinishes)
	p.startClaudeTurn(followup)
	p.print(claudeAnswers)
	p.print(claudeFinishes)
	require.Equal(t, "m1", p.event(Heard).TextID)
	require.Equal(t, "m2", p.event(Heard).TextID)
	require.Equal(t, Finished, p.event(TurnEnded).Ending)

	t.Log("a turn of its own is reported")
	p.print(`{"type":"system","subtype":"init"}`)
	p.event(TurnStarted)
}

func TestClaudeCountsOnlyThisProcess(t *testing.T) {
	p := start(t, Spec{Protocol: Claude, Resume: "s"})
	p.respond(p.read("initialize"), `{}`)
	p.respond(p.read("get_usage"), `{"session":{"total_cost_usd":2,"model_usage":{"a":{"inputTokens":50,"outputTokens":5}}}}`)
	require.NoError(t, receive(t, p.opened))
	p.send("", "Work.")
	p.startClaudeTurn(p.read("Work."))
	p.print(`{"type":"result","total_cost_usd":2.25,"modelUsage":` +
		`{"a":{"inputTokens":60,"outputTokens":6,"cacheReadInputTokens":100},"b":{"inputTokens":1,"outputTokens":1}}}`)
	usage := p.event(Used).Usage
	require.Equal(t, Usage{Session: usage.Session, InputTokens: 111, OutputTokens: 2, CostUSD: new(0.25)}, usage)
}
