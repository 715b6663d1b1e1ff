package system

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/teamboard/teamboard/bench/internal/proc"
)

// releasedCommit is teamboard's first release.
const releasedCommit = "a34ad26"

func startReleased(ctx context.Context, b *base) (System, error) {
	program, err := b.opts.Programs.released()
	if err != nil {
		return nil, err
	}
	return startProgram(ctx, b, program, "")
}

// buildReleased builds the first release from the history of the checkout at root, unless it has before.
func buildReleased(ctx context.Context, root string) (string, error) {
	program := filepath.Join(root, "bin", "bench", "teamboard-"+releasedCommit)
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	source, err := os.MkdirTemp("", "teamboard-release-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(source)
	archive := filepath.Join(source, "source.tar")
	err = proc.Run(proc.Command(ctx, "git", "-C", root, "archive", "-o", archive, releasedCommit))
	if err != nil {
		return "", fmt.Errorf("the first release is %w: %w", ErrMissing, err)
	}
	err = proc.Run(proc.Command(ctx, "tar", "-xf", archive, "-C", source))
	if err != nil {
		return "", err
	}
	fmt.Fprintln(os.Stderr, "building the first release, which takes a while")
	return program, proc.Run(proc.Command(ctx, "go", "build", "-C", source, "-o", program, "./cmd/teamboard"))
}
