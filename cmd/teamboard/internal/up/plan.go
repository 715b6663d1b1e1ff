package up

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/agent/gitwork"
	"github.com/teamboard/teamboard/internal/agent/runner"
	agents "github.com/teamboard/teamboard/internal/agent/session"
	"github.com/teamboard/teamboard/internal/terminal"
)

// plan settles all that needs no server, and refuses what cannot work.
func (s *session) plan(ctx context.Context) error {
	if len(s.options.Goal) > wire.MaxText {
		return errors.New("the goal is over 64 KiB: commit the details as a file, and name that in the goal")
	}
	repo, err := git.Find(ctx, ".")
	if err != nil {
		return err
	}
	if err := s.recall(repo); err != nil {
		return err
	}

	reviewers := []string{"", wire.ReviewNone, wire.NameLead, wire.NameUser}
	if !s.goesOn && !slices.Contains(reviewers, strings.ToLower(s.options.Review)) {
		return fmt.Errorf("--review is %q, but a new team has no such member: give none, lead or user", s.options.Review)
	}

	s.config, err = runner.ReadConfig(s.options.Server.Data, s.saved.Config)
	if err != nil {
		return err
	}
	s.config.Dir = filepath.Join(repo.Checkout, s.saved.Subfolder)
	if err := s.chooseAgents(); err != nil {
		return err
	}
	if err := s.choosePermissions(); err != nil {
		return err
	}

	settings := *cmp.Or(s.config.Git, new(runner.DefaultGitSettings(s.options.Server.Data)))
	if check := s.saved.Check; check != nil {
		settings.Check = nil
		if *check != "" {
			settings.Check = gitwork.Shell(*check)
		}
	}
	s.project, err = gitwork.Find(ctx, s.config.Dir, settings)
	return err
}

// recall finds the team that is to go on, if there is one. Giving its goal again goes on too.
func (s *session) recall(repo *git.Repository) error {
	options := s.options
	folder := filepath.Join(options.Server.Data, "up", repo.Key())
	earlier, err := findSaved(folder, options.Team)
	if err != nil {
		return err
	}
	s.goesOn = earlier != nil && (options.Goal == "" || options.Goal == earlier.Goal)
	switch {
	case s.goesOn:
		s.saved = earlier
		s.saved.Choices = options.over(earlier.Choices)
	case options.Goal != "":
		s.saved = &saved{Goal: options.Goal, Subfolder: repo.Subfolder, Choices: options.Choices, folder: folder}
	case options.Team != "":
		return fmt.Errorf("`teamboard up` has not run a team called %s in this repository. "+
			`To start it, give its goal: teamboard up "Add CSV export" --team=%s`, options.Team, terminal.ShellWord(options.Team))
	default:
		return errors.New(`no team has worked in this repository yet, so give a goal: teamboard up "Add CSV export"`)
	}
	return nil
}

// chooseAgents takes the agents that the user has named, or else those that are installed.
func (s *session) chooseAgents() error {
	if len(s.saved.Agents) == 0 {
		s.saved.Agents = installed(&s.config)
	}
	if len(s.saved.Agents) == 0 {
		return fmt.Errorf("no agent is installed: none of %s is on PATH. "+
			"Install one and log in to it, or describe another in a file and give that with --config",
			strings.Join(builtIn(), ", "))
	}
	for _, agent := range s.saved.Agents {
		if !s.config.Has(agent) {
			known := strings.Join(slices.Sorted(maps.Keys(s.config.Profiles)), ", ")
			return fmt.Errorf("there is no agent %q: give --agents some of %s", agent, known)
		}
		profile, err := s.config.Ready(agent)
		if err != nil {
			return fmt.Errorf("cannot start %s: %w", agent, err)
		}
		if budget := s.options.Budget; budget != nil && *budget > 0 && !profile.Live() {
			s.screen.warn(fmt.Sprintf("the runner learns no cost from %s, so --budget does not bind it", agent))
		}
	}
	return nil
}

// limitAgents leaves the runner only the chosen agents, and those of the members that the team has already.
func (s *session) limitAgents(members []wire.Member) {
	kept := slices.Clone(s.saved.Agents)
	for _, member := range members {
		chosen := slices.ContainsFunc(s.saved.Agents, func(agent string) bool { return strings.EqualFold(agent, member.Agent) })
		if chosen || member.Agent == "" || member.Status == wire.MemberRemoved {
			continue
		}
		kept = append(kept, member.Agent)
		s.screen.warn(fmt.Sprintf("%s stays on %s, since --agents is only for new members", member.Name, member.Agent))
	}
	s.config.KeepOnly(kept)
}

func builtIn() []string {
	var names []string
	for _, program := range agents.Programs() {
		names = append(names, program.Name)
	}
	return names
}

// installed lists the agents that can start. Built-in ones come first, since the first of all will lead.
func installed(config *runner.Config) []string {
	var ready []string
	for _, name := range slices.Concat(builtIn(), slices.Sorted(maps.Keys(config.Profiles))) {
		if _, err := config.Ready(name); err == nil && !slices.Contains(ready, name) {
			ready = append(ready, name)
		}
	}
	return ready
}

// choosePermissions lets the flag outrank all that the file says.
func (s *session) choosePermissions() error {
	permissions, err := runner.ParsePermissions(s.saved.Permissions)
	if err != nil {
		return fmt.Errorf("--%w", err)
	}
	if permissions == "" {
		return nil
	}
	s.config.Permissions = permissions
	for name, profile := range s.config.Profiles {
		profile.Permissions = permissions
		s.config.Profiles[name] = profile
	}
	return nil
}
