// Package migrations holds the tables, triggers and views, in one folder per engine.
package migrations

import (
	"embed"
	"io/fs"
)

//go:embed sqlite postgres
var files embed.FS

// The migrations of each engine.
var (
	SQLite, _   = fs.Sub(files, "sqlite")
	Postgres, _ = fs.Sub(files, "postgres")
)
