package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/cmd/teamboard/internal/demo"
)

func init() {
	var listen string
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch and steer a scripted team on a throwaway server",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return demo.Run(ctx, listen, func(d demo.Details) {
				fmt.Fprintf(cmd.OutOrStdout(), `A team of five is at work. Its agents are scripted: they use the real API, but no model.

    %s

It will need you for a permission, a question and a review. You can also steer anyone: they know
"stop", "go on", "faster" and "slower", and take note of anything else.

The link works once. For another, or to use any other command on this team:

    teamboard open --url %s --token %s

Ctrl-C ends the demo and deletes its data.
`, d.Link, d.URL, d.Token)
				if !printOnly {
					openBrowser(d.Link)
				}
			})
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "the address to listen on; port 0 is any free one")
	cmd.Flags().BoolVar(&printOnly, "no-browser", false, "only print the link")
	register(groupOperate, cmd)
}
