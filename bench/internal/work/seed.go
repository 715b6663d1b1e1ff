package work

import (
	"context"
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/bench/internal/system"
)

// batch is the most tasks that task_create_batch takes, and a fair size for an INSERT.
const batch = 500

// seededKey is the name of the i-th seeded key; each folder holds a hundred.
func seededKey(i int) string { return fmt.Sprintf("notes/%04d/%02d", i/100, i%100) }

// seedKeys writes n values through the board view, the i-th under key(i). Each
// has a word of its own, and words that all share.
func seedKeys(ctx context.Context, board *system.Board, team *system.Team, n int, key func(i int) string) error {
	db, err := board.SQL()
	if err != nil {
		return err
	}
	defer db.Close()
	for first := 0; first < n; first += batch {
		var rows []string
		args := []any{team.Name}
		for i := first; i < min(first+batch, n); i++ {
			rows = append(rows, fmt.Sprintf("($1, $%d, $%d, 'seed')", len(args)+1, len(args)+2))
			args = append(args, key(i), fmt.Sprintf("finding%06d from the review of the payment service", i))
		}
		insert := "INSERT INTO board (team, key, value, written_by) VALUES " + strings.Join(rows, ", ")
		if _, err := db.ExecContext(ctx, insert, args...); err != nil {
			return err
		}
	}
	return nil
}

// seedTasks creates n tasks in pairs, the second blocked by the first, and
// returns their ids.
func seedTasks(ctx context.Context, team *system.Team, n int) ([]string, error) {
	var ids []string
	for len(ids) < n {
		tasks := make([]system.Args, min(batch, n-len(ids)))
		for i := range tasks {
			tasks[i] = system.Args{"subject": fmt.Sprint("Review part ", len(ids)+i)}
			if i%2 == 1 {
				tasks[i]["blocked_by"] = []string{fmt.Sprint("#", i-1)}
			}
		}
		var created struct{ Tasks []struct{ ID string } }
		if err := team.Agents[0].Call(ctx, "task_create_batch", system.Args{"tasks": tasks}, &created); err != nil {
			return nil, err
		}
		if len(created.Tasks) != len(tasks) {
			return nil, fmt.Errorf("task_create_batch returned %d of %d tasks", len(created.Tasks), len(tasks))
		}
		for _, task := range created.Tasks {
			ids = append(ids, task.ID)
		}
	}
	return ids, nil
}
