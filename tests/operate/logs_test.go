package operate

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// logOf returns a text of about this size, in which no word comes twice.
func logOf(name string, size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "%s%d é%s%d\n", name, i, name, i)
	}
	return text.String()
}

func appendToLog(c testbed.Caller, text string) int {
	return c.Call("write_blackboard", args{"key": "log", "value": text, "mode": "append"}).Int("version")
}

func found(c testbed.Caller, query string) []string {
	return c.Call("search_blackboard", args{"query": query}).Pluck("matches", "key")
}

func TestEveryVersionOfALongLogComesBackWhole(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeam(t)
		random := rand.New(rand.NewPCG(1, 2))
		versions := []string{logOf("start", 15<<10)}
		put(team.Lead, "log", versions[0])
		for i := range 60 {
			last := versions[len(versions)-1]
			text := strings.Repeat("😀"+strconv.Itoa(i), []int{0, 1, 100, 1000}[random.IntN(4)])
			switch {
			case i%20 == 19:
				query(t, s, "UPDATE board SET value = value || '!' WHERE key = 'log'")
				versions = append(versions, last+"!")
			case i == 30:
				// What the row keeps of a long log is its start, so this looks like no change there.
				start := string([]rune(last)[:4096])
				put(team.Lead, "log", start)
				versions = append(versions, start)
			case i == 50:
				team.Lead.Call("delete_blackboard", args{"key": "log"})
				appendToLog(team.Lead, versions[0])
				versions = append(versions, versions[0])
			default:
				require.Equal(t, len(versions)+1, appendToLog(team.Lead, text))
				versions = append(versions, last+"\n"+text)
			}
			latest := versions[len(versions)-1]
			require.Equal(t, len(latest), team.Lead.Call("list_blackboard", nil).Int("keys.0.size"), "after step %d", i)
		}
		appendToLog(team.Lead, "the end")
		versions = append(versions, versions[len(versions)-1]+"\nthe end")

		require.True(t, versions[len(versions)-1] == query(t, s, "SELECT value FROM board"))
		for i, want := range versions {
			got := team.Lead.Call("read_blackboard", args{"key": "log", "version": i + 1, "limit": 1000, "offset": 0})
			value := got.Str("value")
			for got.Str("next_page") != "" {
				got = team.Lead.Call("read_blackboard", args{"key": "log", "limit": 1000, "page": got.Str("next_page")})
				value += got.Str("value")
			}
			require.True(t, want == value, "version %d has %d bytes, not %d", i+1, len(value), len(want))
		}
		require.Equal(t, len(versions), number(t, s, "SELECT count(*) FROM log WHERE type = 'key.written'"))
		raw := team.Lead.Request(http.MethodGet, "/v1/teams/"+team.Name+"/blackboard/log", "")
		require.True(t, versions[len(versions)-1] == raw.Body)
	})
}

// written is how many bytes the database stores for some work.
func written(t *testing.T, s *testbed.Server, work func()) int {
	if s.Engine == testbed.Postgres {
		// Other databases share the log, so this counts what the tables have grown by.
		const size = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"
		before := number(t, s, size)
		work()
		return number(t, s, size) - before
	}
	s.Restart(t) // The log starts empty.
	work()
	wal, err := os.Stat(databaseOf(s) + "-wal")
	require.NoError(t, err)
	return int(wal.Size())
}

func TestAppendingToALongLogCostsWhatIsAppended(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		const size, appends = 500 << 10, 5
		lead := s.NewTeam(t).Lead
		put(lead, "log", logOf("line", size))
		appendToLog(lead, "first")
		require.Equal(t, []string{"log"}, found(lead, "first"))
		lastDocument := number(t, s, "SELECT max(id) FROM search_docs")

		stored := written(t, s, func() {
			for i := range appends {
				appendToLog(lead, fmt.Sprint("appended", i))
			}
		})
		require.Less(t, stored, size, "all the appends together store less than the log once")

		require.Equal(t, []string{"log"}, found(lead, "appended4 line7"))
		require.LessOrEqual(t, number(t, s, fmt.Sprint("SELECT count(*) FROM search_docs WHERE id > ", lastDocument)), 3,
			"only the log's start and its end are indexed again")
	})
}

func TestSearchFindsWordsAnywhereInALargeValue(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		lead := s.NewTeam(t).Lead
		filler := strings.Repeat("and so on ", 5000)
		put(lead, "logs/build", "opening "+filler+"halfway there "+filler+"closing remark")
		put(lead, "logs/test", filler+filler+"closing")
		put(lead, "note", "closing")
		for query, keys := range map[string][]string{
			"closing": {"note", "logs/test", "logs/build"}, "opening": {"logs/build"}, "opening closing": {"logs/build"},
			"halfway remark": {"logs/build"}, "test closing": {"logs/test"}, "test remark": nil, "so": {"logs/build", "logs/test"},
		} {
			require.ElementsMatch(t, keys, found(lead, query), query)
		}
		match := lead.Call("search_blackboard", args{"query": "build remark halfway"}).Obj("matches.0")
		require.Contains(t, match.Str("snippet"), "so on halfway there")
		first := lead.Call("search_blackboard", args{"query": "closing", "prefix": "logs/", "limit": 1})
		second := lead.Call("search_blackboard", args{"query": "closing", "prefix": "logs/", "page": first.Str("next_page")})
		require.ElementsMatch(t, []string{"logs/build", "logs/test"}, append(first.Pluck("matches", "key"), second.Pluck("matches", "key")...))

		put(lead, "logs/build", "opening "+filler+filler)
		lead.Call("delete_blackboard", args{"key": "logs/test"})
		require.Equal(t, []string{"note"}, found(lead, "closing"))
		put(lead, "logs/build", "short now")
		require.Empty(t, found(lead, "so"))
		require.Equal(t, "3|3", query(t, s, "SELECT count(*), (SELECT count(*) FROM search_terms) FROM search_docs"))
	})
}
