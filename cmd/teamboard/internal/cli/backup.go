package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/server"
	"github.com/teamboard/teamboard/internal/terminal"
)

const usePgDump = "To back up PostgreSQL, use pg_dump"

func init() {
	var dir string
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the SQLite database to one file, while the server runs",
		Long: `Copy the SQLite database to one consistent file. The server may be running.
An earlier backup at FILE is replaced.

To restore: stop the server, delete teamboard.db-wal and teamboard.db-shm from the data folder
if they are there, and put FILE in place as teamboard.db.

` + usePgDump + ".",
		Args: takesArgs(1, 1),
		RunE: func(cmd *cobra.Command, words []string) error {
			if strings.TrimSpace(os.Getenv("TEAMBOARD_DB")) != "" {
				return errors.New("TEAMBOARD_DB is set, and this command backs up SQLite. " + usePgDump)
			}
			if strings.TrimSpace(words[0]) == "" || words[0] == "-" {
				return errors.New("name the file to write: a backup cannot go to stdout")
			}
			if err := flagsFromEnv(cmd, "data"); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			path, err := existingDatabase(dir)
			if err := cmp.Or(err, server.CheckCurrent(dir)); err != nil {
				return fmt.Errorf("%w. %s", err, usePgDump)
			}
			if err := db.BackUp(ctx, path, words[0]); err != nil {
				return err
			}
			fmt.Println(terminal.Line("Backed up " + path + " to " + words[0] + "."))
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "data", endpoint.DefaultData(), "the server's data folder ($TEAMBOARD_DATA)")
	register(groupOperate, cmd)
}

// existingDatabase returns the path of the SQLite database in a data folder.
func existingDatabase(dir string) (string, error) {
	path := filepath.Join(dir, server.DatabaseFile)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.Size() == 0 {
		return "", fmt.Errorf("there is no database at %s. Name the server's data folder with --data", path)
	}
	return path, err
}
