package session

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func eachProtocol(t *testing.T, test func(t *testing.T, spec Spec)) {
	for _, protocol := range []Protocol{Claude, Codex, ACP} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			test(t, Spec{Protocol: protocol})
		})
	}
}

func requireAdvice(t *testing.T, err error, cause string) {
	t.Helper()
	require.ErrorContains(t, err, cause)
	require.ErrorContains(t, err, "update agent, or check the command and the protocol")
}

func TestProgramThatNeverAnswers(t *testing.T) {
	eachProtocol(t, func(t *testing.T, spec Spec) {
		p := startWithin(t, spec, 10*time.Millisecond)
		requireAdvice(t, receive(t, p.opened), "agent started but does not answer")
	})
}

func TestProgramThatEndsAtOnce(t *testing.T) {
	eachProtocol(t, func(t *testing.T, spec Spec) {
		p := start(t, spec)
		p.output.Close()
		err := receive(t, p.opened)
		require.ErrorIs(t, err, ErrEnded)
		requireAdvice(t, err, "before it answered")
	})
}

func TestProgramThatPrintsText(t *testing.T) {
	eachProtocol(t, func(t *testing.T, spec Spec) {
		p := start(t, spec)
		p.print("Usage: agent [options]\n\xff\x00\n[1]\n{broken")
		p.output.Close()
		requireAdvice(t, receive(t, p.opened), `starting with "Usage: agent [options]"`)

		endless := start(t, spec)
		endless.print("%s", strings.Repeat("y\n", 2*maxStrayLines))
		requireAdvice(t, receive(t, endless.opened), `starting with "y"`)
	})
}

func TestLineOf100MB(t *testing.T) {
	p := openACP(t, Spec{})
	megabyte := strings.Repeat("x", 1<<20)
	for range 100 {
		_, err := io.WriteString(p.output, megabyte)
		require.NoError(t, err)
	}
	for range p.session.Events() {
		continue
	}
	requireAdvice(t, p.session.Err(), "a line of more than 32 MB")
	require.Equal(t, p.session.Err(), p.session.Send(t.Context(), Text{Body: "Hello."}))
}

func TestProgramThatIsTooOld(t *testing.T) {
	p := start(t, Spec{Protocol: Codex})
	p.answer(p.read("initialize"), `{}`)
	p.read("initialized")
	p.refuse(p.read("account/read"), codeMethodNotFound, "no such method")
	requireAdvice(t, receive(t, p.opened), "agent is too old")

	p = start(t, Spec{Protocol: ACP})
	p.answer(p.read("initialize"), `{"protocolVersion":0}`)
	require.ErrorContains(t, receive(t, p.opened), "version 0 of the Agent Client Protocol")
}

func TestProgramThatStopsReading(t *testing.T) {
	p := openACP(t, Spec{})
	for range 2 * maxUnwritten {
		p.print(`{"id":1,"method":"x"}`)
	}
	for range p.session.Events() {
		continue
	}
	requireAdvice(t, p.session.Err(), "stopped reading")
}

func TestSlowReaderLosesOnlyActivity(t *testing.T) {
	p := openACP(t, Spec{})
	p.send("m1", "Hello.")
	prompt := p.read()
	for range 2 * maxActivity {
		p.update(`"sessionUpdate":"tool_call","toolCallId":"c","title":"ls","status":"completed"`)
	}
	p.answer(prompt, `{"stopReason":"end_turn"}`)
	p.output.Close()

	counts := map[Kind]int{}
	for event := range p.session.Events() {
		counts[event.Kind]++
	}
	require.Less(t, counts[ToolStarted], maxActivity)
	require.Equal(t, 2*maxActivity, counts[ToolEnded])
	require.Equal(t, 1, counts[Heard])
	require.Equal(t, 1, counts[TurnEnded])
	require.ErrorIs(t, p.session.Err(), ErrEnded)
}

func TestLaunchKeepsTheTokenOffTheCommandLineAndLeavesNoFile(t *testing.T) {
	project := t.TempDir()
	for _, program := range Programs() {
		launch, err := Prepare(Spec{
			Protocol: program.Protocol, Program: program.Name, Command: program.Command,
			Dir: project, Env: []string{"TEAMBOARD_TOKEN=secret"}, Teamboard: "/opt/teamboard",
		})
		require.NoError(t, err)
		require.NotContains(t, strings.Join(launch.Command, " "), "secret")
		written, err := os.ReadDir(project)
		require.NoError(t, err)
		require.Empty(t, written)

		launch.Close()
		require.NoDirExists(t, launch.folder)
	}
}
