package runner

import (
	"context"
	"log/slog"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/session"
)

// Workplace says where one team's members work, and on what. The runner calls it from one
// goroutine for each member. By default they all share one folder and claim their own tasks.
//
// An error from Folder, BeginTurn or EndTurn sets the member failed, with the error as its note.
// So an error should name the fix, and a method should outlast a server that is away.
type Workplace interface {
	// Run does the workplace's own work until ctx ends. It is started before any other method is
	// called, and its ctx ends after the last member has stopped. The cause is then ErrTeamClosed
	// if the team has closed. An error ends the service of the team.
	Run(ctx context.Context) error

	// TasksChanged says that a task may have changed. It must not block.
	TasksChanged()

	// FindWork reports whether BeginTurn would give something to a member that is between turns.
	// It may claim a task for the member, or set one aside for it.
	// It is asked again after each change to a task or a member, and never during a pause.
	FindWork(ctx context.Context, w Worker) bool

	// Folder returns the folder to start the member's process in. It is called before each start,
	// ahead of BeginTurn. A conversation is resumed only in the folder that it began in.
	Folder(ctx context.Context, w Worker) (string, error)

	// BeginTurn is called before each turn, whatever prompts it, with the member's lease held.
	// A turn is one run of a text agent. For a live one it lasts through steers and retries.
	BeginTurn(ctx context.Context, w Worker) (Work, error)

	// EndTurn follows each BeginTurn that succeeded, once the agent has stopped working: also after
	// a crash, and when the runner ends. Its ctx outlasts the runner's by a few seconds.
	EndTurn(ctx context.Context, w Worker) error

	// Allows reports whether a tool needs no permission. An edit inside Folder never does.
	Allows(w Worker, tool session.Tool) bool
}

// Worker is a member as the runner last saw it.
type Worker struct {
	wire.Member
	Live bool   // it has a live session, and is not a text agent
	Dir  string // its profile's folder, absolute
}

// Work is what a member is given at the start of a turn. The zero value is nothing.
type Work struct {
	// Text asks for work, and is by itself a reason for a turn.
	Text string
	// Guide says how to get and finish work here, in place of the runner's usual words. It opens each new conversation.
	Guide string
	// Env is added to the environment, as NAME=value. A live agent keeps that of its process's first turn.
	Env []string
}

// Site is the team that a Workplace is opened for.
type Site struct {
	Client *client.Client // has the runner's token and the team's name, and only observes
	Log    *slog.Logger
	// Wake makes the runner ask FindWork again for every member. It does not block.
	Wake func()
}

// OpenWorkplace makes the Workplace of a team. An error ends the service of that team.
type OpenWorkplace func(ctx context.Context, site Site) (Workplace, error)
