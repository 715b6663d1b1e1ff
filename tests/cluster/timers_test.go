package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTimerWorkHappensOnce(t *testing.T) {
	t.Parallel()
	nodes := newPair(t, "")
	nodes.a.AddNode(t)

	t.Run("offline", func(t *testing.T) {
		t.Parallel()
		p := pairOf(t, nodes.a, nodes.b, nil)
		task := p.Lead.Call("task_create", args{"subject": "s"}).Str("task.id")
		p.ada.Call("task_claim", nil)
		sleep(p.bob.On(p.b))
		p.bob.AwaitPresence("waiting")
		p.User.Call("team_update", args{"offline_after": 0.5})
		p.toldOnce("subagent-settled")
		require.Equal(t, "pending", p.User.On(p.b).Call("task_get", args{"task_id": task}).Str("task.status"))
		require.Equal(t, 1, connect(t, p.a.DB).count(`SELECT count(*) FROM log JOIN teams t ON t.id = team_id
			WHERE t.name = $1 AND type = 'member.presence' AND log.name = 'ada'`, p.Name))
		require.Equal(t, "waiting", p.bob.Presence(), "a wait at one node is a sign of life at all")
	})

	t.Run("calls at one node", func(t *testing.T) {
		t.Parallel()
		p := pairOf(t, nodes.a, nodes.b, args{"offline_after": 4})
		p.bob.Call("task_list", nil)
		for p.bob.Presence() != "offline" {
			p.ada.On(p.b).Call("task_list", nil)
			time.Sleep(quiet)
		}
		require.Zero(t, connect(t, p.a.DB).count(`SELECT count(*) FROM log JOIN teams t ON t.id = team_id
			WHERE t.name = $1 AND type = 'member.presence' AND log.name = 'ada'`, p.Name))
	})

	t.Run("stall", func(t *testing.T) {
		t.Parallel()
		p := pairOf(t, nodes.a, nodes.b, args{"stall_after": 0.2})
		p.Lead.Call("set_status", args{"status": "idle"})
		p.ada.Park("safe_wait", args{"keys": "from-bob"})
		p.bob.On(p.b).Go("safe_wait", args{"keys": "from-ada"})
		p.toldOnce("system")
		why := p.User.On(p.b).Call("team_status", nil).Str("stall.why")
		require.Contains(t, why, "from-bob")
		require.Contains(t, why, "from-ada")
	})
}

func TestAnotherNodeKeepsADeadNodesDeadlines(t *testing.T) {
	t.Parallel()
	p := newPair(t, "")
	p.bob.Call("set_status", args{"status": "done"})
	sleep(p.ada)
	p.ada.On(p.b).AwaitPresence("waiting")
	p.User.Call("team_update", args{"offline_after": 0.5})
	p.a.Kill(t)
	p.ada.On(p.b).AwaitPresence("offline")
}
