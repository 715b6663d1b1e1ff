package session

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// openCodex checks that the thread's settings have these texts.
func openCodex(t *testing.T, spec Spec, settings ...string) *program {
	spec.Protocol = Codex
	p := start(t, spec)
	p.answer(p.read("initialize"), `{}`)
	p.read("initialized")
	p.answer(p.read("account/read"), `{}`)
	p.answer(p.read("hooks/list"), `{"data":[{"hooks":[{"key":"theirs","command":"x","currentHash":"h0"},`+
		`{"key":"ours","command":"'/opt/teamboard' runner-gate","currentHash":"h1"}]}]}`)
	settings = append(settings, `"hooks.state":{"ours":{"trusted_hash":"h1"}}`)
	p.answer(p.read(settings...), `{"thread":{"id":"t"}}`)
	require.NoError(t, receive(t, p.opened))
	return p
}

func (p *program) news(method, fields string) {
	p.t.Helper()
	p.print(`{"method":%q,"params":{"threadId":"t",%s}}`, method, fields)
}

func TestCodexTakesTheProfilesFlags(t *testing.T) {
	openCodex(t, Spec{Command: []string{"-m", "small", "--sandbox=read-only"}}, `"model":"small"`, `"sandbox":"read-only"`)
}

func TestCodexQuotaHasItsResetTime(t *testing.T) {
	p := openCodex(t, Spec{})
	p.send("", "Work.")
	p.read("turn/start")
	p.news("turn/started", `"turn":{"id":"1"}`)
	p.news("account/rateLimits/updated", `"rateLimits":{"primary":{"usedPercent":100,"resetsAt":1900000000},`+
		`"secondary":{"usedPercent":40,"resetsAt":1900500000}}`)
	p.news("turn/completed", `"turn":{"status":"failed","error":{"message":"Used up","codexErrorInfo":"usageLimitExceeded"}}`)
	require.Equal(t, Refusal{Cause: "Used up", ResetAt: time.Unix(1900000000, 0)}, p.event(TurnEnded).Refusal)
}

func TestCodexFollowupThatMissesItsTurn(t *testing.T) {
	p := openCodex(t, Spec{})
	p.send("m1", "Work.")
	first := p.read("turn/start")
	p.send("m2", "More.")
	p.news("turn/started", `"turn":{"id":"1"}`)
	p.news("item/started", `"item":{"type":"userMessage","clientId":"`+first.Params.ClientUserMessageID+`"}`)
	steer := p.read("turn/steer", `"More."`)
	p.news("turn/completed", `"turn":{"status":"completed"}`)
	p.refuse(steer, -32600, "no active turn to steer")
	p.read("turn/start", `"More."`)
	require.Equal(t, "m1", p.event(Heard).TextID)
}

func TestCodexIsInterruptedOnlyOnceItHasPlacedTheTurnsText(t *testing.T) {
	p := openCodex(t, Spec{})
	p.send("m1", "Work.")
	first := p.read("turn/start")
	p.news("turn/started", `"turn":{"id":"1"}`)
	done := p.interrupt()
	require.Never(t, func() bool { return len(p.input) > 0 }, 100*time.Millisecond, 10*time.Millisecond)
	p.news("item/started", `"item":{"type":"userMessage","clientId":"`+first.Params.ClientUserMessageID+`"}`)
	p.read("turn/interrupt")
	p.news("turn/completed", `"turn":{"status":"interrupted"}`)
	p.answer(p.read("backgroundTerminals/clean"), `{}`)
	require.NoError(t, receive(t, done))

	// A turn that is slow to get that far is interrupted all the same.
	p.send("m2", "More.")
	require.NotContains(t, p.read("turn/start").text, "Work.")
	p.news("turn/started", `"turn":{"id":"2"}`)
	p.interrupt()
	p.read("turn/interrupt", `"2"`)
}

func TestPermissionShowsTheWholeCommand(t *testing.T) {
	script := []codexAction{{Type: "unknown", Command: "make test"}}
	require.Equal(t, "make test", plainCommand("/bin/bash -lc 'make test'", script))
	for _, command := range []string{"./my-shell -lc 'make test'", "/bin/bash -lc 'make test; rm x'"} {
		require.Equal(t, command, plainCommand(command, script))
	}
}

func TestGateHook(t *testing.T) {
	p := openCodex(t, Spec{Gate: func(_ context.Context, tool Tool) string { return strings.Join(tool.Paths, " ") }})
	t.Setenv(gateVariable, variable(p.launch.Env, gateVariable))
	hook := func(input string) string {
		var out bytes.Buffer
		require.NoError(t, GateMain(strings.NewReader(input), &out))
		return out.String()
	}
	const patch = `{"cwd":"/p","tool_name":"apply_patch","tool_input":{"command":"*** Add File: a\n*** Move to: b"}}`
	require.JSONEq(t, `{"decision":"block","reason":"/p/a /p/b"}`, hook(patch))
	require.JSONEq(t, `{}`, hook(`{"tool_name":"Bash","tool_input":{"command":"ls"}}`))
	require.Contains(t, hook(`{"tool_name":`), `"block"`)

	p.launch.Close()
	require.Contains(t, hook(`{"tool_name":"Bash"}`), "the runner does not answer")
}
