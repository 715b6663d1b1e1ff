package git

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// record is all that is remembered of a team beside its branches. Each step that must
// not be forgotten is written here before it is taken, or else can be taken twice.
type record struct {
	Team   string `json:"team"`
	ID     string `json:"id"`
	Folder string `json:"folder"` // holds the worktrees

	Start string `json:"start"` // the commit that the team's branch was made from
	Tip   string `json:"tip"`   // where the last confirmed merge left it
	// Merging is the merge that the branch may have moved to, until that has been confirmed.
	Merging *Merge `json:"merging,omitempty"`

	Seats map[string]*seat       `json:"seats"` // by member
	Tasks map[string]*taskRecord `json:"tasks"` // by id, until merged
}

// seat is the state of a worktree that has been prepared.
type seat struct {
	// At is the commit that its files were last set to or saved as. It is empty
	// while they are being replaced, when none of them is anyone's work.
	At   string `json:"at"`
	Task string `json:"task,omitempty"`
}

type taskRecord struct {
	Branch string `json:"branch"`
	// Submitted is the work of Round. Only that is merged, whatever is edited during its review.
	Submitted string `json:"submitted,omitempty"`
	Round     int    `json:"round,omitempty"`
}

// readRecord returns nil if there is none.
func readRecord(path string) (*record, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	r := &record{Seats: map[string]*seat{}, Tasks: map[string]*taskRecord{}}
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w). Delete it, and start a team of another name", path, err)
	}
	return r, nil
}

// write replaces the file whole or not at all.
func (r *record) write(path string) error {
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	err = errors.Join(json.NewEncoder(file).Encode(r), file.Sync(), file.Close())
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// ErrInUse says that another process has the team open.
var ErrInUse = errors.New("another `teamboard up` or runner is at work on it in this repository. End that one first")

// lockPatience lets the git commands of a process that was just killed come to their end.
const lockPatience = 3 * time.Second

func takeLock(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lockPatience, ErrInUse)
	defer cancel()
	for {
		locked, err := tryLock(file)
		if locked {
			return file, nil
		}
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		select {
		case <-time.After(20 * time.Millisecond): // a blocking flock cannot be cancelled
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), file.Close())
		}
	}
}
