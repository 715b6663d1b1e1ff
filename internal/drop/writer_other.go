//go:build !linux

package drop

import "os"

func isOpenForWriting(*os.File) (isOpen, known bool) { return false, false }
