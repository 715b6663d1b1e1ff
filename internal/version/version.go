// Package version names this build.
package version

import "runtime/debug"

// version is stamped by a release:
//
//	go build -ldflags "-X github.com/teamboard/teamboard/internal/version.version=v1.2.3"
var version string

// String returns the stamped version, or else the one that the Go toolchain
// recorded from the module or its repository, or else "dev".
func String() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
