package notify

import (
	"context"
	"log/slog"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/alert"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/sleep"
	"github.com/teamboard/teamboard/team"
)

const (
	// After a round the collector rests for restFactor times as long as that took, within these bounds. So however
	// busy the teams are, it takes a small share of the server.
	restFactor   = 20
	shortestRest = 50 * time.Millisecond
	longestRest  = 5 * time.Second

	longestText = 4000
)

// collect keeps the outbox up with the teams that change, until ctx ends.
func (n *Notifier) collect(ctx context.Context) {
	for {
		select {
		case <-n.wake:
		case <-ctx.Done():
			return
		}
		began := time.Now()
		err := n.collectChanged(ctx)
		rest := min(max(restFactor*time.Since(began), shortestRest), longestRest)
		if err != nil && ctx.Err() == nil {
			slog.Warn("could not look for alerts to post yet", "error", err)
			n.ReconsiderAll()
			rest = max(rest, firstBackOff)
		}
		sleep.For(ctx, rest)
	}
}

func (n *Notifier) collectChanged(ctx context.Context) error {
	n.mu.Lock()
	teams := n.changed
	n.changed = map[int64]bool{}
	n.mu.Unlock()
	return n.collectTeams(ctx, teams)
}

func (n *Notifier) collectTeams(ctx context.Context, teams map[int64]bool) error {
	if teams[db.AnyTeam] {
		delete(teams, db.AnyTeam)
		err := n.store.Read(ctx, func(tx *db.Tx) error {
			const query = `SELECT id FROM teams WHERE closed_at = 0
				UNION SELECT team_id FROM notifications WHERE ended_at = 0`
			for _, id := range db.Column[int64](tx, query) {
				teams[id] = true
			}
			return nil
		})
		if err != nil {
			return err
		}
		// Another server may have left notifications whose alerts have ended.
		n.wakeSenders()
	}
	for teamID := range teams {
		if err := n.collectTeam(ctx, teamID); err != nil {
			return err
		}
	}
	return nil
}

func (n *Notifier) collectTeam(ctx context.Context, teamID int64) error {
	var found comparison
	compare := func(tx *db.Tx) error {
		found = n.compare(tx, teamID)
		return nil
	}
	// Most looks find nothing new, so they take no lock.
	if err := n.store.Read(ctx, compare); err != nil {
		return err
	}
	if found.differs {
		if err := n.store.Write(ctx, teamID, compare); err != nil {
			return err
		}
	}
	// Each server wakes its own senders, so that one goes on if the other dies.
	if found.unsent {
		n.wakeSenders()
	}
	return nil
}

func (n *Notifier) wakeSenders() {
	for _, s := range n.senders {
		sleep.Wake(s.wake)
	}
}

// comparison is how a team's alerts stand against the outbox.
type comparison struct {
	differs bool // one has been raised or has ended
	unsent  bool
}

// compare also brings the outbox up to date, if tx may write.
func (n *Notifier) compare(tx *db.Tx, teamID int64) (found comparison) {
	tx.WakeNobody()
	t := team.Get(tx, teamID)
	if t == nil {
		return found
	}
	entries := standingEntries(tx, teamID)
	stands := map[string]bool{}
	for _, a := range alert.Standing(tx, t) {
		stands[a.ID] = true
		for _, s := range n.senders {
			sent, known := entries[entry{s.id, a.ID}]
			found.unsent = found.unsent || !sent
			found.differs = found.differs || !known
			if !known && tx.Writable() {
				raise(tx, teamID, s.id, a.At, n.notification(a))
			}
		}
	}
	for e := range entries {
		if stands[e.alert] {
			continue
		}
		found.differs = true
		if tx.Writable() {
			end(tx, e)
		}
	}
	return found
}

// notification masks tokens, since it leaves the server.
func (n *Notifier) notification(a wire.TeamAlert) wire.Notification {
	text := n.masker.Mask(a.Text, longestText)
	return wire.Notification{ID: a.ID, Kind: a.Kind, Team: a.Team, Text: text, URL: link(n.baseURL, a.Path)}
}
