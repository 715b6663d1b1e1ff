package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestExitStatusTellsHowAWatchEnded(t *testing.T) {
	team := newTeam(t, "ada")
	lead, ada, user := as(t, team.Lead), as(t, team.Member("ada")), as(t, team.User)

	watch := lead.start("watch", "results/")
	team.Lead.AwaitPresence("waiting")
	user.ok("send", "lead", "a followup only queues")
	ada.ok("put", "elsewhere", "no")
	ada.ok("put", "results/1", "yes")
	require.Regexp(t, `^\S+ +key.written +ada +results/1 v1: yes\n$`, watch.exits(0))

	watch = lead.start("watch", "results/")
	id := user.json("steer", "lead", "change", "course").Str("id")
	require.Empty(t, watch.exits(exitSteer))
	require.Contains(t, watch.stderr.String(), "  | change course\n  To acknowledge: teamboard ack "+id)
	lead.ok("ack", id)

	timedOut := parse(t, lead.start("watch", "results/", "--timeout", "50ms", "--json").exits(exitTimeout))
	require.Equal(t, "timeout", timedOut.Str("reason"))
	lead.start("call", "safe_wait", "keys=never", "timeout=0.05").exits(exitTimeout)
	lead.start("call", "safe_wait", "keys=never", "timeout=0.05", "--text").exits(exitTimeout)

	watch = lead.start("watch", "results/")
	team.Lead.AwaitPresence("waiting")
	user.ok("team", "close", team.Name)
	watch.exits(exitGone)
}

func TestWatchStatusSinceACursor(t *testing.T) {
	team := newTeam(t, "ada")
	user := as(t, team.User)
	cursor := user.json("status").Str("cursor")
	team.Member("ada").Call("set_status", testbed.Args{"status": "busy"})
	require.Regexp(t, `member.status +ada +ada busy`, user.ok("watch", "--status", "--since", cursor))
	require.Contains(t, user.fails("watch", "--since", "nonsense"), "cursor_invalid")
}

func TestAPersonsWatchWakesOnTheirOwnPut(t *testing.T) {
	user := as(t, newTeam(t).User)
	cursor := user.json("ls").Str("cursor")
	watch := user.start("watch", "--since", cursor)
	user.ok("put", "k", "v")
	require.Regexp(t, `key.written +user +k v1`, watch.exits(0))
}

func TestFollowAndTailOutlastARestartAndACrash(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	team := server.NewTeam(t, "ada")
	follow, tail := as(t, team.Lead).start("watch", "--follow"), as(t, team.User).start("tail")
	team.Lead.AwaitPresence("waiting")
	tail.prints("Following")

	for _, end := range []struct {
		key  string
		stop func()
	}{{"after-crash", func() { server.Kill(t) }}, {"after-stop", func() { server.Stop(t) }}} {
		end.stop()
		out, err := server.SQL(t, "INSERT INTO board (team, key, value, written_by) VALUES ('"+team.Name+"', '"+end.key+"', 'v', 'ci');")
		require.NoError(t, err, out)
		server.Restart(t)
		follow.prints(end.key)
		tail.prints(end.key)
	}
	team.User.Call("team_delete", nil)
	for _, out := range []string{follow.exits(exitGone), tail.exits(0)} {
		require.Equal(t, 2, strings.Count(out, "key.written"), out)
	}
}

func TestTailResumesFromALinesCursor(t *testing.T) {
	team := newTeam(t)
	user := as(t, team.User)
	cursor := user.json("ls").Str("cursor")
	user.ok("put", "a", "1")
	user.ok("put", "b", "2")
	user.ok("team", "close", team.Name)

	lines := strings.Split(strings.TrimSpace(user.ok("tail", "--json", "--since", cursor)), "\n")
	require.Len(t, lines, 3)
	require.Equal(t, "a", parse(t, lines[0]).Str("key"))
	require.Equal(t, lines[1]+"\n"+lines[2]+"\n", user.ok("tail", "--json", "--since", parse(t, lines[0]).Str("cursor")))
	require.Empty(t, user.ok("tail"), "a closed team has nothing more to follow")
}
