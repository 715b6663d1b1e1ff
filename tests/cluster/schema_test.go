package cluster

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// Queries are written once, so the engines must agree on all that a query can name or rely on. Triggers and
// the full-text table are built differently, and the API suite holds them alike.
func TestSchemasAreAlike(t *testing.T) {
	t.Parallel()
	sqlite, postgres := testbed.Start(t, testbed.SQLite), testbed.Start(t, testbed.Postgres)
	const (
		sqliteTables   = ` pragma_table_list t WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND t.name <> 'teamboard_format'`
		postgresTables = ` pg_class t WHERE t.relnamespace = 'public'::regnamespace AND t.relkind = 'r' AND t.relname NOT IN ('teamboard_format', 'search_terms')`
	)
	for what, queries := range map[string][2]string{
		"columns: table, place, name, type, required, generated, default": {
			`SELECT t.name, c.cid + 1, c.name, replace(lower(c.type), 'integer', 'bigint'), c."notnull" OR c.pk > 0, c.hidden > 0, lower(coalesce(c.dflt_value, ''))
				FROM (SELECT t.name FROM` + sqliteTables + `) t, pragma_table_xinfo(t.name) c`,
			// A dropped column leaves a gap in PostgreSQL's numbers.
			`SELECT table_name, rank() OVER (PARTITION BY table_name ORDER BY ordinal_position),
				column_name, data_type, (is_nullable = 'NO')::int, (is_generated = 'ALWAYS')::int,
				regexp_replace(replace(coalesce(column_default, ''), '::text', ''), '^''(-\d+)''::integer$', '\1')
				FROM information_schema.columns WHERE table_schema = 'public' AND table_name IN (SELECT relname FROM` + postgresTables + `)`,
		},
		"indexes: table, name, unique, partial, columns": {
			`WITH t AS (SELECT t.name FROM` + sqliteTables + `)
				SELECT t.name, iif(i.origin = 'c', i.name, ''), i."unique", i.partial, (SELECT group_concat(name) FROM pragma_index_info(i.name))
				FROM t, pragma_index_list(t.name) i WHERE i.origin <> 'pk' UNION ALL
				SELECT t.name, 'primary', 1, 0, (SELECT group_concat(name) FROM (SELECT name FROM pragma_table_info(t.name) WHERE pk > 0 ORDER BY pk)) FROM t`,
			`SELECT indrelid::regclass, CASE WHEN indisprimary THEN 'primary' WHEN indexrelid IN (SELECT conindid FROM pg_constraint) THEN '' ELSE indexrelid::regclass::text END,
				indisunique::int, (indpred IS NOT NULL)::int, (SELECT string_agg(pg_get_indexdef(indexrelid, n, true), ',' ORDER BY n) FROM generate_series(1, indnatts) n)
				FROM pg_index WHERE indrelid IN (SELECT oid FROM` + postgresTables + `)`,
		},
		"views: name, place, column": {
			`SELECT v.name, c.cid + 1, c.name FROM sqlite_schema v, pragma_table_info(v.name) c WHERE v.name IN ('board', 'roster')`,
			`SELECT table_name, ordinal_position, column_name FROM information_schema.columns WHERE table_name IN ('board', 'roster')`,
		},
	} {
		rows := func(s *testbed.Server, query string) []string {
			out, err := s.SQL(t, query+";")
			require.NoError(t, err, out)
			require.NotEmpty(t, out)
			return slices.Sorted(strings.SplitSeq(strings.ReplaceAll(out, `"`, ""), "\n"))
		}
		assert.Equal(t, rows(sqlite, queries[0]), rows(postgres, queries[1]), "%s. The expected is SQLite's", what)
	}
}
