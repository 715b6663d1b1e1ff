package runner

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"sync"

	"github.com/teamboard/teamboard/api/client"
)

var (
	// ErrTeamClosed is why the service of a team ends when the team closes.
	ErrTeamClosed = errors.New("its team was closed")
	errRemoved    = errors.New("it was removed")
)

// team keeps one goroutine for each member that names an agent.
type team struct {
	*runner
	client *client.Client
	log    *slog.Logger

	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup

	looking sync.Mutex // so that an older answer never replaces a newer one
	members sync.Map   // name → *member
}

func (r *runner) serveTeam(ctx context.Context, c *client.Client) error {
	t := &team{runner: r, client: c, log: r.log.With("team", c.Team)}
	t.life, t.end = context.WithCancelCause(ctx)
	changed := newSignal()
	t.running.Go(func() {
		follow(t.life, c, t.log, "/v1/teams/"+url.PathEscape(c.Team)+"/events", func(e event) {
			if e.Type == gap || e.Type == "member.removed" || e.Type == "team.closed" {
				for _, m := range t.members.Range {
					m.(*member).doubted.raise()
				}
			}
			// A task that concerns a member comes with a message.
			if !strings.HasPrefix(e.Type, "key.") && !strings.HasPrefix(e.Type, "task.") {
				changed.raise()
			}
		})
	})
	var announce sync.Once
	for changed.wait(t.life) {
		if err := t.look(t.life); err != nil {
			t.end(err)
			break
		}
		announce.Do(func() { t.log.Info("serving") })
	}
	t.running.Wait()
	if err := context.Cause(t.life); !errors.Is(err, ErrTeamClosed) {
		return err
	}
	t.log.Info("the team is closed")
	return nil
}

// look reads the team's status and tells each member's goroutine its part.
func (t *team) look(ctx context.Context) error {
	t.looking.Lock()
	defer t.looking.Unlock()
	states := map[string]memberState{}
	for page := ""; ; {
		var status struct {
			State    string
			Members  []memberState
			NextPage string `json:"next_page"`
		}
		if err := call(ctx, t.client, t.log, "team_status", args{"limit": pageSize, "page": page}, &status); err != nil {
			return err
		}
		if status.State == "closed" {
			return ErrTeamClosed
		}
		for _, state := range status.Members {
			if state.Agent != "" && state.Status != "removed" {
				state.Paused = status.State == "paused"
				states[state.Name] = state
			}
		}
		if page = status.NextPage; page == "" {
			break
		}
	}

	for name, m := range t.members.Range {
		if _, still := states[name.(string)]; !still {
			m.(*member).update(memberState{})
		}
	}
	for name, state := range states {
		m, known := t.members.Load(name)
		if !known {
			added := newMember(t, name)
			t.members.Store(name, added)
			t.running.Go(func() { added.serve(t.life) })
			m = added
		}
		m.(*member).update(state)
	}
	return nil
}
