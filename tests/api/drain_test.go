package api

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/internal/testbed"
)

// randomGraph creates tasks that each wait for up to three of the hundred before, and returns their blockers.
func randomGraph(lead agent, random *rand.Rand, size int) map[string][]string {
	blockers := map[string][]string{}
	var ids []string
	for len(ids) < size {
		batch := make([]args, min(500, size-len(ids)))
		for i := range batch {
			var blockedBy []string
			for range random.IntN(4) {
				switch earlier := len(ids) + i - 1 - random.IntN(100); {
				case earlier >= len(ids):
					blockedBy = append(blockedBy, fmt.Sprintf("#%d", earlier-len(ids)))
				case earlier >= 0:
					blockedBy = append(blockedBy, ids[earlier])
				}
			}
			batch[i] = args{"subject": "step", "blocked_by": blockedBy}
		}
		for _, task := range lead.Call("task_create_batch", args{"tasks": batch}).List("tasks") {
			ids = append(ids, task.Str("id"))
			blockers[task.Str("id")] = task.Strings("blocked_by")
		}
	}
	return blockers
}

// work completes tasks until the team closes, or until it vanishes holding its last claim. It returns those that it completed.
func work(ctx context.Context, worker agent, claimsLeft int) (completed []string, err error) {
	for {
		claim, err := worker.attempt(ctx, "task_claim", args{"watch": true})
		if claim.Str("reason") == "closed" || claim.Str("code") == "team_closed" {
			return completed, nil
		}
		if err != nil {
			return nil, err
		}
		id := claim.Str("task.id")
		if id == "" {
			continue
		}
		claimsLeft--
		if claimsLeft == 0 {
			return completed, nil
		}
		// On a loaded machine a live worker may go offline too, and lose its task to another.
		refusal, err := worker.attempt(ctx, "task_update", args{"task_id": id, "status": "completed"})
		switch {
		case err == nil:
			completed = append(completed, id)
		case refusal.Str("code") != "task_taken" && refusal.Str("code") != "team_closed":
			return nil, err
		}
	}
}

func TestTeamDrainsARandomGraphWhileMembersVanish(t *testing.T) {
	const seed, members, vanishing, size = 7700, 32, 6, 1000
	onServer(t, func(t *testing.T, s *testbed.Server) {
		random := rand.New(rand.NewPCG(seed, 0))
		names := numbered("worker%d", members)
		team := s.NewTeam(t, names...)
		user := agent{team.User, t}
		blockers := randomGraph(user, random, size)
		events := user.events("")
		user.Call("team_update", args{"offline_after": 1})

		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		group, ctx := errgroup.WithContext(ctx)
		completed := make([][]string, members)
		for i, name := range names {
			claims := size + 1
			if i < vanishing {
				claims = 1 + random.IntN(1+2*i)
			}
			worker := agent{team.Member(name), t}
			group.Go(func() (err error) {
				completed[i], err = work(ctx, worker, claims)
				if err != nil {
					t.Error(err)
				}
				return err
			})
		}

		// The log gives the one true order.
		done, returned := map[string]bool{}, 0
		for len(done) < size {
			change := events.skipTo("task.updated")
			id := change.Str("task")
			require.False(t, done[id], "%s changed after its completion", id)
			for _, blocker := range blockers[id] {
				require.True(t, done[blocker], "%s began before its blocker %s", id, blocker)
			}
			switch change.Str("status") {
			case "completed":
				done[id] = true
			case "pending":
				returned++
			}
		}
		user.Call("team_delete", nil)
		require.NoError(t, group.Wait())
		require.Positive(t, returned, "tasks came back from those who vanished")

		credited := map[string]bool{}
		for _, ids := range completed {
			for _, id := range ids {
				require.False(t, credited[id], "two members were told that they completed %s", id)
				credited[id] = true
			}
		}
		require.Equal(t, done, credited)
	})
}
