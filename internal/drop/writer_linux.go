package drop

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// isOpenForWriting asks for a read lease, which Linux refuses while any program has the file open for writing.
// Only the file's owner may ask.
func isOpenForWriting(file *os.File) (isOpen, known bool) {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err != nil {
		isOpen = errors.Is(err, unix.EAGAIN)
		return isOpen, isOpen
	}
	// A lease would hold up the next writer. If this fails, closing the file ends it.
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	return false, true
}
