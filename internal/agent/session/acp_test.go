package session

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const acpHello = `{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}`

func openACP(t *testing.T, spec Spec) *program {
	spec.Protocol = ACP
	p := start(t, spec)
	p.answer(p.read("initialize"), acpHello)
	p.answer(p.read("session/new"), `{"sessionId":"s"}`)
	require.NoError(t, receive(t, p.opened))
	return p
}

func (p *program) update(fields string) {
	p.t.Helper()
	p.print(`{"method":"session/update","params":{"sessionId":"s","update":{%s}}}`, fields)
}

func (p *program) chunk(text string) {
	p.t.Helper()
	p.update(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + text + `"}`)
}

func (p *program) askPermission(call string) {
	p.t.Helper()
	p.print(`{"id":"p","method":"session/request_permission","params":{"sessionId":"s","toolCall":{%s},"options":[`+
		`{"optionId":"ever","name":"","kind":"allow_always"},{"optionId":"yes","name":"","kind":"allow_once"},`+
		`{"optionId":"no","name":"","kind":"reject_once"}]}}`, call)
}

func TestACPTurn(t *testing.T) {
	p := openACP(t, Spec{})
	p.send("m1", "/clear")
	prompt := p.read("session/prompt", `Message:\n/clear`)
	require.ErrorIs(t, p.session.Send(t.Context(), Text{Body: "More."}), ErrBusy)

	t.Log("what it does not know is skipped")
	p.print("Starting…")
	p.print(`{"method":"future/news","params":7}`)
	p.update(`"sessionUpdate":"future_update"`)
	p.print(`{"id":9,"method":"future/request"}`)
	p.read(`"id":9`, "-32601")

	p.chunk("Let me ")
	p.chunk("look.")
	p.update(`"sessionUpdate":"tool_call","toolCallId":"c","title":"List","kind":"execute","rawInput":{"command":"ls"}`)
	p.update(`"sessionUpdate":"tool_call_update","toolCallId":"c","status":"completed"`)
	p.answer(prompt, `{"stopReason":"end_turn","usage":`+
		`{"inputTokens":10,"cachedReadTokens":90,"outputTokens":5,"thoughtTokens":2,"totalTokens":107}}`)
	require.Equal(t, "m1", p.event(Heard).TextID)
	require.Equal(t, "Let me look.", p.event(Said).Text)
	require.Equal(t, "execute: ls", p.event(ToolStarted).Text)
	p.event(ToolEnded)
	usage := p.event(Used).Usage
	require.Equal(t, Usage{Session: usage.Session, InputTokens: 100, OutputTokens: 7}, usage)
	require.Equal(t, Finished, p.event(TurnEnded).Ending)
}

func TestACPRefusedTextGoesWithTheNext(t *testing.T) {
	p := openACP(t, Spec{})
	p.send("m1", "First.")
	p.refuse(p.read("First."), -32603, "429 Too Many Requests")
	end := p.event(TurnEnded)
	require.Equal(t, Limited, end.Ending)
	require.Equal(t, "429 Too Many Requests", end.Refusal.Cause)

	p.send("", "Go on.")
	p.answer(p.read(`First.\n\nGo on.`), `{"stopReason":"end_turn"}`)
	p.event(Accepted)
	require.Equal(t, "m1", p.event(Heard).TextID)
	p.event(TurnEnded)

	p.send("", "Again.")
	p.refuse(p.read(`"Again."`), codeAuthRequired, "Sign in first")
	end = p.event(TurnEnded)
	require.Equal(t, Broken, end.Ending)
	require.Contains(t, end.Text, "log in to agent")
}

