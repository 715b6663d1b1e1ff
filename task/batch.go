package task

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// batch checks the entries of one call, and turns the ways of naming a task into ids. That needs no transaction.
type batch struct {
	last    wire.TaskID // the entries' ids follow this one
	entries []wire.BatchEntry
	labels  map[string]wire.TaskID
	tasks   []*Task
}

func newBatch(last wire.TaskID, entries []wire.BatchEntry) (*batch, error) {
	if len(entries) == 0 {
		return nil, fault.Invalid("tasks is empty. Give at least one, with a subject.")
	}
	if len(entries) > wire.MaxBatch {
		return nil, fault.New(fault.TooMany, "A batch has at most %d tasks; this one has %d. Split it.",
			wire.MaxBatch, len(entries))
	}
	b := &batch{last: last, entries: entries, labels: map[string]wire.TaskID{}}
	for position, entry := range entries {
		if entry.ID == "" {
			continue
		}
		if _, taken := b.labels[entry.ID]; taken {
			return nil, b.about(position, fault.Invalid("Another entry has this id too. Give each its own."))
		}
		b.labels[entry.ID] = b.id(position)
	}
	var err error
	b.tasks, err = b.describe()
	return b, err
}

func (b *batch) id(position int) wire.TaskID { return b.last + 1 + wire.TaskID(position) }

func (b *batch) position(id wire.TaskID) int { return int(id - b.last - 1) }

func (b *batch) name(position int) string {
	if label := b.entries[position].ID; label != "" {
		return fmt.Sprintf("#%d (%s)", position, prose.Name(label))
	}
	return "#" + strconv.Itoa(position)
}

// about says which entry an error is about.
func (b *batch) about(position int, err error) error {
	if len(b.entries) == 1 {
		return err
	}
	return fault.In(fmt.Sprintf("tasks[%d], entry %s", position, b.name(position)), err)
}

// describe checks the entries, and returns the tasks that they describe.
func (b *batch) describe() ([]*Task, error) {
	var tasks []*Task
	for position, entry := range b.entries {
		t, err := b.task(position, entry.TaskCreateArgs)
		if err != nil {
			return nil, b.about(position, err)
		}
		tasks = append(tasks, t)
	}
	blockers := func(t *Task) []wire.TaskID { return t.BlockedBy }
	if err := b.refuseCycle("blocked_by", tasks, blockers); err != nil {
		return nil, err
	}
	parent := func(t *Task) []wire.TaskID { return []wire.TaskID{t.ParentID} }
	if err := b.refuseCycle("parent_id", tasks, parent); err != nil {
		return nil, err
	}
	for _, t := range tasks {
		t.BlockedBy = sortedSet(t.BlockedBy)
	}
	return tasks, nil
}

func (b *batch) task(position int, args wire.TaskCreateArgs) (*Task, error) {
	t := &Task{Task: wire.Task{
		ID:            b.id(position),
		Subject:       args.Subject,
		Description:   args.Description,
		Status:        pending,
		Inputs:        args.Inputs,
		Stale:         []string{},
		ContextKeys:   []string{},
		ProgressTotal: args.ProgressTotal,
	}}
	if args.ParentID != "" {
		parent, err := b.resolve(args.ParentID)
		if err != nil {
			return nil, fault.In("parent_id", err)
		}
		t.ParentID = parent
	}
	if err := checkLinks("blocked_by", len(args.BlockedBy)); err != nil {
		return nil, err
	}
	for _, reference := range args.BlockedBy {
		blocker, err := b.resolve(reference)
		if err != nil {
			return nil, fault.In("blocked_by", err)
		}
		t.BlockedBy = append(t.BlockedBy, blocker)
	}
	if err := t.setPaths(args.Paths); err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	t.Inputs = sortedSet(t.Inputs)
	return t, nil
}

// resolve finds an entry by its own id or by #position, or else a task that exists.
func (b *batch) resolve(reference string) (wire.TaskID, error) {
	if id, isLabel := b.labels[reference]; isLabel {
		return id, nil
	}
	tidied := strings.ToLower(strings.TrimSpace(reference))
	if digits, isPosition := strings.CutPrefix(tidied, "#"); isPosition {
		position, err := strconv.Atoi(digits)
		if err != nil || position < 0 || position >= len(b.entries) {
			return 0, fault.Invalid("%s is no entry of this call: positions run from #0 to #%d.",
				prose.Name(reference), len(b.entries)-1)
		}
		return b.id(position), nil
	}
	var id wire.TaskID
	err := id.UnmarshalText([]byte(reference))
	switch {
	case err != nil:
		const format = "There is no task %s. Use an id like t3, or in a batch #0 or an entry's own id."
		labels := slices.Sorted(maps.Keys(b.labels))
		return 0, fault.New(fault.NotFound, format, prose.Name(reference)).Suggest(reference, labels)
	case len(b.entries) > 1 && id.String() != tidied:
		return 0, fault.Invalid("%[1]d could be a position or a task. Write #%[1]d or t%[1]d.", int64(id))
	case id > b.last:
		return 0, notFound(id)
	}
	return id, nil
}

// refuseCycle need only look inside the batch: no older task can point into it.
func (b *batch) refuseCycle(argument string, tasks []*Task, edges func(*Task) []wire.TaskID) error {
	starts := make([]wire.TaskID, len(tasks))
	for i, t := range tasks {
		starts[i] = t.ID
	}
	cycle := findCycle(starts, func(id wire.TaskID) []wire.TaskID {
		if id <= b.last {
			return nil
		}
		return edges(tasks[b.position(id)])
	})
	return cycleError(argument, cycle, func(id wire.TaskID) string { return b.name(b.position(id)) })
}
