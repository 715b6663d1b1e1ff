//go:build agents && linux

package agents

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// interactive is how a CLI runs at a terminal.
type interactive struct {
	arguments []string
	ready     string // on the screen once it takes a prompt
	// dialogs are what it may ask first, and the keys with which a person answers.
	dialogs map[string][]string
	resume  []string // the arguments that go on with the last conversation
}

var atATerminal = map[string]interactive{
	"claude": {
		arguments: []string{"--permission-mode", "default"},
		ready:     "teamboard: ",
		resume:    []string{"--continue"},
	},
	"codex": {
		arguments: []string{"-m", "gpt-5.5"},
		ready:     "GPT-5.5 ",
		dialogs:   map[string][]string{"Trust all and continue": {"2", "Enter"}},
		resume:    []string{"resume", "--last"},
	},
	"opencode": {ready: "Ask anything"},
	"gemini":   {arguments: []string{"--yolo"}, ready: "Type your message"},
	"qwen":     {arguments: []string{"--yolo"}, ready: "Type your message"},
}

// onboard answers what the CLIs ask a new user, some of which needs the internet.
func (r *rig) onboard() {
	r.save(filepath.Join(r.home, ".claude.json"), jsonText(args{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  args{"approved": []string{"dummy"}},
		"projects":               args{r.project: args{"hasTrustDialogAccepted": true}},
	}))
	// qwen-code would ask its model for suggestions and memories between turns.
	r.save(filepath.Join(r.home, ".qwen/settings.json"), jsonText(args{
		"ui":      args{"enableFollowupSuggestions": false},
		"memory":  args{"enableManagedAutoMemory": false},
		"general": args{"enableAutoUpdate": false},
	}))
	const codexConfig = ".codex/config.toml"
	r.save(filepath.Join(r.home, codexConfig), modelFiles(r.model.url)[codexConfig]+fmt.Sprintf(`
[projects.%q]
trust_level = "trusted"
[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"
`, r.project))
}

// screen is a CLI on a pseudo-terminal, in a tmux of its own.
type screen struct {
	t      *testing.T
	rig    *rig
	cli    *cli
	socket string
}

// open starts a CLI as a person does, with more NAME=value settings and arguments, and waits until it takes a prompt.
func (r *rig) open(c *cli, env []string, more ...string) *screen {
	r.t.Helper()
	s := &screen{t: r.t, rig: r, cli: c, socket: filepath.Join(r.home, testbed.UniqueName())}
	way := atATerminal[c.name]
	command := slices.Concat([]string{"env", "LANG=C.UTF-8"}, env, []string{need(r.t, c.name)}, more, way.arguments)
	s.tmux(append([]string{"-u", "new-session", "-d", "-x", "200", "-y", "60"}, command...)...)
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Logf("%s shows:\n%s", c.name, s.text())
		}
		_ = s.command("kill-server").Run() // it has gone if the CLI has exited
	})

	answered := map[string]bool{}
	s.await("it takes a prompt", func() bool {
		shown := s.text()
		for question, keys := range way.dialogs {
			if strings.Contains(shown, question) && !answered[question] {
				answered[question] = true
				s.press(keys...)
			}
			if strings.Contains(shown, question) {
				return false
			}
		}
		return strings.Contains(shown, way.ready)
	})
	return s
}

func (s *screen) command(arguments ...string) *exec.Cmd {
	cmd := exec.Command(testbed.Need(s.t, "tmux"), append([]string{"-S", s.socket}, arguments...)...)
	cmd.Dir = s.rig.project
	cmd.Env = s.rig.env
	return cmd
}

func (s *screen) tmux(arguments ...string) {
	s.t.Helper()
	out, err := s.command(arguments...).CombinedOutput()
	require.NoError(s.t, err, "%s", out)
}

// text is empty once the CLI has exited.
func (s *screen) text() string {
	out, _ := s.command("capture-pane", "-p", "-J").Output()
	return string(out)
}

// keyGap keeps a CLI from taking keys for a paste, in which Enter is a line break.
const keyGap = 300 * time.Millisecond

func (s *screen) press(keys ...string) {
	s.t.Helper()
	for _, key := range keys {
		time.Sleep(keyGap)
		s.tmux("send-keys", key)
	}
}

// enter types a line.
func (s *screen) enter(line string) {
	s.t.Helper()
	s.tmux("send-keys", "-l", line)
	s.shows(line)
	s.press("Enter")
}

func (s *screen) await(what string, holds func() bool) {
	s.t.Helper()
	deadline := time.Now().Add(patience)
	for !holds() {
		require.True(s.t, time.Now().Before(deadline), "waited in vain until %s", what)
		time.Sleep(100 * time.Millisecond)
	}
}

func (s *screen) shows(text string) {
	s.t.Helper()
	s.await("the screen shows "+text, func() bool { return strings.Contains(s.text(), text) })
}

func (s *screen) exit() {
	s.t.Helper()
	s.enter("/exit")
	s.await("it exits", func() bool { return s.text() == "" })
}

// next waits for the next request of a turn. Codex also offers tools when it asks for a title.
func (s *screen) next() *request {
	s.t.Helper()
	for {
		req := s.rig.model.next(s.cli)
		if !req.contains("Do not answer the request") {
			return req
		}
		req.say("A title")
	}
}

// becomes waits until team_status shows a member with these fields, and returns all of them.
func becomes(t *testing.T, team *testbed.Team, member string, fields args) (found testbed.JSON) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		found = team.User.Call("team_status", nil).Find("members", "name", member)
		assert.Subset(c, map[string]any(found), fields)
	}, testbed.Patience, 50*time.Millisecond)
	return found
}
