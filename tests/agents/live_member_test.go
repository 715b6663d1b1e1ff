//go:build agents && linux

package agents

import (
	"regexp"
	"strconv"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const firstPrompt = "Port the lexer, wombat."

// liveMember is ada, whom a runner runs in a live session, in a team with bob.
type liveMember struct {
	*rig
	cli    *cli
	team   *testbed.Team
	runner *process
}

// addLiveMember starts a runner with this file, and adds ada with the CLI as her agent.
func (r *rig) addLiveMember(c *cli, file string) *liveMember {
	need(r.t, c.name)
	team := r.server.NewTeam(r.t, "bob")
	runner := r.startRunner(team.Lead, file)
	team.Add(args{"name": "ada", "agent": c.name, "prompt": firstPrompt})
	return &liveMember{rig: r, cli: c, team: team, runner: runner}
}

// next waits for her next request to the model.
func (m *liveMember) next() *request {
	m.t.Helper()
	return m.model.nextUnless(m.cli, m.runner.exited)
}

func (m *liveMember) status() testbed.JSON {
	return m.team.User.Call("team_status", nil).Find("members", "name", "ada")
}

func (m *liveMember) awaitStatus(status string) {
	m.t.Helper()
	eventually(m.t, "ada to be "+status, func() bool { return m.status().Str("status") == status })
}

func (m *liveMember) awaitDelivery(id string) {
	m.t.Helper()
	eventually(m.t, id+" to be delivered", func() bool { return stateOf(m.team, id) == "delivered" })
}

// permission returns the id of the question that waits for the user, or "".
func (m *liveMember) permission() string {
	return m.team.User.Call("team_status", nil).Find("alerts", "kind", "permission").Str("message")
}

// answer waits for the question about a command, and answers it as the user.
func (m *liveMember) answer(command, option string) {
	m.t.Helper()
	eventually(m.t, "a question to the user", func() bool { return m.permission() != "" })
	id := m.permission()
	require.Contains(m.t, m.team.User.Text("message_get", args{"id": id}), command)
	m.team.User.Call("send_message", args{"to": "ada", "reply_to": id, "body": option})
}

// runCommand has her run a `sleep 60`, which the user allows if the program asks.
func (m *liveMember) runCommand(req *request) *command {
	m.t.Helper()
	sleep := m.newCommand()
	req.shell(sleep.line)
	eventually(m.t, "the command to start", func() bool {
		if m.permission() != "" {
			m.answer(sleep.line, "allow")
		}
		return sleep.runs()
	})
	return sleep
}

var startedLine = regexp.MustCompile(`msg=started .*pid=(\d+)`)

// signal goes to her program's process group, since some programs are a launcher around another.
func (m *liveMember) signal(signal syscall.Signal) {
	m.t.Helper()
	starts := startedLine.FindAllStringSubmatch(m.runner.output.String(), -1)
	require.NotEmpty(m.t, starts)
	pid, err := strconv.Atoi(starts[len(starts)-1][1])
	require.NoError(m.t, err)
	require.NoError(m.t, syscall.Kill(-pid, signal))
}
