package up

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/terminal"
)

// findTeam returns the team that is to go on. For a new one it chooses the name, and returns nil.
func (s *session) findTeam(ctx context.Context) (*wire.TeamStatus, error) {
	if s.goesOn {
		status, err := s.openTeam(ctx, s.saved.Team)
		if err != nil {
			return nil, err
		}
		if status != nil && (status.Finished == nil || s.options.Goal == "") {
			s.client.Team = status.Name
			return status, nil
		}
		if s.options.Goal == "" {
			return nil, fmt.Errorf("the team %s has been closed. Give a goal to start another", s.saved.Team)
		}
		s.goesOn = false
		s.saved.Worked = 0
	}

	name, err := s.chooseName(ctx)
	s.saved.Team = name
	return nil, err
}

// openTeam returns nil unless a team of that name is open or paused.
func (s *session) openTeam(ctx context.Context, name string) (*wire.TeamStatus, error) {
	in := *s.client
	in.Team = name
	in.Observe = true
	status, err := in.TeamStatus(ctx, wire.TeamStatusArgs{Paging: wire.Paging{Limit: wire.MaxLimit}})
	if client.Refused(err, wire.CodeNotFound) || err == nil && status.State == wire.TeamClosed {
		return nil, nil
	}
	return status, err
}

func (s *session) chooseName(ctx context.Context) (string, error) {
	if name := s.options.Team; name != "" {
		taken, err := s.openTeam(ctx, name)
		if err == nil && taken != nil {
			err = fmt.Errorf("there is already a team called %s. Leave out the goal to go on with it, "+
				"or give --team another name", taken.Name)
		}
		return name, err
	}
	first := nameFor(s.saved.Goal)
	name := first
	for n := 2; ; n++ {
		team, err := s.openTeam(ctx, name)
		if err != nil {
			return "", err
		}
		hasBranch, err := s.project.Repo.HasBranch(ctx, name)
		if err != nil || team == nil && !hasBranch {
			return name, err
		}
		name = fmt.Sprintf("%s-%d", first, n)
	}
}

// nameFor makes a team's name from the first words of its goal.
func nameFor(goal string) string {
	const longest = 30
	words := strings.FieldsFunc(strings.ToLower(goal), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit)
	})
	var name []rune
	for _, word := range words {
		longer := append(slices.Clone(name), []rune("-"+word)...)
		if len(longer) > 1+longest && len(name) > 0 {
			break
		}
		name = longer[:min(len(longer), 1+longest)]
	}
	reserved := []string{"", wire.NameUser, wire.NameSystem, wire.NameNobody}
	if chosen := strings.TrimPrefix(string(name), "-"); !slices.Contains(reserved, chosen) {
		return chosen
	}
	return "team"
}

// createTeam is the first step that starts or spends anything, so the last checks come at its head.
func (s *session) createTeam(ctx context.Context) error {
	s.limitAgents(nil)
	if err := s.project.CheckTeam(ctx, s.saved.Team, nil); err != nil {
		return err
	}
	uncommitted, err := s.project.UncommittedWarning(ctx)
	if err != nil {
		return err
	}
	s.screen.warn(uncommitted)
	if err := s.tryCheck(ctx); err != nil {
		return err
	}

	// The file comes first, so that no kill leaves a team that cannot go on.
	s.saved.Started = time.Now()
	if err := s.saved.write(); err != nil {
		return err
	}
	settings := s.settings()
	settings.MergeQueue = new(true)
	settings.LoopBrake = new(true)
	created, err := s.client.TeamCreate(ctx, wire.TeamCreateArgs{
		Name:           s.saved.Team,
		Prompt:         s.saved.Goal,
		LeadAgent:      s.saved.Agents[0],
		SettingsChange: settings,
	})
	if _, refused := err.(*client.Error); refused { //nolint:errorlint // a wrapped one is no answer, but a wait that ended
		_ = os.Remove(s.saved.path())
	}
	if err != nil {
		return err
	}
	for _, warning := range created.Warnings {
		s.screen.warn(warning)
	}
	s.client.Team = created.Team
	s.began = time.Now()
	if created.Team == s.saved.Team {
		return nil
	}
	_ = os.Remove(s.saved.path()) // the server has tidied the name
	s.saved.Team = created.Team
	return s.saved.write()
}

// settings are those that the flags change.
func (s *session) settings() wire.SettingsChange {
	return wire.SettingsChange{Review: s.options.Review, BudgetUSD: s.options.Budget, Agents: s.saved.Agents}
}

func (s *session) tryCheck(ctx context.Context) error {
	if check := s.project.Check(); check != "" {
		s.screen.print("Trying `" + terminal.Line(check) + "` on your last commit…\n")
	}
	warning, err := s.project.Try(ctx, s.client.Token)
	s.screen.warn(warning)
	return err
}

func (s *session) resumeTeam(ctx context.Context, status *wire.TeamStatus) error {
	s.limitAgents(status.Members)
	if err := s.project.CheckTeam(ctx, status.Name, status); err != nil {
		return err
	}
	if s.options.Check != nil {
		if err := s.tryCheck(ctx); err != nil {
			return err
		}
	}
	if _, err := s.client.TeamUpdate(ctx, wire.TeamUpdateArgs{SettingsChange: s.settings()}); err != nil {
		return err
	}
	s.saved.Started = time.Now()
	if err := s.saved.write(); err != nil {
		return err
	}
	if _, err := s.client.TeamUpdate(ctx, wire.TeamUpdateArgs{Paused: new(false)}); err != nil {
		return fmt.Errorf("cannot go on: %w\nA higher budget is given as in: %s --budget 40", err, s.goOnCommand())
	}
	s.began = time.Now()

	// Only a message starts a member that has failed, and the user may have mended the cause by now.
	for _, member := range status.Members {
		if member.Role != wire.RoleLead || member.Status != wire.MemberFailed {
			continue
		}
		s.leadWasFailed = true
		_, err := s.client.SendMessage(ctx, wire.SendMessageArgs{To: member.Name, Body: "Go on with the goal."})
		return err
	}
	return nil
}

// introduce says what is about to happen, and where to watch it.
func (s *session) introduce(ctx context.Context) {
	check := s.project.Check()
	if check == "" {
		check = "none, so work is merged untested. Give one as in --check 'make test'"
	}
	agents := strings.Join(s.saved.Agents, ", ")
	if !s.goesOn {
		agents += "; " + s.saved.Agents[0] + " leads"
	}
	s.screen.print("\n" + s.screen.facts([][2]string{
		{"Team", s.saved.Team},
		{"Goal", terminal.Clip(terminal.Line(s.saved.Goal), 200)},
		{"Branch", git.Branch(s.saved.Team)},
		{"Agents", agents},
		{"Check", check},
		{"Dashboard", s.link(ctx)},
	}) + "\n")
}

// link signs a browser in only if a person is reading. In a log it would sign in whoever reads that first.
func (s *session) link(ctx context.Context) string {
	page := "/teams/" + url.PathEscape(s.saved.Team)
	if term.IsTerminal(int(os.Stdout.Fd())) {
		if signIn, err := s.client.SignInPath(ctx); err == nil {
			return s.client.URL + signIn + "&next=" + url.QueryEscape(page)
		}
	}
	return s.client.URL + page + " (`teamboard open` signs you in)"
}
