// Package gitwork is the runner's workplace for a git repository. It hands out tasks, each on a branch in
// its member's worktree (turn.go), and checks and merges what comes back, one task at a time (queue.go).
//
// The server says what is to be done and package git remembers what has been, so nothing here need outlast a kill.
package gitwork

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/agent/runner"
	"github.com/teamboard/teamboard/internal/terminal"
)

// Project is a repository, and the user's settings for working in it.
type Project struct {
	Repo     *git.Repository
	settings runner.GitSettings
}

// Find returns the project that dir is in, or says what the user must do before a team can work there.
func Find(ctx context.Context, dir string, settings runner.GitSettings) (*Project, error) {
	repo, err := git.Find(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := repo.CheckHome(settings.Worktrees); err != nil {
		return nil, err
	}
	if len(settings.Prepare) > 0 {
		if err := repo.FindProgram(ctx, settings.Prepare[0]); err != nil {
			return nil, fmt.Errorf("prepare cannot run: %w", err)
		}
	} else if len(settings.Check) > 0 {
		// With a prepare command, the check's program may be one that it installs. Try finds that out.
		if err := repo.FindProgram(ctx, settings.Check[0]); err != nil {
			return nil, fmt.Errorf("the check cannot run: %w", err)
		}
	}
	return &Project{Repo: repo, settings: settings}, nil
}

// Check is the check's command as a person would type it, or "" if there is none.
func (p *Project) Check() string { return typed(p.settings.Check) }

// UncommittedWarning says which of the user's edits a new team will not see, or is "".
func (p *Project) UncommittedWarning(ctx context.Context) (string, error) {
	files, err := p.Repo.Uncommitted(ctx)
	if err != nil || len(files) == 0 {
		return "", err
	}
	return "the team starts from your last commit, and will not see your uncommitted edits: " + someOf(files, 5), nil
}

// Try runs prepare and the check on HEAD, as they will be run for a task.
// It returns an error if they cannot work at all, and a warning if the check fails.
func (p *Project) Try(ctx context.Context, token string) (warning string, err error) {
	if len(p.settings.Prepare) == 0 && len(p.settings.Check) == 0 {
		return "", nil
	}
	var result outcome
	err = p.Repo.Try(ctx, p.settings.Worktrees, func(dir string) error {
		err := p.prepare(ctx, dir, token)
		if err != nil || len(p.settings.Check) == 0 {
			return err
		}
		result, err = p.run(ctx, p.settings.Check, dir, token)
		return err
	})
	switch {
	case err != nil || result.failure == "":
		return "", err
	case result.notFound:
		return "", fmt.Errorf("the check `%s` cannot run in a fresh checkout. Install what it lacks, commit it, "+
			"or correct the command:\n%s", p.Check(), terminal.LastLines(result.String(), 5))
	}
	return fmt.Sprintf("the check `%s` already fails on your last commit, "+
		"so nothing can be merged until a task mends that:\n%s", p.Check(), terminal.LastLines(result.String(), 10)), nil
}

func (p *Project) prepare(ctx context.Context, dir, token string) error {
	if len(p.settings.Prepare) == 0 {
		return nil
	}
	result, err := p.run(ctx, p.settings.Prepare, dir, token)
	if err != nil || result.failure == "" {
		return err
	}
	return fmt.Errorf("`%s` failed in a new worktree. Mend that, or change prepare in the runner's file:\n%s",
		typed(p.settings.Prepare), terminal.LastLines(result.String(), 10))
}

// CheckTeam says why a team could not work here. A nil status stands for a team yet to be made.
func (p *Project) CheckTeam(ctx context.Context, name string, status *wire.TeamStatus) error {
	options := git.Options{Team: name, Home: p.settings.Worktrees}
	if status != nil {
		options.ID = teamID(status)
	}
	return p.Repo.CheckOpen(ctx, options)
}

// teamID tells a team from an earlier one of its name.
func teamID(status *wire.TeamStatus) string {
	return fmt.Sprint(int64(status.CreatedAt))
}

// sweep removes the worktrees of teams that closed while no runner was there to see it.
func (p *Project) sweep(ctx context.Context, c *client.Client, log *slog.Logger) {
	teams, err := p.Repo.WithWorktrees(p.settings.Worktrees)
	if err != nil {
		log.Warn("cannot look for the worktrees of closed teams", "error", err)
	}
	for _, team := range teams {
		status, err := newServer(c, team.Team, log).status(ctx)
		gone := client.Refused(err, wire.CodeNotFound) ||
			err == nil && (status.State == wire.TeamClosed || teamID(status) != team.ID)
		if !gone {
			continue
		}
		err = p.Repo.RemoveWorktrees(ctx, team.Team)
		if err != nil && ctx.Err() == nil && !errors.Is(err, git.ErrInUse) {
			log.Warn("cannot remove the worktrees of a closed team", "team", team.Team, "error", err)
		}
	}
}

// someOf lists the first names, and counts the rest.
func someOf(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
