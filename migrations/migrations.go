// Package migrations holds the tables, triggers and views, in one folder per engine.
//
// Format 1 is one file. Each later format is a folder, such as 0002, with a file of plain SQL for each
// topic. A format's files run in the order of their names, in one transaction.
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