func TestACPResumeReportsNoHistory(t *testing.T) {
	p := start(t, Spec{Protocol: ACP, Resume: "s", Env: []string{"TEAMBOARD_TOKEN=new"}})
	p.answer(p.read("initialize"), acpHello)
	load := p.read("session/load", `{"name":"TEAMBOARD_TOKEN","value":"new"}`)
	for range 5000 {
		p.chunk("Old.")
	}
	cost := func(amount string) {
		p.update(`"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"currency":"USD","amount":` + amount + `}`)
	}
	cost("3")
	p.answer(load, `null`)
	require.NoError(t, receive(t, p.opened))
	require.Equal(t, "s", p.session.ID())

	cost("-1")
	cost("-2")
	require.Contains(t, p.event(Failed).Text, "negative cost")
	cost("3.5")
	require.InDelta(t, 0.5, *p.event(Used).Usage.CostUSD, 1e-9)
}

func TestACPPermissions(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(dir, "out")))
	asked := make(chan string, 10)
	p := openACP(t, Spec{
		Dir: dir,
		Gate: func(_ context.Context, tool Tool) string {
			if strings.Contains(tool.line(), "reserved") {
				return "Bob has it."
			}
			return ""
		},
		Permit: func(_ context.Context, tool Tool) string {
			asked <- tool.line()
			return ""
		},
	})
	p.send("", "Work.")
	prompt := p.read()

	edit := func(path string) string { return `"kind":"edit","locations":[{"path":"` + path + `"}]` }
	for call, question := range map[string]string{
		edit("src/main.go"):                            "",
		`"title":"mcp__teamboard__briefing"`:           "",
		edit("../elsewhere"):                           "edit: " + dir + "/../elsewhere",
		edit("out/linked"):                             "edit: " + dir + "/out/linked",
		edit(".git/hooks/pre-commit"):                  "edit: " + dir + "/.git/hooks/pre-commit",
		`"kind":"edit","title":"Edit"`:                 "Edit",
		`"kind":"execute","title":"make"`:              "execute: make",
		`"kind":"execute","title":"mcp__teamboard__x"`: "execute: mcp__teamboard__x",
	} {
		p.askPermission(`"toolCallId":"` + newUUID() + `",` + call)
		p.read(`"optionId":"yes"`)
		if question != "" {
			require.Equal(t, question, receive(t, asked))
		}
		require.Empty(t, asked, call)
	}

	t.Log("the reason for a refusal is the next prompt, within the same turn")
	p.askPermission(`"toolCallId":"r",` + edit("reserved.go"))
	p.read(`"optionId":"no"`)
	p.answer(prompt, `{"stopReason":"end_turn"}`)
	p.answer(p.read("session/prompt", "reserved.go", "Bob has it."), `{"stopReason":"end_turn"}`)
	require.Equal(t, Finished, p.until(TurnEnded).Ending)
}

func TestOwnToolWaitsUntilHeardIsDealtWith(t *testing.T) {
	p := openACP(t, Spec{})
	p.send("m1", "Work.")
	p.read()
	p.askPermission(`"toolCallId":"c","title":"mcp__teamboard__ack_messages"`)
	p.event(Heard)
	require.Never(t, func() bool { return len(p.input) > 0 }, 50*time.Millisecond, 10*time.Millisecond)
	p.event(ToolStarted)
	p.read(`"optionId":"yes"`)
}

func TestInterruptWithdrawsAQuestion(t *testing.T) {
	asked := make(chan struct{})
	p := openACP(t, Spec{Permit: func(ctx context.Context, _ Tool) string {
		close(asked)
		<-ctx.Done()
		return ""
	}})
	p.send("", "Work.")
	prompt := p.read()
	p.askPermission(`"toolCallId":"c","kind":"execute","title":"make"`)
	receive(t, asked)

	interrupted := p.interrupt()
	p.read("session/cancel")
	p.read(`"outcome":"cancelled"`)
	p.answer(prompt, `{"stopReason":"cancelled"}`)
	require.NoError(t, receive(t, interrupted))
	require.Equal(t, Interrupted, p.until(TurnEnded).Ending)
}

func TestInterruptOfAProgramThatDoesNotStop(t *testing.T) {
	p := openACP(t, Spec{})
	p.send("", "Work.")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorContains(t, p.session.Interrupt(ctx), "agent did not stop")
}
