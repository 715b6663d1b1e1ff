package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/terminal"
)

// setupPatience bounds the calls that make or revoke tokens.
const setupPatience = 15 * time.Second

type setup struct {
	harness.Options
	members        []string
	print, noToken bool

	dir string
	out io.Writer
}

// setupTarget is one agent program that is being set up.
type setupTarget struct {
	*harness.Harness
	members []string // none for a harness token
	plan    *harness.Plan
	logins  harness.Logins
}

func init() {
	var s setup
	cmd := &cobra.Command{
		Use:   "setup HARNESS[=MEMBER,…]…",
		Short: "Connect agent programs in this project: " + strings.Join(harness.Names(), ", "),
		Long: `Connect agent programs to teamboard in the current folder.

It adds an MCP server and hooks to the project's settings and keeps all else in
them. Tokens are saved with your own settings, outside the project. A program
with no member gets a harness token, with which it creates a team and leads it.`,
		Example: `  teamboard setup claude                                   # a lead, with subagents
  teamboard setup claude=lead codex=ada,bob --team apollo  # a terminal for each member
  teamboard setup gemini --no-token                        # for agents that bring a token
  teamboard setup claude --wrap                            # let steers end other MCP servers' calls`,
		ValidArgs: harness.Names(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("name a harness: %s", strings.Join(harness.Names(), ", "))
			}
			return nil
		},
		RunE: s.run,
	}
	addClientFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&s.members, "member", nil, "act as this member of --team; repeat it for each harness in turn")
	flags.BoolVar(&s.noToken, "no-token", false, "write only the project's files; needs no server")
	flags.BoolVar(&s.print, "print", false, "show the files as they would be, and change nothing")
	flags.BoolVar(&s.Remove, "remove", false, "undo all that setup has done")
	flags.StringSliceVar(&s.Wrap, "wrap", nil,
		"put the project's other MCP servers, or with =`NAMES` just those, behind teamboard proxy")
	flags.StringSliceVar(&s.Unwrap, "unwrap", nil, "undo --wrap, for all servers or =`NAMES`")
	flags.Lookup("wrap").NoOptDefVal = harness.AllServers
	flags.Lookup("unwrap").NoOptDefVal = harness.AllServers
	cmd.MarkFlagsMutuallyExclusive("remove", "wrap", "unwrap")
	cmd.MarkFlagsMutuallyExclusive("remove", "member", "no-token")
	register(groupAgents, cmd)
}

func (s *setup) run(cmd *cobra.Command, args []string) error {
	s.out = cmd.OutOrStdout()
	targets, err := s.targetsOf(cmd, args)
	if err != nil {
		return err
	}
	if err := s.plan(targets); err != nil {
		return err
	}
	if s.print {
		for _, t := range targets {
			s.show(t.plan)
		}
		return nil
	}
	for _, t := range targets {
		t.logins, err = t.Logins(s.dir)
		if err != nil {
			return err
		}
	}

	ctx, cancel := context.WithTimeout(cmd.Context(), setupPatience)
	defer cancel()
	if !s.Remove && !s.noToken {
		if err := s.logIn(ctx, cmd, targets); err != nil {
			return err
		}
	}
	for _, t := range targets {
		if err := s.apply(t.plan); err != nil {
			return err
		}
		if !s.Remove {
			s.advise(t)
		} else if err := s.logOut(ctx, cmd, t); err != nil {
			return err
		}
	}
	if !s.Remove {
		s.say("`teamboard doctor` checks it all.")
	}
	return nil
}

// targetsOf reads which programs are to be which members.
func (s *setup) targetsOf(cmd *cobra.Command, args []string) ([]*setupTarget, error) {
	flagged := slices.DeleteFunc(s.members, func(member string) bool { return member == "" })
	if len(flagged) > 0 && len(args) > 1 && len(flagged) != len(args) {
		return nil, errors.New("say which harness is which member, as in: claude=lead codex=ada,bob")
	}
	var targets []*setupTarget
	var everyone []string
	for i, arg := range args {
		name, list, _ := strings.Cut(arg, "=")
		h, err := harness.Find(name)
		if err != nil && len(s.Wrap)+len(s.Unwrap) > 0 {
			return nil, fmt.Errorf("%w. (To name servers, write --wrap=NAME.)", err)
		}
		if err != nil {
			return nil, err
		}
		members := trimmed(strings.Split(list, ","))
		switch {
		case len(args) == 1:
			members = append(members, flagged...)
		case len(flagged) > 0:
			members = append(members, flagged[i])
		}
		if err := s.checkMembers(cmd, h, members); err != nil {
			return nil, err
		}
		for _, member := range members {
			if slices.Contains(everyone, harness.PlainName(member)) {
				return nil, fmt.Errorf("%s is named twice: a member works in one terminal", terminal.Quote(member))
			}
			everyone = append(everyone, harness.PlainName(member))
		}

		at := slices.IndexFunc(targets, func(t *setupTarget) bool { return t.Harness == h })
		if at < 0 {
			targets = append(targets, &setupTarget{Harness: h, members: members})
		} else {
			targets[at].members = append(targets[at].members, members...)
		}
	}
	return targets, nil
}

func (s *setup) checkMembers(cmd *cobra.Command, h *harness.Harness, members []string) error {
	switch {
	case len(members) == 0 && (cmd.Flags().Changed("team") || cmd.Flags().Changed("as")):
		return fmt.Errorf("say which member the agent is, with %s=NAME or --member NAME (`lead` for the lead)", h.Name)
	case len(members) > 0 && (s.Remove || s.noToken):
		return fmt.Errorf("--remove and --no-token take no member: write %s alone", h.Name)
	}
	return nil
}

// plan works out every file before any is written.
func (s *setup) plan(targets []*setupTarget) (err error) {
	s.dir, err = os.Getwd()
	if err != nil {
		return err
	}
	s.Program, err = harness.Program()
	if err != nil {
		return err
	}
	for _, t := range targets {
		t.plan, err = t.Plan(s.dir, s.Options)
		if err != nil {
			return fmt.Errorf("%s. Nothing was changed: put that right and run this again", terminal.Line(err.Error()))
		}
	}
	return nil
}

func (s *setup) apply(plan *harness.Plan) error {
	if err := plan.Apply(); err != nil {
		return err
	}
	for _, file := range plan.Files {
		switch {
		case !file.Changed():
			s.say("%s needs no change.", file.Name)
		case file.New == nil:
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
