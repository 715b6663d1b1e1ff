package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/version"
)

func init() {
	root.Version = version.String()
	root.SetVersionTemplate("teamboard {{.Version}}\n")
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Args:  takesArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			format := "teamboard %s (%s, %s)\n"
			if asJSON {
				format = `{"version":%q,"go":%q,"platform":%q}` + "\n"
			}
			platform := runtime.GOOS + "/" + runtime.GOARCH
			_, err := fmt.Fprintf(cmd.OutOrStdout(), format, version.String(), runtime.Version(), platform)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, for programs")
	register(groupOperate, cmd)
}
