package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/harness"
)

// harnessClient connects for an agent of h that works in dir. A token in a flag or
// the environment comes first; failing that it takes the one that setup has saved.
func harnessClient(cmd *cobra.Command, h *harness.Harness, dir string) (*client.Client, error) {
	c, err := clientFromFlags(cmd)
	if err != nil {
		return nil, err
	}
	// The runner's agents are other members than the one that the project was set up for.
	if h == nil || underRunner() {
		if c.Token == "" {
			return nil, fmt.Errorf("%w: set TEAMBOARD_TOKEN to the member's token (`teamboard token create --member NAME` makes one)", errNoToken)
		}
		return c, nil
	}
	logins, err := h.NearestLogins(dir)
	login, saved := logins.For(c.As)
	if saved && !cmd.Flags().Changed("url") {
		c.URL = login.URL
	}
	switch {
	case c.Token != "":
		return c, nil
	case err != nil:
		return nil, err
	case !saved:
		return nil, fmt.Errorf("%w: run `teamboard setup %s` in this project, or set TEAMBOARD_TOKEN", errNoToken, h.Name)
	case c.URL != login.URL: // a token goes only to the server that made it
		return nil, fmt.Errorf("%w for %s: the saved one is for %s. Unset TEAMBOARD_URL, or run `teamboard setup %s` again", errNoToken, c.URL, login.URL, h.Name)
	case !login.MayActAs(c.As):
		return nil, fmt.Errorf("%w for %q: check TEAMBOARD_AS, or run `teamboard setup %s --team TEAM --member NAME` for that member", errNoToken, c.As, h.Name)
	}
	c.Token = login.Token
	return c, nil
}

func underRunner() bool { return os.Getenv("TEAMBOARD_RUNNER") == "1" }
