//go:build !cgo

package main

import _ "embed"

// SQLite is C. This stops the build at once and says why: there is no such file.
//
//go:embed "teamboard needs a C compiler and CGO_ENABLED=1. Install one (Debian: apt install gcc libc6-dev; Fedora: dnf install gcc; macOS: xcode-select --install) and build again"
var _ string
