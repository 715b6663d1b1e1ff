package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/server"
	"github.com/teamboard/teamboard/internal/terminal"
)

const afterMigration = `Copied %s (%s in all). Tokens and cursors stay valid.

Start each node with --db and this URL, and with the same TEAMBOARD_OPERATOR_TOKEN. The operator's
token is not in the database: to keep it, set that variable to the contents of
%s, unless you already set it.

%s is left as a fallback. It gets no further writes, so do not serve it beside the new nodes.
`

func init() {
	var dir, url string
	cmd := &cobra.Command{
		Use:   "migrate --to postgres://…",
		Short: "Move a SQLite installation to PostgreSQL",
		Long: `Copy the data folder's SQLite database, all or nothing, to an empty PostgreSQL database.
Stop the server first. The password may be in PGPASSWORD or ~/.pgpass instead of the URL.`,
		// An argument is likely the URL, so it is not quoted back.
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, words []string) error {
			if len(words) > 0 || url == "" {
				return errors.New("name the target with --to, in quotes: " +
					"teamboard migrate --to 'postgres://user:password@host:5432/database'")
			}
			if err := flagsFromEnv(cmd, "data"); err != nil {
				return err
			}
			path, err := existingDatabase(dir)
			if err != nil {
				return err
			}
			unlock, err := server.LockDataDir(dir)
			if errors.Is(err, server.ErrRunning) {
				return fmt.Errorf("a server is running on the data folder %s. "+
					"Stop it first, or its later writes would be left behind", dir)
			}
			if err != nil {
				return err
			}
			defer unlock()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			copied, err := db.Transfer(ctx, path, url)
			if err != nil {
				return err
			}
			server.MarkSuperseded(dir)
			var rows int64
			for _, n := range copied {
				rows += n
			}
			fmt.Print(terminal.Text(fmt.Sprintf(afterMigration,
				prose.Count(int(copied["teams"]), "team"), prose.Count(int(rows), "row"),
				filepath.Join(dir, server.OperatorTokenFile), path)))
			return nil
		},
	}
	cmd.Flags().StringVar(&url, "to", "", "the postgres:// URL of an empty database, not through a pooler")
	cmd.Flags().StringVar(&dir, "data", endpoint.DefaultData(), "the server's data folder ($TEAMBOARD_DATA)")
	register(groupOperate, cmd)
}
