package operate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// cpuOf returns the nanoseconds that the threads of these processes have run for.
func cpuOf(b *testing.B, pids []string) (total float64) {
	for _, pid := range pids {
		threads, _ := filepath.Glob("/proc/" + pid + "/task/*/schedstat")
		for _, thread := range threads {
			if stat, err := os.ReadFile(thread); err == nil { // else it has just ended
				var ran float64
				_, err = fmt.Sscan(string(stat), &ran)
				require.NoError(b, err)
				total += ran
			}
		}
	}
	require.NotZero(b, total, "PostgreSQL must run on this machine")
	return total
}

// BenchmarkCPUPerCall gives the figures in docs/operating/postgres.md. CPU time, unlike a rate, says what larger machines could do.
func BenchmarkCPUPerCall(b *testing.B) {
	s := testbed.Start(b, testbed.Postgres)
	team, value := s.NewTeam(b, "ada"), strings.Repeat("x", 200)
	lead, ada := team.Lead, team.Member("ada")
	key := func(i int) string { return fmt.Sprint("k", i%100) }
	var since string
	for _, work := range []struct {
		name string
		do   func(b *testing.B, i int)
	}{
		{"write", func(b *testing.B, i int) { put(ada.In(b), key(i), value) }},
		{"read", func(b *testing.B, i int) { ada.In(b).Call("read_blackboard", args{"key": key(i)}) }},
		{"write and watch", func(b *testing.B, _ int) {
			watch := lead.In(b).Go("list_blackboard", args{"watch": true, "prefix": "w", "since": since})
			put(ada.In(b), "w", value)
			since = watch.Result().Str("cursor")
		}},
		{"steer, read and ack", func(b *testing.B, _ int) {
			id := lead.In(b).Call("send_message", args{"to": "ada", "body": value, "mode": "steer"}).Str("id")
			ada.In(b).Call("read_messages", nil)
			ada.In(b).Call("ack_messages", args{"ids": id})
		}},
	} {
		b.Run(work.name, func(b *testing.B) {
			for i := range 300 {
				work.do(b, i)
			}
			out, err := s.SQL(b, "ANALYZE; SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND backend_type <> 'autovacuum worker';")
			require.NoError(b, err, out)
			postgres, node := strings.Fields(out), []string{fmt.Sprint(s.Process().Pid)}
			postgresBefore, nodeBefore := cpuOf(b, postgres), cpuOf(b, node)
			for i := 0; b.Loop(); i++ {
				work.do(b, i)
			}
			b.ReportMetric((cpuOf(b, postgres)-postgresBefore)/1e6/float64(b.N), "postgres-ms/op")
			b.ReportMetric((cpuOf(b, node)-nodeBefore)/1e6/float64(b.N), "node-ms/op")
		})
	}
}
