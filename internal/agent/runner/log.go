package runner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	rotateAbove = 10 << 20
	rotateEvery = 5 * time.Second // nothing tells of a text agent's writes
)

// agentLog is a member's log, open for one run. A text agent writes straight to the file.
type agentLog struct {
	file *os.File

	mu    sync.Mutex
	start int64 // where this run's output begins
}

// memberFile is the path of a member's file with this extension.
func memberFile(dir, team, member, extension string) string {
	return filepath.Join(dir, fileName(team), fileName(member)+extension)
}

func openLog(dir, team, member string, command []string) (*agentLog, error) {
	path := memberFile(dir, team, member, ".log")
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	log := &agentLog{file: file}
	log.rotate()
	log.mark(fmt.Sprintf("starting %q", command))
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	log.start = info.Size()
	return log, nil
}

func (l *agentLog) path() string { return l.file.Name() }

// close rotates once more, since an agent can write any amount between two looks.
func (l *agentLog) close() {
	l.rotate()
	l.file.Close()
}

// keepShort rotates the log while the agent runs, until stop is called.
func (l *agentLog) keepShort() (stop func()) {
	return background(context.Background(), func(ctx context.Context) {
		for sleep.For(ctx, rotateEvery) {
			l.rotate()
		}
	})
}

// rotate sets the end of a long log aside. It copies and truncates, because the
// agent has the file open, and truncates even if the copy fails on a full disk.
func (l *agentLog) rotate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	info, err := l.file.Stat()
	if err != nil || info.Size() <= rotateAbove {
		return
	}
	aside, copyErr := os.OpenFile(l.path()+".1", os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if copyErr == nil {
		defer aside.Close()
		// The room to spare is for what the agent writes meanwhile.
		_, copyErr = io.Copy(aside, io.NewSectionReader(l.file, max(0, info.Size()-2*rotateAbove), 3*rotateAbove))
	}
	err = l.file.Truncate(0)
	if err != nil {
		return
	}
	l.start = 0
	if copyErr != nil {
		l.mark("earlier output is lost: " + copyErr.Error())
	} else {
		l.mark("earlier output is in " + aside.Name())
	}
}

// mark adds a line of the runner's own.
func (l *agentLog) mark(what string) {
	fmt.Fprintf(l.file, "--- %s %s\n", time.Now().UTC().Format(time.RFC3339), what)
}

// lastLines is the end of this run's output as plain text, without the secret.
func (l *agentLog) lastLines(secret string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	info, err := l.file.Stat()
	if err != nil {
		return ""
	}
	from := max(l.start, info.Size()-tailWindow)
	window := make([]byte, max(0, info.Size()-from))
	n, _ := l.file.ReadAt(window, from) // what could be read will do
	return lastLines(window[:n], secret)
}

// maskedLog writes a live agent's output to its log, without the secret.
type maskedLog struct {
	log    *agentLog
	secret string
}

// Write never fails: a full disk must not stop the agent.
func (m maskedLog) Write(output []byte) (int, error) {
	_, _ = m.log.file.Write(bytes.ReplaceAll(output, []byte(m.secret), []byte(maskedToken)))
	return len(output), nil
}

// fileName is the name itself where that is safe, and else a unique likeness of it.
func fileName(name string) string {
	const longest = 200 // bytes; file systems allow 255
	safe := strings.Map(func(r rune) rune {
		if r == '-' || unicode.In(r, unicode.L, unicode.M, unicode.N) {
			return r
		}
		return '_'
	}, name)
	if safe == name && len(name) <= longest {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s.%x", strings.ToValidUTF8(safe[:min(len(safe), longest)], ""), sum[:4])
}
