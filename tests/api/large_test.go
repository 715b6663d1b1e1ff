package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/testbed"
)

// linkedPlan has more links than one transaction stores. Each task is blocked by those before it.
func linkedPlan() []args {
	tasks := make([]args, 60)
	for i := range tasks {
		blockers := []string{}
		for earlier := range i {
			blockers = append(blockers, fmt.Sprint("#", earlier))
		}
		tasks[i] = args{"subject": "linked", "blocked_by": blockers, "inputs": numbered("spec/%d", 10)}
	}
	return tasks
}

const (
	linksOfLinkedPlan = "2370"
	theTeam           = "(SELECT id FROM teams WHERE name = 'TEAM')"
	countLinks        = "SELECT (SELECT count(*) FROM blockers WHERE team_id = " + theTeam + ")" +
		" + (SELECT count(*) FROM inputs WHERE team_id = " + theTeam + ");"
)

func TestBatchWithManyLinksIsAllOrNothing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		refused := linkedPlan()
		refused[59]["owner"] = "stranger"
		c.lead.Fail("not_found", "task_create_batch", args{"tasks": refused})
		require.Equal(t, "0", c.sql(countLinks))

		given := args{"tasks": linkedPlan(), "idempotency_key": "plan"}
		created := c.lead.Call("task_create_batch", given).List("tasks")
		require.Equal(t, created, c.lead.Call("task_list", nil).List("tasks"))
		require.Len(t, created[59].Strings("blocked_by"), 59)
		require.Equal(t, created, c.lead.Call("task_create_batch", given).List("tasks"))
		require.Equal(t, linksOfLinkedPlan, c.sql(countLinks))

		c.ada.Fail("task_blocked", "task_claim", args{"task_id": "t2"})
		c.ada.move("t1", "completed")
		c.ada.claim("t2")
	})
}

func TestTasksCreatedBesideALargeBatchGetNoneOfItsLinks(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		first := c.lead.Go("task_create_batch", args{"tasks": linkedPlan()})
		second := c.user.Go("task_create_batch", args{"tasks": linkedPlan()})
		for !first.Done() || !second.Done() {
			plain := c.lead.task(c.lead.newTask("plain", nil))
			require.Empty(t, plain.Strings("blocked_by"))
			require.Empty(t, plain.Strings("inputs"))
		}
		for _, created := range [][]obj{first.Result().List("tasks"), second.Result().List("tasks")} {
			last := c.lead.task(created[59].Str("id"))
			require.Len(t, last.Strings("blocked_by"), 59)
			require.Equal(t, created[0].Str("id"), last.Str("blocked_by.0"))
		}
	})
}

func TestLinksThatAKilledServerLeftBelongToNoNewTask(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		const leave = "UPDATE teams SET draft = 7 WHERE name = 'TEAM';" +
			"INSERT INTO inputs (team_id, task, key) VALUES (" + theTeam + ", %d, 'left');"
		c.sql(fmt.Sprintf(leave, 1))
		require.Empty(t, c.lead.task(c.lead.newTask("small", nil)).Strings("inputs"))
		c.sql(fmt.Sprintf(leave, 2))
		c.lead.Call("task_create_batch", args{"tasks": linkedPlan()})
		require.Equal(t, linksOfLinkedPlan, c.sql(countLinks))
	})
}

func TestLongListOfAcksConsumesWhatWasDeliveredAndSumsUpTheRest(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		tasks := make([]args, 150)
		for i := range tasks {
			tasks[i] = args{"subject": "one of many", "owner": "bob"}
		}
		c.lead.Call("task_create_batch", args{"tasks": tasks})
		steer := c.lead.steer("ada", "stop")
		c.ada.Call("team_status", nil)

		acked := c.ada.Call("ack_messages", args{"ids": append(numbered("m%d", 5000), "nonsense")})
		require.Equal(t, "consumed", c.lead.stateOf(steer))
		require.Contains(t, acked.Str("warnings.0"), "5000 ids were not acked")
		require.Len(t, acked.Strings("warnings"), 101)
		require.Equal(t, 150, c.bob.member("bob").Int("unread"))
	})
}

func TestFolderIsFoundAboveAPathPastItsNeighbours(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.reserve("a", "..", "/top")
		// These sort between the folders and the paths under them.
		c.ada.reserve("a-", "a.b/c", "a/b-", "a/b/c-", "a/b/c/c", "../a", "/top/a")
		for path, folder := range map[string]string{"a/b/c/d": "a", "../b": "..", "/top/b/c": "/top"} {
			require.Equal(t, []string{folder}, c.bob.cannotReserve(path).Pluck("reserved", "path"))
		}
		c.bob.reserve("a.b/d", "a0", "../../b", "/top2")
	})
}

