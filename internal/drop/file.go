package drop

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
)

const (
	// largestFile is the largest value in UTF-16, with its byte order mark.
	largestFile = 2*wire.MaxValue + 2

	// A save may pause this long while its program is known to have the file open.
	longestPause = 5 * time.Second
	// Where that cannot be known, every save must be this old.
	longestUnseenPause = time.Second
)

// file is a save that has been read.
type file struct {
	*save
	name      string // from the top of the drop folder, with slashes
	modified  int64  // in nanoseconds
	value     string
	unfit     error // why it has no value
	overQuota error
}

var errStillSaving = errors.New("the file is still being saved")

// read returns an error if there is nothing to take, or nothing yet. What is wrong with the file itself is in unfit.
func (f *folder) read(s *save) (*file, error) {
	info, err := os.Lstat(s.path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fs.ErrNotExist
	}
	// A copy of many files may keep their times, and then they say how old each text is.
	if saved := info.ModTime().Add(fileClockLag); s.inBulk && saved.Before(s.at) {
		s.at = saved
	}
	read := &file{save: s, name: f.nameOf(s.path), modified: info.ModTime().UnixNano()}
	if !info.Mode().IsRegular() {
		read.unfit = fault.Invalid("It is a link or a device. Put a plain file there.")
		return read, nil
	}
	content, err := f.readWhole(read, info)
	switch {
	case err == nil:
		read.value, read.unfit = decode(content)
	case errors.Is(err, errStillSaving) || errors.Is(err, fs.ErrNotExist) || isShortage(err):
		return nil, err
	default:
		read.unfit = fault.Invalid("The server cannot read it. Change its permissions.")
	}
	return read, nil
}

// isShortage reports whether the server lacks something for the moment, which is not the file's fault.
func isShortage(err error) bool {
	errno, isErrno := errors.AsType[syscall.Errno](err)
	return isErrno && (errno.Temporary() || errno == syscall.ENOMEM || isKeptByWriter(errno))
}

// isKeptByWriter reports the errors with which Windows keeps a reader out while another program has the file.
func isKeptByWriter(errno syscall.Errno) bool {
	const sharingViolation, lockViolation = 32, 33
	return runtime.GOOS == "windows" && (errno == sharingViolation || errno == lockViolation)
}

func (f *folder) readWhole(read *file, before fs.FileInfo) ([]byte, error) {
	opened, err := os.OpenInRoot(f.root, filepath.FromSlash(read.name))
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if !read.isOverdue() && mayGoOn(opened, before) {
		return nil, errStillSaving
	}
	content, err := io.ReadAll(io.LimitReader(opened, largestFile+1))
	if err != nil {
		return nil, err
	}
	after, err := opened.Stat()
	if err != nil {
		return nil, err
	}
	if !read.isOverdue() && stampOf(after) != stampOf(before) {
		return nil, errStillSaving
	}
	return content, nil
}

// mayGoOn reports whether the program that saves the file may have more to write.
func mayGoOn(opened *os.File, info fs.FileInfo) bool {
	quiet := time.Since(info.ModTime()).Abs()
	isOpen, known := isOpenForWriting(opened)
	if !known {
		return quiet < longestUnseenPause
	}
	return isOpen && quiet < longestPause
}

func decode(content []byte) (string, error) {
	if len(content) > largestFile {
		return "", fault.Invalid("It is too large: the limit is 1 MiB. Split it.")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return "", fault.Invalid("It is not text in UTF-8, or in UTF-16 with a byte order mark. Convert it to UTF-8.")
	}
	return string(text), nil
}
