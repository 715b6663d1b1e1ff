package task

// A batch may have a great many links to blockers and inputs, and one transaction for them all would hold up every team
// for a second. So they are stored ahead in short ones, under the ids that the tasks are going to have. Nothing
// reads a link but through its task, so the last transaction still makes the whole batch appear at once.
//
// The column teams.draft says whose such links there are. Whoever else creates a task removes them first.

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

const (
	// linksPerStep is the most that one task can have.
	linksPerStep = 2 * wire.MaxLinks
	// tasksPerGroup is how many tasks' links are mixed in a step. Links are indexed by their
	// task and by their target, and a step that has few of either changes few pages.
	tasksPerGroup = 50
)

// Draft is tasks that are about to be created.
type Draft struct {
	store   *db.DB
	team    int64
	entries []wire.BatchEntry

	// These are set if it has more links than one transaction should store.
	checked *batch
	id      int64
	unlock  func()
}

// IsLarge reports whether drafting these entries writes to the database.
func IsLarge(entries []wire.BatchEntry) bool { return countLinks(entries) > linksPerStep }

func countLinks(entries []wire.BatchEntry) (links int) {
	for _, entry := range entries {
		links += len(entry.BlockedBy) + len(entry.Inputs)
	}
	return links
}

// NewDraft does what can be done before the transaction of [Create]. Close the draft after that.
func NewDraft(ctx context.Context, store *db.DB, teamID int64, entries []wire.BatchEntry) (*Draft, error) {
	if countLinks(entries) > wire.MaxBatchLinks {
		const tooMany = "A batch has at most %d blockers and inputs in all. Split it."
		return nil, fault.New(fault.TooMany, tooMany, wire.MaxBatchLinks).With("limit", wire.MaxBatchLinks)
	}
	// This keeps the team's other new tasks from taking the ids of links that are being stored ahead.
	unlock, err := store.Alone(ctx, teamID, "creating tasks")
	if err != nil {
		return nil, err
	}
	draft := &Draft{store: store, team: teamID, entries: entries}
	if !IsLarge(entries) {
		unlock()
		return draft, nil
	}
	draft.unlock = unlock
	err = draft.storeAhead(ctx)
	// A small call may have been let through just before the lock was taken.
	if errors.Is(err, errOvertaken) {
		err = draft.storeAhead(ctx)
	}
	// If another server's calls keep overtaking it, Create stores the links itself.
	if err != nil && !errors.Is(err, errOvertaken) {
		draft.Close()
		return nil, err
	}
	return draft, nil
}

// Close removes the links that were stored ahead, unless their tasks have been created.
func (d *Draft) Close() {
	if d.unlock == nil {
		return
	}
	defer d.unlock()
	ctx := context.Background()
	err := d.removeLinks(ctx)
	if err == nil {
		err = d.step(ctx, func(tx *db.Tx) { tx.Exec(`UPDATE teams SET draft = 0 WHERE id = $1`, d.team) })
	}
	if err != nil && !errors.Is(err, errOvertaken) {
		slog.Debug("left the links of tasks that were not created to the team's next new task", "error", err)
	}
}

// take returns the checked tasks, and whether their links are stored. No other draft's links are left.
func (d *Draft) take(tx *db.Tx) (b *batch, linksAreStored bool, err error) {
	stored := storedDraft(tx, d.team)
	if stored != 0 {
		tx.Exec(`UPDATE teams SET draft = 0 WHERE id = $1`, d.team)
	}
	if stored != 0 && stored == d.id {
		return d.checked, true, nil
	}
	last := lastID(tx, d.team)
	if stored != 0 {
		deleteLinksAfter(tx, d.team, last)
	}
	b, err = newBatch(last, d.entries)
	return b, false, err
}

func storedDraft(tx *db.Tx, teamID int64) int64 {
	return tx.Int(`SELECT draft FROM teams WHERE id = $1`, teamID)
}

func deleteLinksAfter(tx *db.Tx, teamID int64, id wire.TaskID) {
	tx.Exec(`DELETE FROM blockers WHERE team_id = $1 AND task > $2`, teamID, id)
	tx.Exec(`DELETE FROM inputs WHERE team_id = $1 AND task > $2`, teamID, id)
}

var errOvertaken = errors.New("the draft is no longer the team's")

// step runs a short transaction, unless tasks have been created or drafted meanwhile.
func (d *Draft) step(ctx context.Context, write func(*db.Tx)) error {
	return d.store.Write(ctx, d.team, func(tx *db.Tx) error {
		if d.id == 0 || storedDraft(tx, d.team) != d.id {
			return errOvertaken
		}
		tx.WakeNobody()
		write(tx)
		return nil
	})
}

func (d *Draft) storeAhead(ctx context.Context) error {
	var last wire.TaskID
	var isGone bool
	d.id = 1 + rand.Int64N(1<<62)
	err := d.store.Write(ctx, d.team, func(tx *db.Tx) error {
		tx.WakeNobody()
		isGone = tx.Affected(`UPDATE teams SET draft = $2 WHERE id = $1`, d.team, d.id) == 0
		last = lastID(tx, d.team)
		return nil
	})
	if err != nil || isGone { // The call's own transaction says what has become of the team.
		return err
	}
	d.checked, err = newBatch(last, d.entries)
	if err != nil {
		return err
	}
	if err := d.removeLinks(ctx); err != nil {
		return err
	}
	for group := range slices.Chunk(d.checked.tasks, tasksPerGroup) {
		blockers := linksOf(d.team, group, func(t *Task) []wire.TaskID { return t.BlockedBy })
		if err := d.storeLinks(ctx, `blockers (team_id, task, blocker)`, blockers); err != nil {
			return err
		}
		inputs := linksOf(d.team, group, func(t *Task) []string { return t.Inputs })
		if err := d.storeLinks(ctx, `inputs (team_id, task, key)`, inputs); err != nil {
			return err
		}
	}
	return nil
}

// linksOf returns a row for each link of some tasks, in the order of the targets.
func linksOf[T cmp.Ordered](teamID int64, tasks []*Task, targets func(*Task) []T) (rows [][]any) {
	tasksOf := map[T][]wire.TaskID{}
	for _, t := range tasks {
		for _, target := range targets(t) {
			tasksOf[target] = append(tasksOf[target], t.ID)
		}
	}
	for _, target := range slices.Sorted(maps.Keys(tasksOf)) {
		for _, id := range tasksOf[target] {
			rows = append(rows, []any{teamID, int64(id), target})
		}
	}
	return rows
}

func (d *Draft) storeLinks(ctx context.Context, into string, rows [][]any) error {
	for some := range slices.Chunk(rows, linksPerStep) {
		err := d.step(ctx, func(tx *db.Tx) { tx.InsertRows(into, some) })
		if err != nil {
			return err
		}
	}
	return nil
}

// removeLinks deletes the links that have no task, those of one id in each step.
func (d *Draft) removeLinks(ctx context.Context) error {
	for more := true; more; {
		err := d.step(ctx, func(tx *db.Tx) {
			highest := wire.TaskID(max(
				tx.Int(`SELECT max(task) FROM blockers WHERE team_id = $1`, d.team),
				tx.Int(`SELECT max(task) FROM inputs WHERE team_id = $1`, d.team)))
			more = highest > lastID(tx, d.team)
			if more {
				deleteLinksAfter(tx, d.team, highest-1)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
