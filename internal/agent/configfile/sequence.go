package configfile

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/teamboard/teamboard/internal/lazy"
)

// sequence is the inside of a JSON object or array while items come and go.
// Every comment stays, and removing what was inserted restores the text.
type sequence struct {
	items         []item
	tail          string // space and comments before the closing bracket
	indent, step  string // of the line that opens it; of one level
	trailingComma bool
}

// item is an object's member, or with no name an array's element.
type item struct{ name, value *hujson.Value }

func (it item) first() *hujson.Value {
	if it.name != nil {
		return it.name
	}
	return it.value
}

// open comes before the edits, and close after them.
// hujson records a trailing comma as non-nil space after the last value.
func (s *sequence) open() {
	s.trailingComma = len(s.items) > 0 && s.items[len(s.items)-1].value.AfterExtra != nil
}

func (s *sequence) close() hujson.Extra {
	if len(s.items) == 0 {
		if strings.TrimSpace(s.tail) == "" {
			return nil
		}
		return hujson.Extra(s.tail)
	}
	last := s.items[len(s.items)-1].value
	if s.trailingComma {
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	} else {
		s.tail = string(last.AfterExtra) + s.tail
		last.AfterExtra = nil
	}
	return hujson.Extra(s.tail)
}

// gap is the space and comments before position i.
func (s *sequence) gap(i int) string {
	if i == len(s.items) {
		return s.tail
	}
	return string(s.items[i].first().BeforeExtra)
}

func (s *sequence) setGap(i int, gap string) {
	if i == len(s.items) {
		s.tail = gap
	} else {
		s.items[i].first().BeforeExtra = hujson.Extra(gap)
	}
}

// layout tells how an item at position i is indented, and whether it starts a line.
func (s *sequence) layout(i int) (indent string, ownLine bool) {
	if len(s.items) == 0 {
		return s.indent + s.step, true
	}
	indent, ownLine = indentOf(s.items[min(i, len(s.items)-1)].first().BeforeExtra)
	if !ownLine {
		indent = s.indent
	}
	return indent, ownLine
}

func (s *sequence) indentAt(i int) string {
	indent, _ := s.layout(i)
	return indent
}

// insert puts the item after the comments at position i, which belong to what came before.
func (s *sequence) insert(i int, it item) {
	indent, ownLine := s.layout(i)
	comments, space := splitGap(s.gap(i))
	lead := " "
	switch {
	case ownLine || strings.Contains(comments, "//"):
		lead = "\n" + indent
		if len(s.items) == 0 && !strings.Contains(space, "\n") {
			space = "\n" + s.indent
		}
	case i == 0:
		lead = space
		space = " "
	}
	s.setGap(i, space)
	it.first().BeforeExtra = hujson.Extra(comments + lead)
	s.items = slices.Insert(s.items, i, it)
}

func (s *sequence) remove(i int) {
	it := s.items[i]
	kept, lead := splitGap(s.gap(i))
	it.first().BeforeExtra = nil
	for _, part := range []*hujson.Value{it.name, it.value} {
		if part != nil {
			for _, comment := range jsonComments(part.Pack()) {
				kept += "\n" + s.indent + s.step + comment
			}
		}
	}
	s.items = slices.Delete(s.items, i, i+1)
	next := s.gap(i)
	switch {
	case strings.Contains(kept, "//") && !strings.HasPrefix(strings.TrimLeft(next, " \t\r"), "\n"):
		next = "\n" + s.indent + next
	case i == 0 && next == " ":
		next = lead
	}
	s.setGap(i, kept+next)
}

func splitGap(gap string) (comments, space string) {
	comments = strings.TrimRight(gap, " \t\r\n")
	return comments, gap[len(comments):]
}

func indentOf(gap []byte) (indent string, ownLine bool) {
	_, space := splitGap(string(gap))
	newline := strings.LastIndexByte(space, '\n')
	if newline < 0 {
		return "", false
	}
	return space[newline+1:], true
}

var jsonStringOrComment = lazy.Regexp(`"(?:[^"\\]|\\.)*"|//[^\n]*|/\*(?s:.*?)\*/`)

func jsonComments(text []byte) []string {
	matches := jsonStringOrComment().FindAllString(string(text), -1)
	return slices.DeleteFunc(matches, func(match string) bool { return match[0] == '"' })
}
