package db

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/pressly/goose/v3"
)

// formatTable lists the migrations that a database has had. The number of the last is its format.
const formatTable = "teamboard_format"

func checkFormat(stored, known int64) error {
	if stored > known {
		return fmt.Errorf("it is in format %d, from a newer teamboard; this one reads up to format %d, "+
			"and has changed nothing. Upgrade teamboard", stored, known)
	}
	return nil
}

// migrate brings the schema up to date. It leaves a newer one untouched.
func migrate(ctx context.Context, dialect goose.Dialect, pool *sql.DB, files fs.FS) error {
	folders, err := folderMigrations(files)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, pool, files,
		goose.WithTableName(formatTable),
		goose.WithGoMigrations(folders...),
		// A program that embeds the server may have registered migrations for a database of its own.
		goose.WithDisableGlobalRegistry(true))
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

// folderMigrations makes one migration of each numbered folder. goose itself reads only single files.
func folderMigrations(files fs.FS) ([]*goose.Migration, error) {
	folders, err := fs.Glob(files, "[0-9][0-9][0-9][0-9]")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for _, folder := range folders {
		format, err := strconv.ParseInt(folder, 10, 64)
		if err != nil {
			return nil, err
		}
		up := func(ctx context.Context, tx *sql.Tx) error { return runFolder(ctx, tx, files, folder) }
		migrations = append(migrations, goose.NewGoMigration(format, &goose.GoFunc{RunTx: up}, nil))
	}
	return migrations, nil
}

func runFolder(ctx context.Context, tx *sql.Tx, files fs.FS, folder string) error {
	names, err := fs.Glob(files, folder+"/*.sql") // sorted by name
	if err != nil {
		return err
	}
	for _, name := range names {
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("in %s: %w", name, err)
		}
	}
	return nil
}
