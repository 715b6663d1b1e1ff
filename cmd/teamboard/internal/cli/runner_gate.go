package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/agent/session"
)

func init() {
	register(groupAgents, &cobra.Command{
		Use:    session.GateCommand,
		Hidden: true,
		RunE:   func(*cobra.Command, []string) error { return session.GateMain(os.Stdin, os.Stdout) },
	})
}
