package task

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

const mostInBatch = 500

// Draft describes a new task.
type Draft struct {
	Subject       string   `json:"subject" required:"true"`
	Description   string   `json:"description"`
	Owner         string   `json:"owner" doc:"Leave out to let anyone claim it."`
	BlockedBy     []string `json:"blocked_by" doc:"Tasks that must be completed first."`
	ParentID      string   `json:"parent_id"`
	Inputs        []string `json:"inputs" doc:"Keys that the work rests on; the owner is told if one changes."`
	ProgressTotal int      `json:"progress_total"`
}

// BatchEntry is a draft that others in its batch can name.
type BatchEntry struct {
	Label string `json:"id" doc:"A name for this entry, for the others' blocked_by and parent_id."`
	Draft
}

// batch turns the ways of naming a task into ids. Its entries' ids follow last.
type batch struct {
	tx      *db.Tx
	teamID  int64
	last    ID
	entries []BatchEntry
	labels  map[string]ID
}

// Create adds tasks, all or none.
func Create(tx *db.Tx, a *team.Actor, entries []BatchEntry) ([]*Task, error) {
	if len(entries) > mostInBatch {
		return nil, fault.New(fault.TooMany, "A batch has at most %d tasks; this one has %d. Split it.", mostInBatch, len(entries))
	}
	b := batch{tx, a.Team.ID, ID(tx.Int(`SELECT max(number) FROM tasks WHERE team_id = $1`, a.Team.ID)), entries, map[string]ID{}}
	for i, entry := range entries {
		if _, taken := b.labels[entry.Label]; taken && entry.Label != "" {
			return nil, b.about(i, fault.Invalid("Another entry has this id too. Give each its own."))
		}
		b.labels[entry.Label] = b.id(i)
	}
	tasks := make([]*Task, len(entries))
	for i, entry := range entries {
		var err error
		if tasks[i], err = b.check(a, i, entry.Draft); err != nil {
			return nil, b.about(i, err)
		}
	}
	if err := cmp.Or(
		b.refuseCycle("blocked_by", tasks, func(t *Task) []ID { return t.BlockedBy }),
		b.refuseCycle("parent_id", tasks, func(t *Task) []ID { return []ID{t.ParentID} }),
	); err != nil {
		return nil, err
	}
	for _, t := range tasks {
		tx.Exec(`INSERT INTO tasks (team_id, number, status, owner_id, parent, open_blockers, progress_current, progress_total, actor, author, created_at, updated_at, subject, description)
			VALUES ($1, $2, 'pending', $3, $4, 0, 0, $5, $6, $7, $8, $8, $9, $10)`,
			a.Team.ID, t.ID, t.ownerID, t.ParentID, t.ProgressTotal, a.ID, a.Name, tx.Now, t.Subject, t.Description)
	}
	for _, t := range tasks {
		storeBlockers(tx, a.Team.ID, t, nil)
		storeInputs(tx, a.Team.ID, t, nil)
		assigned(tx, a, t, "assigned")
	}
	return slices.Collect(List(tx, a.Team.ID, Query{Deep: true, After: b.last, Limit: len(tasks)})), nil
}

func (b *batch) id(position int) ID { return b.last + 1 + ID(position) }

func (b *batch) name(position int) string {
	if label := b.entries[position].Label; label != "" {
		return fmt.Sprintf("#%d (%s)", position, prose.Name(label))
	}
	return "#" + strconv.Itoa(position)
}

func (b *batch) about(position int, err error) error {
	if len(b.entries) == 1 {
		return err
	}
	return fault.In(fmt.Sprintf("tasks[%d], entry %s", position, b.name(position)), err)
}

func (b *batch) check(a *team.Actor, position int, d Draft) (t *Task, err error) {
	t = &Task{ID: b.id(position), Subject: d.Subject, Description: d.Description, Status: Pending, Inputs: d.Inputs, ProgressTotal: d.ProgressTotal}
	if d.ParentID != "" {
		if t.ParentID, err = b.resolve(d.ParentID); err != nil {
			return nil, fault.In("parent_id", err)
		}
	} else if !a.Leads() {
		return nil, fault.New(fault.Forbidden, "Members create subtasks only. Pass parent_id, or ask the lead for a new task.")
	}
	if err := checkLinks("blocked_by", len(d.BlockedBy)); err != nil {
		return nil, err
	}
	for _, reference := range d.BlockedBy {
		blocker, err := b.resolve(reference)
		if err != nil {
			return nil, fault.In("blocked_by", err)
		}
		t.BlockedBy = append(t.BlockedBy, blocker)
	}
	if d.Owner != "" {
		if err := t.setOwner(b.tx, b.teamID, d.Owner); err != nil {
			return nil, fault.In("owner", err)
		}
	}
	return t, t.check()
}

// resolve finds an entry by its own id or by #position, or else a task that exists.
func (b *batch) resolve(reference string) (id ID, err error) {
	if id, ok := b.labels[reference]; ok && reference != "" {
		return id, nil
	}
	if digits, ok := strings.CutPrefix(strings.TrimSpace(reference), "#"); ok {
		position, err := strconv.Atoi(digits)
		if err != nil || position < 0 || position >= len(b.entries) {
			return 0, fault.Invalid("%s is no entry of this call: positions run from #0 to #%d.", prose.Name(reference), len(b.entries)-1)
		}
		return b.id(position), nil
	}
	if id.UnmarshalText([]byte(reference)) != nil {
		return 0, fault.New(fault.NotFound, "There is no task %s. Use an id like t3, or in a batch #0 or an entry's own id.", prose.Name(reference)).
			Suggest(reference, slices.Sorted(maps.Keys(b.labels)))
	}
	if len(b.entries) > 1 && id.String() != strings.ToLower(strings.TrimSpace(reference)) {
		return 0, fault.Invalid("%[1]d could be a position or a task. Write #%[1]d or t%[1]d.", int64(id))
	}
	if id > b.last {
		return 0, notFound(id)
	}
	return id, nil
}

// refuseCycle need only look inside the batch: no older task can point into it.
func (b *batch) refuseCycle(argument string, tasks []*Task, edges func(*Task) []ID) error {
	starts := make([]ID, len(tasks))
	for i, t := range tasks {
		starts[i] = t.ID
	}
	cycle := findCycle(starts, func(id ID) []ID {
		if id <= b.last {
			return nil
		}
		return edges(tasks[id-b.last-1])
	})
	return cycleError(argument, cycle, func(id ID) string { return b.name(int(id - b.last - 1)) })
}
