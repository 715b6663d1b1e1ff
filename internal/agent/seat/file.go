package seat

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// mostEnded bounds the seats that are kept only in case their session is resumed.
const mostEnded = 200

// lockPatience keeps a stopped process that holds a lock from holding up an agent.
const lockPatience = time.Second

// Folder is where all that is known of sessions is kept.
func Folder() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder to keep the session's state in: %w", err)
	}
	return filepath.Join(dir, "teamboard", "sessions"), nil
}

// Digest returns a short name for these values that does not reveal them.
func Digest(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// Read decodes a file of the [Folder] into value. A file that is lost or damaged counts as empty.
func Read(name string, value any) {
	dir, err := Folder()
	if err != nil {
		return
	}
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return
	}
	_ = json.Unmarshal(content, value)
}

// Update changes a file of the [Folder] under a lock, since parallel tools run their hooks at once.
// It renames the new file into place, so that readers need no lock.
func Update[T any](name string, change func(T) T) error {
	dir, err := Folder()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	var value T
	Read(name, &value)
	content, err := json.Marshal(change(value))
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

const seatsFile = "seats.json"

func load() seats {
	var all seats
	Read(seatsFile, &all)
	return all
}

func update(change func(seats) seats) error {
	return Update(seatsFile, func(all seats) seats {
		var kept seats
		for _, s := range change(all) {
			if len(kept) < mostEnded || s.isLive() {
				kept = append(kept, s)
			}
		}
		return kept
	})
}

const forgetAfter = 30 * 24 * time.Hour

// ForgetOld deletes the files of sessions that have long been silent. It is housekeeping, so it ignores what fails.
func ForgetOld() {
	dir, err := Folder()
	if err != nil {
		return
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	for _, file := range files {
		info, err := os.Stat(file)
		if err == nil && time.Since(info.ModTime()) > forgetAfter {
			_ = os.Remove(file)
		}
	}
}
