package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/terminal"
)

// setupPatience bounds the calls that make or revoke a token.
const setupPatience = 15 * time.Second

type setup struct {
	harness.Options
	member         string
	print, noToken bool

	harness *harness.Harness
	dir     string
	out     io.Writer
}

func init() {
	var s setup
	cmd := &cobra.Command{
		Use:   "setup HARNESS",
		Short: "Connect an agent program in this project: " + strings.Join(harness.Names(), ", "),
		Long: `Connect an agent program to teamboard in the current folder.

It adds an MCP server and hooks to the project's settings and keeps all else in
them. The token is saved with your own settings, outside the project. By default
it is a harness token, with which the agent creates a team and leads it.`,
		Example: `  teamboard setup claude                            # a lead, with subagents
  teamboard setup codex --team apollo --member ada  # one member of a team
  teamboard setup codex --no-token                  # for the runner, which brings tokens
  teamboard setup claude --wrap                     # let steers end other MCP servers' calls`,
		ValidArgs: harness.Names(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one harness: %s. (To name servers, write --wrap=NAME.)", strings.Join(harness.Names(), ", "))
			}
			return nil
		},
		RunE: s.run,
	}
	addClientFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.member, "member", "", "act as this member of --team, with a token for it alone")
	flags.BoolVar(&s.noToken, "no-token", false, "write only the project's files; needs no server")
	flags.BoolVar(&s.print, "print", false, "show the files as they would be, and change nothing")
	flags.BoolVar(&s.Remove, "remove", false, "undo all that setup has done")
	flags.StringSliceVar(&s.Wrap, "wrap", nil, "put the project's other MCP servers, or with =`NAMES` just those, behind teamboard proxy")
	flags.StringSliceVar(&s.Unwrap, "unwrap", nil, "undo --wrap, for all servers or =`NAMES`")
	flags.Lookup("wrap").NoOptDefVal = harness.AllServers
	flags.Lookup("unwrap").NoOptDefVal = harness.AllServers
	cmd.MarkFlagsMutuallyExclusive("remove", "wrap", "unwrap")
	cmd.MarkFlagsMutuallyExclusive("remove", "member", "no-token")
	register(groupAgents, cmd)
}

func (s *setup) run(cmd *cobra.Command, args []string) (err error) {
	if s.harness, err = harness.Find(args[0]); err != nil {
		return err
	}
	if s.member == "" && (cmd.Flags().Changed("team") || cmd.Flags().Changed("as")) {
		return errors.New("say which member the agent is, with --member NAME (`lead` for the lead)")
	}
	if s.dir, err = os.Getwd(); err != nil {
		return err
	}
	if s.Program, err = harness.Program(); err != nil {
		return err
	}
	s.out = cmd.OutOrStdout()
	plan, err := s.harness.Plan(s.dir, s.Options)
	if err != nil {
		return fmt.Errorf("%s. Nothing was changed: put that right and run this again", terminal.Line(err.Error()))
	}
	if s.print {
		s.show(plan)
		return nil
	}
	logins, err := s.harness.Logins(s.dir)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), setupPatience)
	defer cancel()
	if s.Remove {
		return s.remove(ctx, cmd, plan, logins)
	}
	wrapsOnly := len(s.Wrap)+len(s.Unwrap) > 0 && s.member == "" && len(logins) > 0
	if !s.noToken && !wrapsOnly {
		if logins, err = s.logIn(ctx, cmd, logins); err != nil {
			return err
		}
	}
	if err := s.apply(plan); err != nil {
		return err
	}
	s.advise(logins)
	return nil
}

func (s *setup) say(format string, args ...any) {
	fmt.Fprintln(s.out, terminal.Line(fmt.Sprintf(format, args...)))
}

func (s *setup) show(plan *harness.Plan) {
	for _, file := range plan.Files {
		switch {
		case len(file.New) > 0:
			fmt.Fprintf(s.out, "==> %s <==\n%s\n", file.Name, terminal.Text(strings.ReplaceAll(string(file.New), "\r\n", "\n")))
		case file.Changed():
			fmt.Fprintf(s.out, "==> %s would be deleted <==\n", file.Name)
		}
	}
}

