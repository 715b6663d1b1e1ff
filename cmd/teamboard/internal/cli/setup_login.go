package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/harness"
)

// logIn saves the logins that the arguments ask for, all or none. One that is saved and still works is kept.
func (s *setup) logIn(ctx context.Context, cmd *cobra.Command, targets []*setupTarget) error {
	given, err := clientFromFlags(cmd)
	if err != nil {
		return err
	}
	namesServer := cmd.Flags().Changed("url")
	var made harness.Logins
	for _, t := range targets {
		c := *given
		if len(t.logins) > 0 && !namesServer {
			c.URL = t.logins[0].URL
		}
		// The login that is saved last goes to the first terminal.
		for _, member := range slices.Backward(s.wanted(t, &c)) {
			login, works := t.logins.Working(ctx, &c, member)
			if !works {
				login, err = s.newLogin(ctx, cmd, t.Harness, c.URL, member)
				made = append(made, login)
			}
			if err != nil {
				s.revoke(ctx, cmd, made)
				const outcome = "so nothing was changed (--no-token writes the files alone)"
				return fmt.Errorf("cannot make the agent's token, %s: %w", outcome, err)
			}
			t.logins = t.logins.With(login)
		}
	}
	for _, t := range targets {
		if err := t.SaveLogins(s.dir, t.logins); err != nil {
			return err
		}
	}
	return nil
}

// wanted returns the members who need a login. An empty name stands for a harness token, or the token that was given.
func (s *setup) wanted(t *setupTarget, given *client.Client) []string {
	if len(t.members) > 0 {
		return t.members
	}
	// A run that only wraps, or only brings old files up to date, leaves the agent the member that it is.
	wraps := len(s.Wrap)+len(s.Unwrap) > 0
	installed, err := t.Inspect(s.dir)
	updates := err == nil && installed.Hooked && installed.Outdated && given.Token == ""
	if len(t.logins) > 0 && (wraps || updates) {
		return nil
	}
	return []string{""}
}

func (s *setup) newLogin(
	ctx context.Context, cmd *cobra.Command, h *harness.Harness, url, member string,
) (harness.Login, error) {
	if err := cmd.Flags().Set("url", url); err != nil {
		return harness.Login{}, err
	}
	person, err := personClient(cmd)
	if err != nil {
		return harness.Login{}, err
	}
	return h.NewLogin(ctx, person, s.dir, member)
}

// logOut deletes a program's saved logins, and revokes the tokens that setup made.
func (s *setup) logOut(ctx context.Context, cmd *cobra.Command, t *setupTarget) error {
	if len(t.logins) == 0 {
		return nil
	}
	if err := t.SaveLogins(s.dir, nil); err != nil {
		return err
	}
	s.say("Deleted the saved token.")
	if !cmd.Flags().Changed("url") {
		if err := cmd.Flags().Set("url", cmp.Or(os.Getenv("TEAMBOARD_URL"), t.logins[0].URL)); err != nil {
			return err
		}
	}
	s.revoke(ctx, cmd, t.logins)
	return nil
}

func (s *setup) revoke(ctx context.Context, cmd *cobra.Command, logins harness.Logins) {
	for _, login := range logins {
		if login.TokenID == "" {
			continue
		}
		if err := revokeLogin(ctx, cmd, login); err != nil {
			s.say("It was not revoked (%v). To do so: teamboard token revoke %s", err, login.TokenID)
		}
	}
}

func revokeLogin(ctx context.Context, cmd *cobra.Command, login harness.Login) error {
	person, err := personClient(cmd)
	if err != nil {
		return err
	}
	if person.URL != login.URL {
		return fmt.Errorf("it is for %s", login.URL)
	}
	var args wire.TokenRevokeArgs
	if err := args.ID.UnmarshalText([]byte(login.TokenID)); err != nil {
		return fmt.Errorf("its saved id must be %w", err)
	}
	// It calls once: the typed method would keep trying a server that has stopped.
	revoker := client.Client{URL: person.URL, Token: person.Token, Team: login.Team, Observe: true}
	return revoker.Call(ctx, "token_revoke", args, nil)
}
