package harness

import (
	"fmt"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// pathForShells returns a form of the path that needs no quotes. A hook may run in Git Bash, cmd or PowerShell,
// and no quoting works in all three. A folder's short name has no spaces.
func pathForShells(path string) (string, error) {
	if plainWord().MatchString(filepath.ToSlash(path)) {
		return path, nil
	}
	long, err := windows.UTF16PtrFromString(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	buffer := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetShortPathName(long, &buffer[0], uint32(len(buffer))); err != nil {
		return "", err
	}
	short := filepath.Join(windows.UTF16ToString(buffer), filepath.Base(path))
	if !plainWord().MatchString(filepath.ToSlash(short)) {
		return "", fmt.Errorf("a hook cannot name %s in every shell: add its folder to PATH", path)
	}
	return short, nil
}
