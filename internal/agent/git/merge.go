package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Task is one round of a task that its owner calls complete.
type Task struct {
	ID    string
	Round int
	// Accepted says that the work last merged for this round has passed its review, so no later edit may join it.
	Accepted bool
	Owner    string
	Subject  string
	Note     string
}

// Merge is a task's work on top of the team's branch, as one commit that is not yet on that branch.
type Merge struct {
	Task   string `json:"task"`
	Round  int    `json:"round"`
	Branch string `json:"branch"` // the task's
	Base   string `json:"base"`   // the team's branch
	Commit string `json:"commit"` // Base, if the task changes nothing
}

// Refusal says why a task's work cannot be merged as it is. Its owner can mend it.
type Refusal struct {
	Branch    string
	Commit    string   // the work, as far as it could be committed
	Conflicts []string // the files, if a conflict is the cause
	Why       string
}

func (r *Refusal) Error() string { return r.Why }

// Merge commits what the owner has left, and merges that with the team's branch without moving it.
// The error may be a [*Refusal].
func (t *Team) Merge(ctx context.Context, task Task) (*Merge, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry, err := t.submit(ctx, task)
	if err != nil {
		return nil, err
	}
	tip := t.record.Tip
	merged, err := t.mergeTrees(ctx, tip, entry.Submitted)
	if err != nil {
		return nil, err
	}
	if len(merged.conflicts) > 0 {
		why := strings.NewReplacer(tip, t.branch, entry.Submitted, entry.Branch).Replace(merged.why)
		return nil, &Refusal{Branch: entry.Branch, Commit: entry.Submitted, Conflicts: merged.conflicts, Why: why}
	}
	marked, err := t.git.list(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-textconv", "-G"+marker, tip, merged.tree)
	if err != nil {
		return nil, err
	}
	if len(marked) > 0 {
		const why = "Conflict markers are still there."
		return nil, &Refusal{Branch: entry.Branch, Commit: entry.Submitted, Conflicts: marked, Why: why}
	}

	m := &Merge{Task: task.ID, Round: task.Round, Branch: entry.Branch, Base: tip, Commit: tip}
	tipTree, err := t.git.treeOf(ctx, tip)
	if err != nil || merged.tree == tipTree {
		return m, err
	}
	// The commit has one parent, so that the team's history has only commits that passed the check.
	m.Commit, err = t.git.commit(ctx, cmp.Or(task.Owner, "teamboard"), t.message(task), merged.tree, tip)
	return m, err
}

// marker matches the lines that catchUp puts around a conflict, and no others that a project may have in its files.
const marker = `^(<{7,}|>{7,}) ` + heads + teamBranches

func (t *Team) message(task Task) string {
	paragraphs := []string{
		strings.Join(strings.Fields(task.Subject), " "),
		strings.TrimSpace(task.Note),
		fmt.Sprintf("Teamboard-Task: %s %s", task.ID, t.record.Team),
	}
	paragraphs = slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" })
	return strings.ReplaceAll(strings.Join(paragraphs, "\n\n"), "\x00", "")
}

// submit records which commit is the work of a round. Once the round is accepted, that no longer changes.
func (t *Team) submit(ctx context.Context, task Task) (*taskRecord, error) {
	entry := t.record.Tasks[task.ID]
	if task.Accepted && entry != nil && entry.Submitted != "" && entry.Round == task.Round {
		return entry, nil
	}
	isNew := entry == nil
	entry, commit, err := t.taskBranch(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	// A lead may do a task without having been given it. Then the edits in its worktree are the work.
	if s := t.seat(task.Owner); isNew && s != nil && s.At != "" && s.Task == "" {
		s.Task = task.ID
	}
	if holder := t.holder(task.ID); holder != "" {
		if err := t.commitWhole(ctx, holder, entry.Branch); err != nil {
			return nil, err
		}
		commit = t.record.Seats[holder].At
	}
	entry.Submitted = commit
	entry.Round = task.Round
	return entry, t.save()
}

// commitWhole is commitTask, but refuses work that is not all in the commit.
func (t *Team) commitWhole(ctx context.Context, member, branch string) error {
	omitted, err := t.commitTask(ctx, member)
	if err != nil {
		return err
	}
	commit := t.record.Seats[member].At
	if omitted != "" {
		why := "Git cannot commit all of your files. Mend or delete these:\n" + omitted
		return &Refusal{Branch: branch, Commit: commit, Why: why}
	}
	edited, err := editedSubmodules(ctx, t.worktree(member).git())
	if err != nil {
		return err
	}
	if len(edited) > 0 {
		why := "Edits inside a submodule cannot be merged. Undo them, and do the task without changing " +
			strings.Join(edited, ", ") + "."
		return &Refusal{Branch: branch, Commit: commit, Why: why}
	}
	return nil
}

type mergedTrees struct {
	tree      string // with markers in it, if there are conflicts
	conflicts []string
	why       string
}

// mergeTrees merges two commits, whose names as given here label any conflict.
func (t *Team) mergeTrees(ctx context.Context, ours, theirs string) (mergedTrees, error) {
	output, err := t.git.text(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--allow-unrelated-histories",
		ours, theirs)
	if err != nil && (!exitedWith(err, 1) || output == "") {
		return mergedTrees{}, err
	}
	// The output is the tree and the files in conflict, then an empty field, then messages among other fields.
	head, messages, _ := strings.Cut(output, "\x00\x00")
	fields := strings.Split(strings.TrimSuffix(head, "\x00"), "\x00")
	merged := mergedTrees{tree: fields[0], conflicts: fields[1:]}
	for field := range strings.SplitSeq(messages, "\x00") {
		if strings.HasPrefix(field, "CONFLICT") && strings.Contains(field, "): ") {
			merged.why += strings.TrimSpace(field) + "\n"
		}
	}
	if err != nil && len(merged.conflicts) == 0 { // a folder renamed in two ways is a conflict in no file
		merged.conflicts = []string{"."}
	}
	return merged, nil
}

// CatchUp merges the team's branch into a task's, in the worktree of the member that has it. So its owner
// finds the files as the check saw them, or with markers around each conflict, and needs no git command.
func (t *Team) CatchUp(ctx context.Context, task string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	member := t.holder(task)
	if member == "" {
		return nil // Start catches up for the next owner
	}
	if _, err := t.vacate(ctx, member); err != nil {
		return err
	}
	entry, commit, err := t.taskBranch(ctx, task)
	if err != nil {
		return err
	}
	commit, err = t.catchUp(ctx, member, entry.Branch, commit)
	if err != nil {
		return err
	}
	return t.occupy(ctx, member, task, commit)
}

// catchUp moves a task's branch from a commit to one that has the team's branch too, and returns that.
func (t *Team) catchUp(ctx context.Context, member, branch, commit string) (string, error) {
	tip := t.record.Tip
	if commit == tip {
		return commit, nil
	}
	current, err := t.git.contains(ctx, commit, tip)
	if err != nil || current {
		return commit, err
	}
	empty, err := t.git.contains(ctx, tip, commit)
	if err != nil {
		return "", err
	}
	if empty {
		return tip, t.setBranch(ctx, branch, tip)
	}

	// Names make better labels on a conflict than commits do, but the user may have moved the team's branch.
	ours := heads + t.branch
	now, err := t.git.commitOf(ctx, ours)
	if err != nil {
		return "", err
	}
	if now != tip {
		ours = tip
	}
	merged, err := t.mergeTrees(ctx, ours, heads+branch)
	if err != nil {
		return "", err
	}
	commit, err = t.git.commit(ctx, member, "Merge "+t.branch, merged.tree, commit, tip)
	if err != nil {
		return "", err
	}
	return commit, t.setBranch(ctx, branch, commit)
}
