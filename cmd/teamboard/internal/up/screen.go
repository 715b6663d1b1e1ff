package up

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/teamboard/teamboard/internal/terminal"
)

// colour is a terminal's code for a way to show text.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

// screen prints lines that scroll. While it is live, it keeps a panel and a line to type in below them.
// All that others wrote must go through package terminal first.
type screen struct {
	coloured bool

	mu      sync.Mutex
	editor  *term.Terminal // nil unless it is live
	restore *term.State
	panel   []string
	prompt  string
	above   int // how many rows above the line to type in are ours to draw again
}

func newScreen() *screen {
	capable := term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("TERM") != "dumb"
	return &screen{coloured: capable && os.Getenv("NO_COLOR") == ""}
}

func (s *screen) paint(c colour, text string) string {
	if !s.coloured || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// print adds whole lines.
func (s *screen) print(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.editor == nil {
		fmt.Print(text)
		return
	}
	s.draw(text)
}

// event prints one line with the time, and under it any longer text.
func (s *screen) event(c colour, line, details string) {
	text := s.paint(dim, time.Now().Format(time.TimeOnly)) + "  " + s.paint(c, terminal.Line(line)) + "\n"
	if strings.TrimSpace(details) != "" {
		text += terminal.Quote(details)
	}
	s.print(text)
}

// warn prints a warning whose first line says it all. It does nothing with "".
func (s *screen) warn(warning string) {
	if warning == "" {
		return
	}
	line, details, _ := strings.Cut(warning, "\n")
	s.event(yellow, "warning: "+line, details)
}

// facts lays out names and values in two columns.
func (s *screen) facts(pairs [][2]string) string {
	var text strings.Builder
	for _, pair := range pairs {
		text.WriteString(s.paint(dim, fmt.Sprintf("%-11s", pair[0])) + terminal.Line(pair[1]) + "\n")
	}
	return text.String()
}

// goLive takes over the terminal, if a person is at one.
func (s *screen) goLive() bool {
	if !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("TERM") == "dumb" || !inForeground(os.Stdin) {
		return false
	}
	restore, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restore = restore
	s.prompt = "> " // the editor never draws again a prompt that began empty
	s.editor = term.NewTerminal(keyboard{s, os.Stdout}, s.prompt)
	return true
}

// goPlain erases the panel and gives the terminal back.
func (s *screen) goPlain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.editor == nil {
		return
	}
	s.panel = nil
	s.prompt = ""
	s.draw("")
	fmt.Print("\r\x1b[J")
	s.editor = nil
	_ = term.Restore(int(os.Stdin.Fd()), s.restore) // it fails only if the terminal has gone
}

func (s *screen) isLive() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.editor != nil
}

func size() (width, height int) {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// show replaces the panel and the prompt.
func (s *screen) show(panel []string, prompt string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.editor == nil || slices.Equal(panel, s.panel) && prompt == s.prompt {
		return
	}
	s.panel = panel
	s.prompt = prompt
	s.draw("")
}

// draw writes new lines over the panel, and the panel after them. The editor then puts back what is being typed.
func (s *screen) draw(lines string) {
	const (
		eraseBelow = "\x1b[J"
		noWrapping = "\x1b[?7l" // so that each line of the panel is one row, however wide its letters are
		wrapping   = "\x1b[?7h"
	)
	var text strings.Builder
	if s.above > 0 {
		fmt.Fprintf(&text, "\x1b[%dA", s.above)
	}
	text.WriteString("\r" + eraseBelow + lines + noWrapping)
	for _, line := range s.panel {
		text.WriteString(line + "\n")
	}
	text.WriteString(wrapping)
	s.above = len(s.panel)

	// Nothing can be done about a terminal that has gone, and SIGHUP follows.
	_ = s.editor.SetSize(size())
	s.editor.SetPrompt(s.prompt)
	_, _ = s.editor.Write([]byte(text.String()))
}

// readLine returns the next line that the user types. It calls began at its first letter.
// Ctrl-C and Ctrl-D are io.EOF.
func (s *screen) readLine(began func()) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	editor := s.editor
	if editor == nil {
		return "", io.EOF
	}
	editor.AutoCompleteCallback = func(line string, _ int, _ rune) (string, int, bool) {
		if line == "" {
			began()
		}
		return "", 0, false
	}
	line, err := editor.ReadLine()
	if err != nil || s.editor == nil {
		return "", io.EOF
	}
	width, _ := size()
	s.above += 1 + utf8.RuneCountInString(s.prompt+line)/width
	s.draw("")
	return line, nil
}

// keyboard is the terminal as the editor uses it.
type keyboard struct {
	screen *screen
	io.Writer
}

// Read is called with the screen locked, and frees it while it waits. So the panel is never
// drawn between the echo of Enter and the count of the rows that this has added.
func (k keyboard) Read(keys []byte) (int, error) {
	k.screen.mu.Unlock()
	defer k.screen.mu.Lock()
	return os.Stdin.Read(keys)
}
