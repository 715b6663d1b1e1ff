//go:build !windows

package harness

// pathForShells returns the path as it is, since hooks run in sh, for which any path can be quoted.
func pathForShells(path string) (string, error) { return path, nil }
