package client_test

import (
	"context"
	"log"
	"testing"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func clientOf(caller testbed.Caller) *client.Client {
	return &client.Client{URL: caller.Server.URL, Token: caller.Token, Team: caller.Team, As: caller.As}
}

// exampleTeam makes a new team on a real server, and returns clients for the human, the lead and a member.
func exampleTeam() (user, lead, ada *client.Client) {
	t := exampleTB{}
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	return clientOf(team.User), clientOf(team.Lead), clientOf(team.Member("ada"))
}

// exampleTB lets an example, which has no *testing.T, use the testbed.
type exampleTB struct{ testing.TB }

func (exampleTB) Helper()                        {}
func (exampleTB) Cleanup(func())                 {}
func (exampleTB) Name() string                   { return "Example" }
func (exampleTB) Context() context.Context       { return context.Background() }
func (exampleTB) Errorf(format string, a ...any) { log.Panicf(format, a...) }
func (exampleTB) Fatalf(format string, a ...any) { log.Panicf(format, a...) }