func TestOneCallAddsOnlySoManyMembers(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		names := numbered("helper%d", wire.MaxMoreMembers+1)
		c.lead.Fail("too_many", "team_add_member", args{"name": "first", "more": names})
		c.lead.Fail("too_large", "team_add_member", args{"name": "first", "more": names[1:], "prompt": strings.Repeat("x", 30_000)})
		c.lead.Fail("already_exists", "team_add_member", args{"name": "twin", "more": []string{"Twin"}})
		added := c.lead.Call("team_add_member", args{"name": "first", "more": names[1:]})
		for _, member := range added.List("more") {
			whoami := c.lead.withToken(member.Str("token")).Call("set_status", args{"status": "idle"})
			require.Equal(t, member.Str("name"), whoami.Str("member"))
		}
	})
}

func TestOneCallHasOnlySoManyLinksAndBytesOfPaths(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		linked := args{"subject": "s", "inputs": numbered("k%d", wire.MaxLinks)}
		tasks := slices.Repeat([]args{linked}, wire.MaxBatchLinks/wire.MaxLinks+1)
		require.Equal(t, wire.MaxBatchLinks, c.lead.Fail("too_many", "task_create_batch", args{"tasks": tasks}).Int("limit"))

		paths := numbered("%0300d", wire.MaxLinks)
		require.Equal(t, wire.MaxPathBytes, c.ada.Fail("too_large", "reserve_paths", args{"paths": paths}).Int("limit"))
		c.bob.reserve(paths[:800]...)
	})
}

func TestTeamWithManyMembersIsAllOrNothing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		name := c.Name + "-large"
		operator := c.Server.Operator(t)
		given := args{"name": name, "members": numbered("member%d", 300), "review": "stranger"}
		operator.Fail("not_found", "team_create", given)
		operator.Fail("not_found", "team_status", args{"team": name})

		given["review"] = "member299"
		given["idempotency_key"] = name
		created := operator.Call("team_create", given).List("members")
		require.Len(t, created, 301)
		require.Len(t, operator.Call("team_create", given).List("members"), 301)
		require.Len(t, operator.Call("team_status", args{"team": name, "limit": 1000}).List("members"), 301)

		for _, member := range []obj{created[0], created[150], created[300]} {
			caller := c.Server.Caller(t, member.Str("token"))
			require.Equal(t, "timeout", caller.Call("team_status", args{"watch": true, "timeout": 0.01}).Str("reason"))
			require.Equal(t, member.Str("name"), caller.Call("briefing", nil).Str("member"))
		}
	})
}

// manyTasks is more than one transaction sends notices about.
const manyTasks = 250

func (c crew) newTasks(task args) {
	c.lead.Call("task_create_batch", args{"tasks": slices.Repeat([]args{task}, manyTasks)})
}

func TestConsequencesForManyTasksAreDoneWhenTheCallAnswers(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		blocker := c.lead.newTask("first", nil)
		c.newTasks(args{"subject": "next", "owner": "ada", "blocked_by": []string{blocker}, "inputs": []string{"spec"}})
		queued := func(body string) string {
			return c.sql("SELECT count(*) FROM receipts r JOIN messages m ON m.team_id = r.team_id AND m.number = r.message " +
				"WHERE r.team_id = " + theTeam + " AND r.state = 'queued' AND m.body LIKE '%" + body + "%';")
		}
		all := fmt.Sprint(manyTasks)

		c.lead.move(blocker, "cancelled")
		require.Equal(t, all, queued("no longer blocked"))
		require.Equal(t, "0", queued("It is blocked"))

		c.sql("UPDATE tasks SET status = 'in_progress' WHERE status = 'pending' AND team_id = " + theTeam + ";")
		c.lead.write("spec", "changed")
		require.Equal(t, all, queued("An input of your task"))

		c.ada.Call("set_status", args{"status": "failed"})
		require.Equal(t, all, c.sql("SELECT count(*) FROM tasks WHERE status = 'pending' AND owner_id = 0 AND team_id = "+theTeam+";"))
		require.Equal(t, "0", queued("An input of your task"))
	})
}

func TestServerFinishesManyConsequencesByItself(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.newTasks(args{"subject": "one of many", "owner": "ada"})
		notice := c.lead.Park("safe_wait", args{"keys": "never"})
		c.sql("UPDATE roster SET status = 'failed' WHERE team = 'TEAM' AND member = 'ada';")
		require.Contains(t, notice.Result().Str("steers.0.body"), "has failed")
		for _, task := range c.lead.Call("task_list", args{"limit": manyTasks}).List("tasks") {
			require.Empty(t, task.Str("owner"))
		}
	})
}

func TestEveryMemberOfALargeTeamGoesOffline(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"max_members": 1000})
		for batch := range 12 {
			names := numbered(fmt.Sprintf("batch%d-%%d", batch), 50)
			c.lead.Call("team_add_member", args{"name": names[0], "more": names[1:]})
		}
		c.user.Call("team_update", args{"offline_after": 0.2})
		const offline = `SELECT count(*) FROM members WHERE team_id = (SELECT id FROM teams WHERE name = 'TEAM')
			AND name LIKE 'batch%' AND offline;`
		testbed.Until(t, "all are offline", func() bool { return c.sql(offline) == "600" })
	})
}
