//go:build agents && linux

package agents

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/agent/session"
	"github.com/teamboard/teamboard/internal/testbed"
)

// These tests check what the drivers assume about the programs, with no runner in between.

// driven is a real program in a session.
type driven struct {
	session.Session
	t    *testing.T
	stop func()

	mu     sync.Mutex
	events []session.Event
}

// drive starts a built-in program as a member, with every permission.
func (r *rig) drive(c *cli, as testbed.Caller, resume string) (*driven, error) {
	r.t.Helper()
	programs := session.Programs()
	program := programs[slices.IndexFunc(programs, func(p session.Program) bool { return p.Name == c.name })]
	program.Command[0] = need(r.t, c.name)
	var output testbed.Output
	launch, err := session.Prepare(session.Spec{
		Protocol: program.Protocol, Program: program.Name, Command: program.Command, Resume: resume,
		Dir: r.project, Env: slices.Concat(r.env, envOf(as)), Teamboard: testbed.Binary(r.t), Log: &output,
	})
	require.NoError(r.t, err)

	cmd := exec.Command(launch.Command[0], launch.Command[1:]...)
	cmd.Dir = r.project
	cmd.Env = launch.Env
	cmd.Stderr = &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second
	stdin, err := cmd.StdinPipe()
	require.NoError(r.t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(r.t, err)
	require.NoError(r.t, cmd.Start())
	d := &driven{t: r.t}
	d.stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		launch.Close()
	})
	r.t.Cleanup(func() {
		d.stop()
		if r.t.Failed() {
			r.t.Logf("%s printed:\n%s", c.name, lastOf(output.String()))
		}
	})

	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	d.Session, err = launch.Open(ctx, stdin, stdout)
	if err != nil {
		return nil, err
	}
	go func() {
		for event := range d.Events() {
			d.mu.Lock()
			d.events = append(d.events, event)
			d.mu.Unlock()
		}
	}()
	return d, nil
}

// lastOf shortens a program's output for a failure's report.
func lastOf(output string) string {
	lines := strings.Split(output, "\n")
	lines = lines[max(0, len(lines)-40):]
	for i, line := range lines {
		lines[i] = line[:min(len(line), 500)]
	}
	return strings.Join(lines, "\n")
}

func (d *driven) send(body string) {
	d.t.Helper()
	require.NoError(d.t, d.Send(d.t.Context(), session.Text{ID: body, Body: body}))
}

// take waits for the next event of a kind, and removes it.
func (d *driven) take(kind session.Kind) session.Event {
	d.t.Helper()
	var taken session.Event
	eventually(d.t, "an event of the kind "+string(kind), func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		i := slices.IndexFunc(d.events, func(event session.Event) bool { return event.Kind == kind })
		if i < 0 {
			return false
		}
		taken = d.events[i]
		d.events = slices.Delete(d.events, i, i+1)
		return true
	})
	return taken
}

func (d *driven) interrupt() {
	d.t.Helper()
	require.NoError(d.t, d.Interrupt(d.t.Context()))
	require.Equal(d.t, session.Interrupted, d.take(session.TurnEnded).Ending)
}

