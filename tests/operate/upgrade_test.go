package operate

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/migrations"
)

var update = flag.Bool("update", false, "write the current format's sample databases to testdata")

const howToChangeTheSchema = "A released format never changes: add a new one. " +
	"If this format is not released yet, run `make fixture`."

// A sample is written when its format is released, and from then on it pins that format's migrations.
// So the newest format may be without one, and may change until it has one.
func TestEveryFormatOpensWhole(t *testing.T) {
	t.Parallel()
	current, err := db.CurrentSchema()
	require.NoError(t, err)
	newest := int(current.Format)
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		fresh := testbed.Start(t, engine)
		if *update {
			sampleFiles{engine, newest}.write(t, fresh)
		}
		for format := 1; format <= newest; format++ {
			files := sampleFiles{engine, format}
			if format > 1 && format == newest && !files.exist() {
				t.Logf("format %d has no sample yet: run `make fixture` before it is released", format)
				continue
			}
			upgraded, saved := files.open(t)
			require.Equal(t, schemaOf(t, fresh), schemaOf(t, upgraded), howToChangeTheSchema)
			require.Equal(t, postgresDigest(t, format), saved.Postgres, howToChangeTheSchema)
			saved.check(t, upgraded)
		}
	})
}

// fixture goes with a database in testdata.
type fixture struct {
	sample
	// Postgres is a digest of that engine's migrations up to this format. It holds where PostgreSQL is not installed.
	Postgres string
}

// sampleFiles are the two files in testdata that keep a sample of one format on one engine.
type sampleFiles struct {
	engine testbed.Engine
	format int
}

func (f sampleFiles) database() string {
	if f.engine == testbed.Postgres {
		return fmt.Sprintf("testdata/format%d.postgres.sql", f.format)
	}
	return fmt.Sprintf("testdata/format%d.db", f.format)
}

func (f sampleFiles) fixture() string {
	if f.engine == testbed.Postgres {
		return fmt.Sprintf("testdata/format%d.postgres.json", f.format)
	}
	return fmt.Sprintf("testdata/format%d.json", f.format)
}

func (f sampleFiles) exist() bool {
	_, err := os.Stat(f.database())
	return !errors.Is(err, fs.ErrNotExist)
}

// write fills a fresh server with a sample, stops it and saves its database.
func (f sampleFiles) write(t *testing.T, s *testbed.Server) {
	kept, _ := newSample(t, s)
	s.Stop(t)
	if f.engine == testbed.Postgres {
		require.NoError(t, os.WriteFile(f.database(), []byte(dump(t, s)), 0o644))
	} else {
		succeeds(t, nil, "backup", "--data", s.DataDir, f.database())
	}
	text, err := json.MarshalIndent(fixture{kept, postgresDigest(t, f.format)}, "", "  ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(f.fixture(), append(text, '\n'), 0o644))
}

// open starts a server on a copy of the sample.
func (f sampleFiles) open(t *testing.T) (*testbed.Server, fixture) {
	var saved fixture
	require.NoError(t, json.Unmarshal(contents(t, f.fixture()), &saved))
	return testbed.StartWith(t, f.copy(t)), saved
}

// copy returns the settings of a server on a new copy of the sample.
func (f sampleFiles) copy(t *testing.T) testbed.Config {
	config := testbed.Config{Engine: f.engine, Args: []string{"--history", "forever"}}
	if f.engine == testbed.Postgres {
		config.DB = testbed.NewDatabase(t)
		query(t, &testbed.Server{Config: config}, string(contents(t, f.database())))
	} else {
		config.DataDir = dataDirWith(t, contents(t, f.database()))
	}
	return config
}

// unportable matches the lines of a dump that differ from run to run, or that an older psql would refuse.
var unportable = regexp.MustCompile(`(?m)^(\\(un)?restrict |SET transaction_timeout |-- Dumped ).*\n`)

func dump(t *testing.T, s *testbed.Server, flags ...string) string {
	flags = append(flags, "--no-owner", "--no-privileges", "--dbname", s.DB)
	out, err := exec.CommandContext(t.Context(), testbed.Need(t, "pg_dump"), flags...).CombinedOutput()
	require.NoError(t, err, string(out))
	return unportable.ReplaceAllString(string(out), "")
}

func schemaOf(t *testing.T, s *testbed.Server) []string {
	if s.Engine == testbed.Postgres {
		return essence(dump(t, s, "--schema-only", "--exclude-table", "teamboard_format*"))
	}
	return essence(query(t, s, `SELECT sql || ';' FROM sqlite_master
		WHERE sql IS NOT NULL AND tbl_name <> 'teamboard_format' AND name NOT LIKE 'search_terms_%' ORDER BY type, name`))
}

var sqlComment = regexp.MustCompile(`--.*`)

// essence drops the comments and the layout of SQL.
func essence(sql string) []string {
	words := strings.Fields(sqlComment.ReplaceAllString(sql, ""))
	return strings.SplitAfter(strings.Join(words, " "), ";")
}

func postgresDigest(t *testing.T, format int) string {
	names := []string{"0001_schema.sql"}
	for later := 2; later <= format; later++ {
		topics, err := fs.Glob(migrations.Postgres, fmt.Sprintf("%04d/*.sql", later))
		require.NoError(t, err)
		names = append(names, topics...)
	}
	digest := sha256.New()
	for _, name := range names {
		text, err := fs.ReadFile(migrations.Postgres, name)
		require.NoError(t, err)
		fmt.Fprint(digest, essence(string(text)))
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}
