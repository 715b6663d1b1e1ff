package cluster

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const operatorToken = "TEAMBOARD_OPERATOR_TOKEN=the-secret-that-the-nodes-share"

func parse(t *testing.T, database string) *url.URL {
	t.Helper()
	address, err := url.Parse(database)
	require.NoError(t, err)
	return address
}

func withOption(t *testing.T, database, name, value string) string {
	t.Helper()
	address := parse(t, database)
	options := address.Query()
	options.Set(name, value)
	address.RawQuery = options.Encode()
	return address.String()
}

func TestNodesStartTogether(t *testing.T) {
	t.Parallel()
	database := testbed.NewDatabase(t)
	outputs := make([]testbed.Output, 6)
	for i := range outputs {
		cmd := testbed.Command(t, "serve", "--listen", "127.0.0.1:0", "--data", t.TempDir(), "--db", database)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, operatorToken), &outputs[i], &outputs[i]
		require.NoError(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() }) // It is killed.
	}
	for i := range outputs {
		testbed.Until(t, "the node speaks", func() bool { return outputs[i].String() != "" })
		require.Contains(t, outputs[i].String(), "listening on")
	}
	require.Equal(t, 1, connect(t, database).count(`SELECT count(*) FROM teamboard_format WHERE version_id = 1`))
}

// refusal returns what a server says that must not start.
func refusal(t *testing.T, env []string, flags ...string) string {
	t.Helper()
	cmd := testbed.Command(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--data", t.TempDir()}, flags...)...)
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	require.Error(t, err, "%s", out)
	return string(out)
}

func TestMissingOperatorTokenIsNamed(t *testing.T) {
	t.Parallel()
	require.Contains(t, refusal(t, nil, "--db", testbed.NewDatabase(t)), "set TEAMBOARD_OPERATOR_TOKEN")
}

func TestWrongURLNeverPrintsThePassword(t *testing.T) {
	t.Parallel()
	postgres := testbed.NewCluster(t)
	good := postgres.NewDatabase(t)
	address := parse(t, good)
	password, _ := address.User.Password()
	host, rest := address.Host, address.Host+address.Path+"?sslmode=disable"
	check := func(want string, flags ...string) {
		t.Helper()
		said := refusal(t, []string{operatorToken}, flags...)
		assert.Contains(t, said, want, flags)
		assert.NotContains(t, said, "hunter2", flags)
		assert.NotContains(t, said, password, flags)
	}
	const invalid = "URL is not valid"
	for database, want := range map[string]string{
		"postgres://postgres:hunter2@" + rest:                      "password authentication failed",
		"postgres://postgres@" + rest + "&password=hunter2":        "password authentication failed",
		strings.Replace(good, address.Path, "/absent", 1):          "does not exist",
		"postgres://postgres:hunter2@" + rest + "&sslmode=perhaps": invalid,
		"postgres://postgres:hunter2%zz@" + rest:                   invalid,
		"postgres://postgres:hunter2@127.0.0.1:port/db":            invalid,
		"postgress://postgres:hunter2@" + rest:                     invalid,
		"host=127.0.0.1 password=hunter2":                          invalid,
		// A sign in the password that is not encoded turns its parts into the host and the database.
		"postgres://" + host + "/hunter2@" + rest:            invalid,
		"postgres://postgres:x@" + host + "/hunter2@" + rest: invalid,
	} {
		check(want, "--db", database)
	}
	connect(t, good).run("CREATE ROLE guest LOGIN PASSWORD 'hunter2'")
	check("Make that user its owner", "--db", "postgres://guest:hunter2@"+rest)
	check("--db-direct", "--db", good, "--db-direct", "postgres://postgres:hunter2@"+rest)
	postgres.Stop(t)
	check("that it is running", "--db", good)
}