func TestInterruptLosesAndRepeatsNoText(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r := newRig(t)
		r.save(r.path("private.txt"), "Unasked for, pangolin.\n")
		ada, err := r.drive(c, r.server.NewTeam(t, "ada").Member("ada"), "")
		require.NoError(t, err)

		t.Log("a text is no command, and attaches no file")
		first := "/clear and see @private.txt and @" + r.path("private.txt") + " first, numbat."
		ada.send(first)
		r.model.next(c).once("first, numbat.").lacks("pangolin").say("Done.")
		require.Equal(t, first, ada.take(session.Heard).TextID)
		require.Equal(t, "Done.", ada.take(session.Said).Text)
		require.Equal(t, session.Finished, ada.take(session.TurnEnded).Ending)

		t.Log("it is interrupted while its turn starts, and while it waits for the model")
		var texts []string
		for _, delay := range []time.Duration{0, 2, 5, 10, 20, 40, 80} {
			texts = append(texts, fmt.Sprintf("Stopped after %d ms.", delay))
			ada.send(texts[len(texts)-1])
			time.Sleep(delay * time.Millisecond)
			ada.interrupt()
		}
		texts = append(texts, "Stopped in the request.", "Not stopped.")
		ada.send("Stopped in the request.")
		r.model.nextWith(c, "Stopped in the request.")
		ada.interrupt()
		ada.send("Not stopped.")
		req := r.model.nextWith(c, "Not stopped.").once(texts...)

		t.Log("a text that waits for a command's end outlives the command")
		command := r.startCommand(req)
		for _, text := range texts {
			require.Equal(t, text, ada.take(session.Heard).TextID)
		}
		err = ada.Send(t.Context(), session.Text{Body: "Meanwhile, gecko."})
		ada.interrupt()
		command.awaitEnd()
		ada.send("Go on, heron.")
		req = r.model.next(c).once("Go on, heron.", "Not stopped.")
		if c.waitsForTurnEnd {
			require.ErrorIs(t, err, session.ErrBusy)
		} else {
			req.once("Meanwhile, gecko.")
		}

		t.Log("a text that the model has begun to answer stays in the conversation")
		req.begin("Let me think")
		require.Equal(t, "Go on, heron.", ada.take(session.Heard).TextID)
		ada.interrupt()
		ada.send("And again, ibis.")
		r.model.next(c).once("Go on, heron.", "And again, ibis.").shell("touch numbered-steps")

		t.Log("so do the tools of a turn that is interrupted between two of them")
		r.model.next(c)
		ada.interrupt()
		ada.send("At last, jackal.")
		r.model.next(c).once("And again, ibis.", "At last, jackal.").has("touch numbered-steps")
	})
}

func TestInterruptEndsBackgroundCommand(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r := newRig(t)
		ada, err := r.drive(c, r.server.NewTeam(t, "ada").Member("ada"), "")
		require.NoError(t, err)
		ada.send("Build it.")
		command := r.newCommand()
		r.model.next(c).use(c.background(command.line))
		command.awaitStart()
		r.model.next(c)
		ada.interrupt()
		command.awaitEnd()
		ada.send("Go on, heron.")
		r.model.nextWith(c, "Go on, heron.").once("Go on, heron.").say("Done.")
	}, "opencode", "gemini", "qwen")
}

func TestUnknownConversationIsNotResumed(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r := newRig(t)
		_, err := r.drive(c, r.server.NewTeam(t, "ada").Member("ada"), "11111111-1111-4111-8111-111111111111")
		require.ErrorIs(t, err, session.ErrNotResumed)
	})
}

func TestLoggedOutProgramSaysHowToLogIn(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r := newRig(t)
		if c.name == "opencode" { // with no account it has free models, so here its key is wrong
			r.model.refusal.Store(401)
		} else {
			r.env = append(r.env, "ANTHROPIC_API_KEY=", "GEMINI_API_KEY=", "OPENAI_API_KEY=")
			const file = ".codex/config.toml"
			settings := strings.Replace(modelFiles(r.model.url)[file], `env_key = "MOCK_KEY"`, "requires_openai_auth = true", 1)
			r.save(filepath.Join(r.home, file), settings)
		}
		ada, err := r.drive(c, r.server.NewTeam(t, "ada").Member("ada"), "")
		advice := fmt.Sprint(err)
		if err == nil {
			ada.send("Hello.")
			end := ada.take(session.TurnEnded)
			require.Equal(t, session.Broken, end.Ending)
			advice = end.Text
		}
		require.Contains(t, advice, c.name+" is not logged in")
		require.Contains(t, advice, "run `"+c.name)
	})
}
