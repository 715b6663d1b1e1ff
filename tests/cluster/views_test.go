package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/teamboard/teamboard/internal/testbed"
)

// twins are a server on each engine, with the same teams.
type twins [2]*testbed.Server

func newTwins(t *testing.T, teams ...string) twins {
	t.Parallel()
	servers := twins{testbed.Start(t, testbed.SQLite), testbed.Start(t, testbed.Postgres)}
	for _, s := range servers {
		for _, name := range teams {
			team := s.NewTeamWith(t, args{"name": name, "offline_after": 3600}, "ada", "bob")
			write(team.Member("ada"), "a")
			write(team.Member("ada"), "5")
		}
	}
	return servers
}

// run sends a statement to both, and returns whether they took it.
func (servers twins) run(t *testing.T, statement string) (taken bool) {
	t.Helper()
	sqliteOut, sqliteErr := servers[0].SQL(t, statement+";")
	postgresOut, postgresErr := servers[1].SQL(t, statement+";")
	require.Equal(t, sqliteErr == nil, postgresErr == nil, "%s\nSQLite: %s\nPostgreSQL: %s", statement, sqliteOut, postgresOut)
	return sqliteErr == nil
}

// state returns what both have, which must be the same. The server's own notices are left out:
// it sends them a moment after a statement, so their place in the log varies.
func (servers twins) state(t *testing.T) string {
	t.Helper()
	const query = `
		SELECT t.name, l.type, l.actor, l.author, l.weight, l.member_id, l.name, l.number, l.detail
			FROM log l JOIN teams t ON t.id = l.team_id WHERE l.type NOT LIKE 'message.%' ORDER BY t.id, l.rev;
		SELECT t.name, e.key, v.version, v.written_by, v.size, v.value
			FROM versions v JOIN entries e ON e.id = v.entry_id JOIN teams t ON t.id = e.team_id ORDER BY t.id, e.key, v.version;
		SELECT team, key, value, version, written_by FROM board JOIN teams t ON t.handle = team ORDER BY t.id, key;
		SELECT team, member, status, note FROM roster JOIN teams t ON t.handle = team ORDER BY t.id, member;`
	var states [2]string
	for i, s := range servers {
		var err error
		states[i], err = s.SQL(t, query)
		require.NoError(t, err, states[i])
	}
	require.Equal(t, states[0], states[1], "the expected is SQLite's")
	return states[0]
}

func TestViewsFindATeamAsTheAPIDoes(t *testing.T) {
	servers := newTwins(t, "g", "äpfel", "Straße", "οδός", "Команда")
	for spelling, team := range map[string]string{
		"@g": "g", "@G": "g", "＠Ｇ": "g", "ÄPFEL": "äpfel", "STRASSE": "Straße", "straße": "Straße",
		"ΟΔΌΣ": "οδός", "кОМАНДА": "Команда",
		"@G ": "g", //nolint:gocritic // The space is the point.
	} {
		require.True(t, servers.run(t, fmt.Sprintf(`INSERT INTO board (team, key, value) VALUES ('%s', 'k', 'new')`, spelling)), spelling)
		// This names the team that the key is in, so the key does not move.
		update := fmt.Sprintf(`UPDATE board SET team = '%[1]s', value = '%[1]s' WHERE team = '%s' AND key = 'k'`, spelling, team)
		require.True(t, servers.run(t, update))
		for _, s := range servers {
			require.Equal(t, spelling, s.Operator(t).Call("read_blackboard", args{"team": spelling, "key": "k"}).Str("value"))
		}
	}
	require.NotContains(t, servers.state(t), "key.deleted")
}

func TestSameStatementsGiveTheSameLogOnBothEngines(t *testing.T) {
	servers := newTwins(t, "g", "äpfel", "closed")
	for _, s := range servers {
		s.Operator(t).Call("team_delete", args{"team": "closed"})
	}
	for _, statement := range []string{
		`UPDATE board SET key = 5, value = 6 WHERE team = 'g' AND key = '5'`,
		`UPDATE board SET team = 'ÄPFEL' WHERE team = 'g' AND key = 'a'`,
		`INSERT INTO board (team, key, value) VALUES ('g', 'a', 'one'), ('g', 'b', 'two')`,
		`UPDATE board SET value = value || ' more' WHERE team = 'g' AND key = 'b'`,
	} {
		require.True(t, servers.run(t, statement), statement)
	}
	before := servers.state(t)
	require.False(t, servers.run(t, `UPDATE board SET key = CASE key WHEN 'a' THEN 'b' ELSE 'a' END WHERE team = 'g' AND key >= 'a'`))
	require.Equal(t, before, servers.state(t))

	taken := 0
	const statements = 60
	for seed := range statements {
		if servers.run(t, anyStatement.Example(seed)) {
			taken++
		}
	}
	servers.state(t)
	require.Greater(t, taken, statements/3, "few statements were taken, so little was compared")
	require.Less(t, taken, statements)
}

// anyStatement changes at most one row, since neither engine promises an order among several.
var anyStatement = rapid.Custom(func(t *rapid.T) string {
	oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }
	someOf := func(choices ...string) string {
		return strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(choices), 1, -1, rapid.ID).Draw(t, ""), ", ")
	}
	team := oneOf(`'g'`, `'@G'`, `'äpfel'`, `' ÄPFEL'`, `'g'`, `'closed'`, `'none'`, `NULL`)
	key := oneOf(`'a'`, `'b'`, `5`, `'é/x'`, `'a'`, `'b'`, `''`, `'a/../b'`)
	value := oneOf(`'x'`, `'xé'`, `''`, `7`, `'x'`, `NULL`)
	author := oneOf(`'ci'`, `'ada'`, `''`, `NULL`)
	inTeam := `WHERE team = ` + oneOf(`'g'`, `'äpfel'`, `'g'`, `'closed'`)
	oneKey := inTeam + ` AND key = ` + oneOf(`'a'`, `'b'`, `'5'`)
	oneMember := inTeam + ` AND member = ` + oneOf(`'ada'`, `'bob'`)
	status := oneOf(`'busy'`, `'idle'`, `'done'`, `'failed'`, `'blocked'`, `'removed'`, `NULL`)
	return oneOf(
		`UPDATE board SET `+someOf(`team = `+team, `key = `+key, `value = `+value, `written_by = `+author)+` `+oneKey,
		`INSERT INTO board (team, key, value, written_by) VALUES (`+strings.Join([]string{team, key, value, author}, ", ")+`)`,
		`UPDATE roster SET `+someOf(`status = `+status, `note = `+value)+` `+oneMember,
		`UPDATE board SET value = value || 'y' `+oneKey,
		`DELETE FROM board `+oneKey,
		`UPDATE roster SET role = 'lead' `+oneMember,
	)
})
