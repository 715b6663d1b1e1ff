package endpoint

import (
	"os"
	"path/filepath"
)

// DefaultData is where a server keeps its data unless told otherwise: "teamboard" in the user's config folder,
// or, for a user with no home, ".teamboard" here.
func DefaultData() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ".teamboard"
	}
	return filepath.Join(dir, "teamboard")
}
