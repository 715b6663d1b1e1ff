package db

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// formatTable lists the migrations that a database has had. The number of the last is its format.
const formatTable = "teamboard_format"

func checkFormat(stored, known int64) error {
	if stored > known {
		return fmt.Errorf("it is in format %d, from a newer teamboard; this one reads up to format %d, and has changed nothing. Upgrade teamboard", stored, known)
	}
	return nil
}

// migrate brings the schema up to date. It leaves a newer one untouched.
func migrate(ctx context.Context, dialect goose.Dialect, pool *sql.DB, files fs.FS) error {
	provider, err := goose.NewProvider(dialect, pool, files, goose.WithTableName(formatTable))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if err := checkFormat(stored, known); err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
