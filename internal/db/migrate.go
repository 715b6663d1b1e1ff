package db

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// migrate brings the schema up to date. It leaves a newer one untouched.
func migrate(ctx context.Context, dialect goose.Dialect, pool *sql.DB, files fs.FS) error {
	provider, err := goose.NewProvider(dialect, pool, files, goose.WithTableName("teamboard_format"))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it is in format %d, from a newer teamboard; this one reads up to format %d. Upgrade teamboard", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}
