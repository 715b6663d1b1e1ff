//go:build !unix

package up

import "os"

func inForeground(*os.File) bool { return false }
