package db

import (
	"context"
	"database/sql"
	"sync"

	"github.com/pressly/goose/v3"

	"github.com/teamboard/teamboard/migrations"
)

// Table is one of our tables, which both engines have alike.
type Table struct {
	Name    string
	Columns []string // but for the generated ones
	Key     []string
	// TeamOrder is the column that an index sorts one team's rows by, if there is one.
	TeamOrder string
}

// Schema is what the migrations make.
type Schema struct {
	Format int64
	Tables []Table
}

// CurrentSchema runs the migrations in memory. So nothing that walks the tables
// can miss a new one, or meet one that a user has added to the real database.
var CurrentSchema = sync.OnceValues(func() (schema Schema, err error) {
	ctx := context.Background()
	pool, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		return schema, err
	}
	defer pool.Close()
	pool.SetMaxOpenConns(1)
	if err := migrate(ctx, goose.DialectSQLite3, pool, migrations.SQLite); err != nil {
		return schema, err
	}
	err = look(ctx, pool, func(tx *Tx) error {
		schema.Format = storedFormat(tx)
		names := Column[string](tx, `SELECT name FROM pragma_table_list
			WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite_%' AND name <> $1 ORDER BY name`, formatTable)
		for _, name := range names {
			schema.Tables = append(schema.Tables, describeTable(tx, name))
		}
		return nil
	})
	return schema, err
})

func describeTable(tx *Tx, name string) Table {
	table := Table{
		Name:    name,
		Columns: Column[string](tx, `SELECT name FROM pragma_table_info($1) ORDER BY cid`, name),
		Key:     Column[string](tx, `SELECT name FROM pragma_table_info($1) WHERE pk > 0 ORDER BY pk`, name),
	}
	tx.Row(`SELECT second.name
		FROM pragma_index_list($1) i, pragma_index_info(i.name) first, pragma_index_info(i.name) second
		WHERE NOT i.partial AND first.seqno = 0 AND first.name = 'team_id' AND second.seqno = 1
		ORDER BY i."unique" DESC, i.name`, name).Scan(&table.TeamOrder)
	if len(table.Key) == 0 { // A full-text table's key is hidden.
		table.Key = []string{"docid"}
		table.Columns = append(table.Columns, "docid")
	}
	return table
}

func storedFormat(tx *Tx) int64 { return tx.Int(`SELECT max(version_id) FROM ` + formatTable) }

// look runs fn on a SQLite database that is not open as a [DB].
func look(ctx context.Context, pool *sql.DB, fn func(*Tx) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return sqliteTx(conn).run(fn, func(err error) error { return err })
}
