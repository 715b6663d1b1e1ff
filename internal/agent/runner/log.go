package runner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	rotateAbove = 10 << 20
	rotateEvery = 5 * time.Second // nothing tells of the agent's writes
	tailWindow  = 64 << 10        // how far back to look for the last lines
	tailLines   = 10
	tailBytes   = 420 // so that the lead's notice, which shortens a note, has the very last
)

// agentLog is a member's log, open for one run. The agent writes straight to the file.
type agentLog struct {
	*os.File
	start int64 // where this run's output begins
}

func openLog(dir, team, member string, command []string) (*agentLog, error) {
	path := filepath.Join(dir, fileName(team), fileName(member)+".log")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	log := &agentLog{File: file}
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

// keepShort rotates the log while the agent runs, until stop is called.
func (l *agentLog) keepShort() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var rotating sync.WaitGroup
	rotating.Go(func() {
		for sleep(ctx, rotateEvery) {
			l.rotate()
		}
	})
	return func() {
		cancel()
		rotating.Wait()
	}
}

// rotate sets the end of a long log aside. It copies and truncates, because the
// agent has the file open, and truncates even if the copy fails on a full disk.
func (l *agentLog) rotate() {
	info, err := l.Stat()
	if err != nil || info.Size() <= rotateAbove {
		return
	}
	aside, err := os.OpenFile(l.Name()+".1", os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err == nil {
		defer aside.Close()
		// The room to spare is for what the agent writes meanwhile.
		_, err = io.Copy(aside, io.NewSectionReader(l, max(0, info.Size()-2*rotateAbove), 3*rotateAbove))
	}
	if l.Truncate(0) != nil {
		return
	}
	l.start = 0
	if err != nil {
		l.mark("earlier output is lost: " + err.Error())
	} else {
		l.mark("earlier output is in " + aside.Name())
	}
}

// mark adds a line of the runner's own.
func (l *agentLog) mark(what string) {
	fmt.Fprintf(l, "--- %s %s\n", time.Now().UTC().Format(time.RFC3339), what)
}

// lastLines is the end of this run's output as plain text, without the secret.
func (l *agentLog) lastLines(secret string) string {
	info, err := l.Stat()
	if err != nil {
		return ""
	}
	from := max(l.start, info.Size()-tailWindow)
	window := make([]byte, max(0, info.Size()-from))
	n, _ := l.ReadAt(window, from) // what could be read will do
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(plain(string(window[:n])), secret, "[token]")) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			lines = append(lines, line)
		}
	}
	text := strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
	if len(text) > tailBytes {
		text = "…" + strings.ToValidUTF8(text[len(text)-tailBytes:], "")
	}
	return text
}

var escapeSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))`)

// plain drops what only a terminal would read, and mends invalid UTF-8.
func plain(output string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r', r == '\n':
			return '\n'
		case r != '\t' && unicode.IsControl(r):
			return -1
		}
		return r
	}, escapeSequence.ReplaceAllString(output, ""))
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
