package api

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func (a agent) newTasks(subjects []string, more args) []string {
	a.t.Helper()
	var ids []string
	for batch := range slices.Chunk(subjects, 500) {
		var tasks []args
		for _, subject := range batch {
			tasks = append(tasks, with(args{"subject": subject}, more))
		}
		ids = append(ids, a.Call("task_create_batch", args{"tasks": tasks}).Pluck("tasks", "id")...)
	}
	return ids
}

func TestPagesCoverEveryList(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		names := numbered("n%d", 5)
		for _, name := range names {
			c.lead.write(name, "v")
			c.lead.followup("ada", name)
			c.lead.newTask(name, nil)
		}
		newestFirst := slices.Clone(names)
		slices.Reverse(newestFirst)
		for _, list := range []struct {
			tool, list, field string
			args              args
			want              []string
		}{
			{"list_blackboard", "keys", "key", nil, names},
			{"task_list", "tasks", "subject", nil, names},
			{"read_messages", "messages", "body", nil, names},
			{"read_messages", "messages", "body", args{"show": "all"}, newestFirst},
			{"team_status", "members", "name", nil, []string{"lead", "ada", "bob"}},
		} {
			pages := c.ada.allPages(list.tool, with(list.args, args{"limit": 2}))
			require.Equal(t, list.want, pluckAll(pages, list.list, list.field), list.tool)
			require.Len(t, pages, (len(list.want)+1)/2, list.tool)
		}
		has(t, c.ada.Call("list_blackboard", args{"limit": 5}), args{"next_page": nil})
		require.Len(t, c.user.Call("token_list", args{"limit": 2}).List("tokens"), 2)
		require.Len(t, c.user.onTeam("").Call("team_list", args{"limit": 1}).List("teams"), 1)
		says(t, c.ada.Fail("invalid_argument", "task_list", args{"page": "the second"}), "page")
	})
}

func TestLimitIs100AndAtMost1000(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.newTasks(numbered("task %d", 1001), nil)
		for limit, want := range map[any]int{nil: 100, 1000: 1000, 5000: 1000} {
			page := c.ada.Call("task_list", args{"limit": limit})
			require.Equal(t, want, len(page.List("tasks")), "limit %v", limit)
			require.NotEmpty(t, page.Get("next_page"))
		}
	})
}

func TestPageEndsNearOneMiBAndCutsNothing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		long := strings.Repeat("x", 60*kib)
		for range 24 {
			c.lead.followup("ada", long)
			c.ada.Call("read_messages", nil)
		}
		c.lead.newTasks(numbered("task %d", 24), args{"description": long})
		for _, list := range []struct {
			tool, list, field string
			args              args
		}{
			{"read_messages", "messages", "body", args{"show": "all"}},
			{"task_list", "tasks", "description", nil},
		} {
			pages := c.ada.allPages(list.tool, list.args)
			require.Equal(t, 2, len(pages), list.tool)
			require.Less(t, len(pages[0].String()), mib+128*kib)
			require.True(t, slices.Equal(slices.Repeat([]string{long}, 24), pluckAll(pages, list.list, list.field)), list.tool)
		}
	})
}
