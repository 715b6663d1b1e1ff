//go:build unix

package runner

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestRunnersNeverStartOneMemberTwice(t *testing.T) {
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		server := testbed.Shared(t, engine)
		s, team := newStage(t, server), server.NewTeam(t)
		const runners, slots = 3, 4
		for range runners {
			user := team.User
			if engine == testbed.Postgres {
				user = user.On(server.AddNode(t))
			}
			s.start(user, fmt.Sprint("max_agents = ", slots)).awaitLine("serving")
		}
		for i := range runners * slots {
			team.Add(args{"name": fmt.Sprint("m", i), "agent": "puppet"})
		}
		started := map[string]*puppet{}
		for range runners * slots {
			p := s.next()
			require.NotContains(t, started, p.Name)
			started[p.Name] = p
		}
		for _, p := range started {
			p.Call("briefing", nil)
			p.exit(0)
		}
		s.nothingStarts(aBackoff)
	})
}

func TestAgentDiesBeforeAnotherRunnerTakesOver(t *testing.T) {
	for name, mishap := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "suspended": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			s, team := usual(t)
			first := s.start(team.Lead, "lease = 6")
			ada := s.add(team, "ada")
			ada.do("ignore-sigterm")
			ada.do("start-child")
			s.start(team.Lead, "").awaitLine("serving")
			first.signal(mishap)

			successor := s.next()
			require.True(t, ada.diesWithin(50*time.Millisecond), "two processes ran as ada")
			ada.Fail("unauthenticated", "briefing", nil)
			successor.Call("briefing", nil)
		})
	}
}

func TestMemberGoesToTheRunnerThatHasItsAgent(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "").awaitLine("serving")
	s.start(team.Lead, "[agents.special]\ncommand = ['sleep', '120']").awaitLine("serving")
	team.Add(args{"name": "ada", "agent": "special"})
	awaitStatus(t, team, "ada", "busy")
	s.nothingStarts(2 * aBackoff)
	require.Equal(t, "busy", member(team, "ada").Str("status"))
}

func TestAgentsRideOutAServerRestart(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	s, team := newStage(t, server), server.NewTeam(t)
	r := s.start(server.Operator(t), "")
	ada, bob := s.add(team, "ada"), s.add(team, "bob")

	server.Kill(t)
	r.awaitLine("waiting for the server")
	bob.exit(7)
	server.Restart(t)
	require.Contains(t, awaitStatus(t, team, "bob", "failed"), "exit status 7")
	s.add(team, "cy")
	s.add(server.NewTeam(t), "di")
	ada.do("print still here")
	ada.Call("briefing", nil)
}

func TestLongOutageStopsAgentsUntilTheServerIsBack(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	s, team := newStage(t, server), server.NewTeam(t)
	s.start(team.Lead, "lease = 4")
	ada := s.add(team, "ada")
	s.nothingStarts(4 * time.Second)
	ada.do("print its lease has been renewed")

	server.Stop(t)
	ada.awaitDeath()
	server.Restart(t)
	require.Equal(t, "ada", s.next().Name)
}