func (s *setup) apply(plan *harness.Plan) error {
	if err := plan.Apply(); err != nil {
		return err
	}
	for _, file := range plan.Files {
		switch {
		case !file.Changed():
			s.say("%s needs no change.", file.Name)
		case len(file.New) == 0:
			s.say("Deleted %s, which held nothing else.", file.Name)
		default:
			s.say("Wrote %s.", file.Name)
		}
	}
	for _, note := range plan.Notes {
		s.say("%s", note)
	}
	return nil
}

// logIn saves the login that the flags ask for. One that is saved and still works is kept.
func (s *setup) logIn(ctx context.Context, cmd *cobra.Command, logins harness.Logins) (harness.Logins, error) {
	c, err := clientFromFlags(cmd)
	if err != nil {
		return nil, err
	}
	if len(logins) > 0 && !cmd.Flags().Changed("url") {
		c.URL = logins[0].URL
	}
	login, ok := logins.Working(ctx, c, s.member)
	if !ok {
		if err := cmd.Flags().Set("url", c.URL); err != nil {
			return nil, err
		}
		if c, err = personClient(cmd); err == nil {
			login, err = s.harness.NewLogin(ctx, c, s.dir, s.member)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot make the agent's token, so nothing was changed (--no-token writes the files alone): %w", err)
		}
	}
	logins = logins.With(login)
	return logins, s.harness.SaveLogins(s.dir, logins)
}

func (s *setup) advise(logins harness.Logins) {
	h := s.harness
	login, saved := logins.For("")
	switch {
	case !saved:
		s.say("No token is saved: %s needs TEAMBOARD_TOKEN in its environment, as the runner gives it.", h.Title)
	case login.Member != "":
		s.say("%s is %s of team %s here, at %s.", h.Title, login.Member, login.Team, login.URL)
	default:
		s.say("%s can now create and lead teams at %s. Ask it to.", h.Title, login.URL)
		if h.HidesSubagents {
			s.say("Its hooks stay silent with this token, because they cannot tell a subagent from the lead. With --team and --member they work.")
		}
		if len(s.Wrap) > 0 {
			s.say("With this token the proxy cannot tell whose call it carries, so no steer ends one. With --team and --member it can.")
		}
	}
	for _, other := range logins[min(1, len(logins)):] {
		if other.Member != "" {
			s.say("To start it as %s instead, set TEAMBOARD_AS=%[1]s.", other.Member)
		}
	}
	if token := os.Getenv("TEAMBOARD_TOKEN"); saved && token != "" && token != login.Token {
		s.say("Unset TEAMBOARD_TOKEN before you start it, or it uses that token instead.")
	}
	s.say("Next: start `%s` in this folder. %s `teamboard doctor` checks it all.", h.Name, h.FirstStart)
}

func (s *setup) remove(ctx context.Context, cmd *cobra.Command, plan *harness.Plan, logins harness.Logins) error {
	if err := s.apply(plan); err != nil || len(logins) == 0 {
		return err
	}
	if err := s.harness.SaveLogins(s.dir, nil); err != nil {
		return err
	}
	s.say("Deleted the saved token.")
	if !cmd.Flags().Changed("url") {
		if err := cmd.Flags().Set("url", cmp.Or(os.Getenv("TEAMBOARD_URL"), logins[0].URL)); err != nil {
			return err
		}
	}
	person, noPerson := personClient(cmd)
	for _, login := range logins {
		if login.TokenID == "" {
			continue
		}
		err := noPerson
		if err == nil && person.URL != login.URL {
			err = fmt.Errorf("it is for %s", login.URL)
		}
		if err == nil {
			revoker := client.Client{URL: person.URL, Token: person.Token, Team: login.Team, Observe: true}
			err = revoker.Call(ctx, "token_revoke", map[string]any{"id": login.TokenID}, nil)
		}
		if err != nil {
			s.say("It was not revoked (%v). To do so: teamboard token revoke %s", err, login.TokenID)
		}
	}
	return nil
}
