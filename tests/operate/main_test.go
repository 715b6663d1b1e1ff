// Package operate tests what an operator does, on the real binary.
package operate

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type args = testbed.Args

// run runs a command to its end. One that goes on, such as a server that should have refused, is killed.
func run(t *testing.T, env []string, words ...string) (string, error) {
	t.Helper()
	cmd := testbed.Command(t, words...)
	var out testbed.Output
	cmd.Stdout, cmd.Stderr = &out, &out
	if env != nil {
		cmd.Env = env
	}
	require.NoError(t, cmd.Start())
	defer time.AfterFunc(2*testbed.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	err := cmd.Wait()
	return out.String(), err
}

func succeeds(t *testing.T, env []string, words ...string) string {
	t.Helper()
	out, err := run(t, env, words...)
	require.NoError(t, err, out)
	return out
}

// refuses runs a command that must fail with a message that matches why.
func refuses(t *testing.T, why string, env []string, words ...string) string {
	t.Helper()
	out, err := run(t, env, words...)
	require.Error(t, err, out)
	require.Regexp(t, why, out)
	return out
}

func query(t *testing.T, s *testbed.Server, script string) string {
	t.Helper()
	out, err := s.SQL(t, script+";")
	require.NoError(t, err, out)
	return out
}

func number(t *testing.T, s *testbed.Server, script string) int {
	t.Helper()
	n, err := strconv.Atoi(query(t, s, script))
	require.NoError(t, err)
	return n
}

func put(c testbed.Caller, key, value string) int {
	return c.Call("write_blackboard", args{"key": key, "value": value}).Int("version")
}

func cursor(team *testbed.Team) string {
	return team.User.Call("list_blackboard", args{"limit": 1}).Str("cursor")
}

// glance is a watch that does not wait.
func glance(c testbed.Caller, since string) testbed.JSON {
	return c.Call("list_blackboard", args{"watch": true, "timeout": 0.001, "since": since})
}

// writeSteadily has each of the writers count up in a key of its own, w0 and so on, until stop.
func writeSteadily(t *testing.T, c testbed.Caller, writers int) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			for n := 1; ctx.Err() == nil; n++ {
				response, err := c.Try(ctx, "write_blackboard", args{"key": fmt.Sprint("w", w), "value": strconv.Itoa(n)})
				if ctx.Err() == nil && (err != nil || response.Code() != "") {
					t.Errorf("a write failed: %v %s", err, response.Body)
					return
				}
			}
		})
	}
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}
