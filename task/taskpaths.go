package task

import (
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// taskReservation is how long a task's paths are reserved for. Its end frees them long before.
const taskReservation = 30 * 24 * time.Hour

func (t *Task) setPaths(paths []string) error {
	if len(paths) > wire.MaxTaskPaths {
		return fault.New(fault.TooMany, "A task has at most %d paths. Name their folders instead.", wire.MaxTaskPaths)
	}
	clean, err := CleanPaths(paths)
	if err != nil {
		return fault.In("paths", err)
	}
	t.Paths = sortedSet(clean)
	return nil
}

// selectPaths reads only the ids and paths of tasks.
const selectPaths = `SELECT t.number, t.paths FROM tasks t `

func scanPaths(row db.Row) *Task {
	var t Task
	var paths string
	row.Scan(&t.ID, &paths)
	t.Paths = team.Lines(paths)
	return &t
}

// holder is a task's owner, as far as reservations need to know it.
func holder(of *team.Team, owner int64) *team.Actor {
	return &team.Actor{Team: of, Member: team.Member{ID: owner}}
}

// checkPathsFree refuses to start a task while another holds one of its paths.
func checkPathsFree(tx *db.Tx, of *team.Team, t *Task, owner int64) error {
	taken := Conflicts(tx, holder(of, owner), t.Paths)
	if len(taken) == 0 {
		return nil
	}
	first := taken[0]
	const format = "%s is not ready: %s has reserved %s. Wait for that with task_claim(task_id, watch: true), or claim another."
	return fault.New(fault.Reserved, format, t.ID, prose.Name(first.Holder), prose.Name(first.Path)).
		With("holder", first.Holder).
		With("path", first.Path).
		With(heldUntil, first.ExpiresAt)
}

// checkCanTakePaths refuses to start a task whose paths could not be reserved for its owner.
func checkCanTakePaths(tx *db.Tx, of *team.Team, t *Task) error {
	if len(t.Paths) == 0 {
		return nil
	}
	if err := checkPathsFree(tx, of, t, t.ownerID); err != nil {
		return err
	}
	return checkRoomFor(tx, holder(of, t.ownerID), t.Paths)
}

// heldUntil is the detail of checkPathsFree's error that says when time alone may free the path.
const heldUntil = "expires_at"

// movePaths frees the paths that a task held, and reserves those that it holds now.
func movePaths(tx *db.Tx, of *team.Team, old, t *Task) {
	held := holdsPaths(old.Status) && len(old.Paths) > 0
	holds := holdsPaths(t.Status) && len(t.Paths) > 0
	keeps := holds && t.ownerID == old.ownerID && slices.Equal(t.Paths, old.Paths)
	if held && !keeps {
		Release(tx, holder(of, old.ownerID), old.Paths)
		// The owner may have another task with some of the same paths.
		reserveForTasksOf(tx, of, old.ownerID)
	}
	// A task that went into review with no owner has nobody to hold its paths.
	if holds && t.ownerID != 0 {
		reserveFor(tx, of, t)
	}
}

// withPaths returns an owner's tasks that hold paths.
func withPaths(tx *db.Tx, teamID, owner int64) []*Task {
	return db.All(tx, scanTask, selectTasks+`/* INDEXED BY tasks_by_status */
		WHERE t.team_id = $1 AND t.status IN ('in_progress', 'in_review') AND t.owner_id = $2 AND t.paths <> ''`,
		teamID, owner)
}

// reserveForTasksOf gives an owner's tasks the paths that they lack.
func reserveForTasksOf(tx *db.Tx, of *team.Team, owner int64) {
	tasks := withPaths(tx, of.ID, owner)
	if len(tasks) == 0 {
		return
	}
	isForATask := map[string]bool{}
	for _, r := range Held(tx, holder(of, owner), wire.MaxReserved) {
		isForATask[pathKey(r.Path)] = r.Task != 0
	}
	isLacking := func(path string) bool { return !isForATask[pathKey(path)] }
	for _, t := range tasks {
		if slices.ContainsFunc(t.Paths, isLacking) {
			reserveFor(tx, of, t)
		}
	}
}

// reserveFor does nothing if another has the paths. A claim has checked that, and a task
// that comes back from review must do so even if its owner has lost them meanwhile.
func reserveFor(tx *db.Tx, of *team.Team, t *Task) {
	_, _ = Reserve(tx, holder(of, t.ownerID), t.Paths, taskReservation, taskNote+t.ID.String())
}

// taskNote and the task's id are the note of a task's reservation.
const taskNote = "for "

// reservedFor returns the task that a reservation was made for, or 0. A member may write the same note,
// but reserves for minutes or hours.
func reservedFor(note string, left time.Duration) wire.TaskID {
	name, found := strings.CutPrefix(note, taskNote)
	if !found || left < taskReservation/2 {
		return 0
	}
	var id wire.TaskID
	_ = id.UnmarshalText([]byte(name)) // any other note leaves it 0
	return id
}
