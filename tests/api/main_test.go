// Package api tests the real binary from outside, over HTTP, on both engines.
package api

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type (
	args = testbed.Args
	obj  = testbed.JSON
)

const (
	kib = 1 << 10
	mib = 1 << 20

	// brief is the timeout, in seconds, of a wait that should run out.
	brief = 0.05
	// quiet is how long a test looks for something that must not happen.
	quiet = 150 * time.Millisecond
)

// crew is a team of a lead, ada and bob.
type crew struct {
	*testbed.Team
	user, lead, ada, bob agent
}

func newCrew(t *testing.T, s *testbed.Server, settings args) crew {
	t.Helper()
	team := s.NewTeamWith(t, settings, "ada", "bob")
	return crew{team, agent{team.User, t}, agent{team.Lead, t}, agent{team.Member("ada"), t}, agent{team.Member("bob"), t}}
}

func (c crew) add(member args) agent { return agent{c.Add(member), c.lead.t} }
func (c crew) viewer() agent         { return agent{c.Viewer(), c.lead.t} }

// onServer runs a test on each engine's shared server.
func onServer(t *testing.T, test func(t *testing.T, s *testbed.Server)) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) { test(t, testbed.Shared(t, engine)) })
}

// onOwnServer runs a test on each engine, with a server that it may stop.
func onOwnServer(t *testing.T, test func(t *testing.T, s *testbed.Server)) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) { test(t, testbed.Start(t, engine)) })
}

// onCrew runs a test on each engine's shared server, with a new crew.
func onCrew(t *testing.T, test func(t *testing.T, c crew)) {
	onServer(t, func(t *testing.T, s *testbed.Server) { test(t, newCrew(t, s, nil)) })
}

// cases are tests that each need a crew of their own.
type cases map[string]func(t *testing.T, c crew)

func (all cases) run(t *testing.T) {
	t.Parallel()
	for name, test := range all {
		t.Run(name, func(t *testing.T) { onCrew(t, test) })
	}
}

func with(base, more args) args {
	all := args{}
	maps.Copy(all, base)
	maps.Copy(all, more)
	return all
}

func numbered(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

func pluckAll(pages []obj, list, field string) []string {
	var all []string
	for _, page := range pages {
		all = append(all, page.Pluck(list, field)...)
	}
	return all
}
