package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Files lists the paths that a merge changes.
func (t *Team) Files(ctx context.Context, m *Merge) ([]string, error) {
	return t.git.list(ctx, "diff-tree", "-r", "-z", "--name-only", m.Base, m.Commit)
}

// Diff returns a merge's diff as UTF-8 of at most limit bytes. One that is cut ends with a line that says so.
// A binary file, or one over 1 MiB, is only named.
func (t *Team) Diff(ctx context.Context, m *Merge, limit int) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output := &boundedText{limit: limit, full: func() { stop(errFull) }}
	git := t.git.withSetting("core.bigFileThreshold=1m")
	err := git.stream(ctx, output, "diff-tree", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv",
		m.Base, m.Commit)
	if err != nil && !errors.Is(err, errFull) {
		return "", err
	}

	diff := strings.ToValidUTF8(strings.ReplaceAll(output.text.String(), "\x00", "\uFFFD"), "\uFFFD")
	if len(diff) <= limit {
		return diff, nil
	}
	ending := fmt.Sprintf("… cut here. For the rest: git diff %.12s %.12s\n", m.Base, m.Commit)
	diff = diff[:limit-len(ending)]
	return diff[:strings.LastIndexByte(diff, '\n')+1] + ending, nil
}

var errFull = errors.New("enough has been read")

// boundedText keeps a little more than limit bytes, and then calls full.
type boundedText struct {
	text  strings.Builder
	limit int
	full  func()
}

func (b *boundedText) Write(data []byte) (int, error) {
	if b.text.Len() > b.limit {
		b.full()
		return len(data), nil
	}
	return b.text.Write(data)
}

// Summary says what a team has done in the repository.
type Summary struct {
	Branch  string
	Tip     string
	Commits int
	Changes string // such as "3 files changed, 20 insertions(+)"
	// Unmerged lists the branches of its tasks that have other work.
	Unmerged []string
}

// Summary sums up a team's branch.
func (r *Repository) Summary(ctx context.Context, team string) (Summary, error) {
	summary := Summary{Branch: Branch(team)}
	found, err := readRecord(r.recordPath(team))
	if err != nil || found == nil {
		return summary, err
	}
	summary.Tip = found.Tip
	commits, err := r.git.text(ctx, "rev-list", found.Start+".."+found.Tip)
	if err != nil {
		return summary, err
	}
	summary.Commits = len(strings.Fields(commits))
	changes, err := r.git.text(ctx, "diff-tree", "-r", "--shortstat", "--find-renames", found.Start, found.Tip)
	if err != nil {
		return summary, err
	}
	summary.Changes = strings.TrimSpace(changes)
	unmerged, err := r.git.text(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "--no-merged="+found.Tip,
		heads+taskBranches+"/"+part(team)+"/")
	summary.Unmerged = strings.Fields(unmerged)
	return summary, err
}
