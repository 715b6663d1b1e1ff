package server

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// follow connects the database's news to the waits, the clock and the notifier.
func (p *parts) follow() error {
	var sweeping sync.Mutex
	var known []int64
	return p.Store.Follow(db.Events{
		Changed: func(teamID int64) {
			p.Pruner.Notice()
			p.Hub.Changed(teamID)
			if !db.IsHint(teamID) {
				p.Clock.Notice(teamID)
				p.Notifier.Notice(teamID)
			}
		},
		Missed: p.Hub.WakeAll,
		Outside: func(tx *db.Tx, teamID int64) {
			if t := team.Get(tx, teamID); t != nil {
				task.ApplyConsequences(tx, t)
			}
		},
		Connected: func() {
			p.Presence.Awake()
			p.Presence.Reassert(nil)
			p.Clock.ReconsiderAll()
			p.Notifier.ReconsiderAll()
		},
		// An outage must take no member offline. Doing this only in Connected would be too late, since queries
		// can work again before that is called.
		Disconnected: p.Presence.Awake,
		// A server that died may have committed without telling the others.
		Swept: func(nodes []int64) {
			sweeping.Lock()
			defer sweeping.Unlock()
			p.Hub.Sweep()
			p.Clock.SetAlone(len(nodes) == 1)
			orphans, err := p.Presence.EndOrphans(context.Background(), nodes)
			if err != nil {
				slog.Warn("could not end the waits of a server that has stopped", "error", err)
			}
			if orphans || known != nil && !slices.Equal(known, nodes) {
				p.Clock.ReconsiderAll()
				p.Pruner.Reconsider()
				p.Notifier.ReconsiderAll()
			}
			known = nodes
		},
	})
}
