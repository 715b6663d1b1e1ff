package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
)

// Transfer copies the SQLite database at path, all or nothing, into the
// PostgreSQL database at url, which must be empty. It returns each table's rows.
func Transfer(ctx context.Context, path, url string) (rows map[string]int64, err error) {
	config, err := parsePostgresURL(url)
	if err != nil {
		return nil, err
	}
	schema, err := CurrentSchema()
	if err != nil {
		return nil, err
	}
	source, err := OpenSQLite(ctx, path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, cannotUse(config.ConnConfig, "--to", err)
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if err := checkVacant(ctx, conn, schema); err != nil {
		return nil, cannotUse(config.ConnConfig, "--to", err)
	}
	target, err := OpenPostgres(ctx, url, "") // makes the tables
	if err != nil {
		return nil, err
	}
	defer target.Close()

	// As a write, it keeps other programs from adding to the source what the copy would miss.
	err = source.Write(ctx, NoTeam, func(from *Tx) error {
		return pgx.BeginFunc(ctx, conn, func(to pgx.Tx) (err error) {
			rows, err = copyTables(ctx, from, to, schema)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("the copy failed, and the SQLite database is as it was: %w", err)
	}
	return rows, nil
}

func copyTables(ctx context.Context, from *Tx, to pgx.Tx, schema Schema) (rows map[string]int64, err error) {
	if _, err := to.Exec(ctx, `LOCK TABLE `+strings.Join(schema.names(), ", ")); err != nil {
		return nil, err
	}
	// Something may have come since the first look.
	if err := checkVacant(ctx, to.Conn(), schema); err != nil {
		return nil, err
	}
	rows = map[string]int64{}
	for _, table := range schema.Tables {
		// The engines store the search index differently, and it fills itself again.
		if strings.HasPrefix(table.Name, "search_") {
			continue
		}
		rows[table.Name], err = copyTable(ctx, from, to, table)
		if err != nil {
			return nil, fmt.Errorf("in the table %s: %w", table.Name, err)
		}
	}
	return rows, nil
}

func (s Schema) names() (names []string) {
	for _, table := range s.Tables {
		names = append(names, table.Name)
	}
	return names
}

// checkVacant lets through a database with no tables, or with only ours, empty and with no server on them.
func checkVacant(ctx context.Context, conn *pgx.Conn, schema Schema) error {
	const advice = "Create a new, empty database and migrate to that"
	var tables []string
	var served bool
	err := conn.QueryRow(ctx, `SELECT
		array(SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() AND tablename <> $1
			ORDER BY tablename <> 'teams', 1),
		EXISTS (`+selectNodes+`)`, formatTable).Scan(&tables, &served)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if !slices.Contains(schema.names(), table) {
			return fmt.Errorf("it is not empty: it has a table %q. %s", table, advice)
		}
		var hasRows bool
		if err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+table+`)`).Scan(&hasRows); err != nil {
			return err
		}
		if hasRows {
			return fmt.Errorf("it already has data, in the table %s. %s", table, advice)
		}
	}
	if served {
		return errors.New("a teamboard server is running on it. Stop that first")
	}
	return nil
}

// copyTable copies with the triggers off, or they would log each row again.
// That takes the table's owner, where session_replication_role would take a superuser.
func copyTable(ctx context.Context, from *Tx, to pgx.Tx, table Table) (copied int64, err error) {
	alter := `ALTER TABLE ` + table.Name
	if _, err := to.Exec(ctx, alter+` DISABLE TRIGGER USER`); err != nil {
		return 0, err
	}
	rows, err := from.session.query(`SELECT `+strings.Join(table.Columns, ", ")+` FROM `+table.Name, nil)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	values := make([]any, len(table.Columns))
	pointers := make([]any, len(table.Columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	copied, err = to.CopyFrom(ctx, pgx.Identifier{table.Name}, table.Columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(pointers...)
		for i, value := range values {
			// SQLite's triggers cannot check the encoding of what other programs write.
			if text, ok := value.(string); ok && !utf8.ValidString(text) {
				values[i] = strings.ToValidUTF8(text, "\uFFFD")
			}
		}
		return values, err
	}))
	if err != nil {
		return 0, err
	}
	finish := alter + ` ENABLE TRIGGER USER; ANALYZE ` + table.Name
	if slices.Equal(table.Key, []string{"id"}) {
		// A purged team's ids stay used. Unlike setval, RESTART is undone if the transaction fails.
		highest := from.Int(`SELECT max(id) FROM ` + table.Name)
		lastGiven := from.Int(`SELECT seq FROM sqlite_sequence WHERE name = $1`, table.Name)
		finish += fmt.Sprintf(`; %s ALTER COLUMN id RESTART WITH %d`, alter, max(highest, lastGiven)+1)
	}
	if from.Failed() {
		return 0, from.err
	}
	_, err = to.Exec(ctx, finish)
	return copied, err
}
