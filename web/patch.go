package web

import (
	"cmp"
	"fmt"
	"html/template"
	"iter"
	"strings"
	"time"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/teamboard/teamboard/internal/highlight"
)

// mostPatchLines is how many lines of a task's diff one page shows.
const mostPatchLines = 6000

// patch is a diff from git, by file.
type patch struct {
	Files          []*changedFile
	Added, Removed int
	LeftOut        int // lines
	// Ending is the last line of a diff that the runner has cut, which says where the rest is.
	Ending string
	// Coloured is false if the time ran out before all of the code was highlighted.
	Coloured bool
}

type changedFile struct {
	diff
	Place  int // in the diff, from 1
	Name   string
	Remark string
}

// readPatch prepares a diff for showing: all of its files, or unless only is 0 the one at that place.
func readPatch(text string, only int, deadline time.Time) *patch {
	p := &patch{Coloured: true}
	// No line of a diff begins with this sign.
	if at := strings.LastIndex(text, "\n…") + 1; at > 0 {
		p.Ending = clip(500, strings.TrimSpace(text[at:]))
		text = text[:at]
	}
	room := mostPatchLines
	place := 0
	for section := range sectionsOf(text) {
		place++
		if only != 0 && place != only {
			continue
		}
		f := &changedFile{Place: place}
		room = f.read(section, room)
		// Even to find a file's language takes a millisecond, and a diff may have thousands.
		var language highlight.Language
		switch {
		case len(f.Hunks) == 0:
		case time.Now().Before(deadline):
			language = highlight.OfFile(f.Name)
		default:
			p.Coloured = false
		}
		for _, h := range f.Hunks {
			inTime := colour(h.Lines, language, deadline)
			p.Coloured = p.Coloured && inTime
		}
		p.Files = append(p.Files, f)
		p.Added += f.Added
		p.Removed += f.Removed
		p.LeftOut += f.LeftOut
	}
	return p
}

// sectionsOf yields each file's part of a diff, so that one that is cut short does not hide the others.
func sectionsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := strings.Index(text, "\ndiff --git ") + 1
			if end == 0 {
				end = len(text)
			}
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

var kindsOfLine = map[gitdiff.LineOp]lineKind{
	gitdiff.OpContext: lineSame,
	gitdiff.OpAdd:     lineAdded,
	gitdiff.OpDelete:  lineRemoved,
}

// read fills in a file from its part of a diff, and returns the room that is left.
func (f *changedFile) read(section string, room int) int {
	files, _, err := gitdiff.Parse(strings.NewReader(section))
	if err != nil || len(files) != 1 {
		return f.readRaw(section, room)
	}
	file := files[0]
	f.Name = cmp.Or(file.NewName, file.OldName)
	f.Remark = remarkOn(file)
	for _, fragment := range file.TextFragments {
		h := hunk{Line: int(fragment.NewPosition), Context: fragment.Comment}
		for _, l := range fragment.Lines {
			h.Lines = append(h.Lines, diffLine{Kind: kindsOfLine[l.Op], text: strings.TrimRight(l.Line, "\r\n")})
		}
		room = f.addHunk(h, int(fragment.OldPosition), room)
	}
	return room
}

func (f *changedFile) readRaw(section string, room int) int {
	f.Name = clip(200, firstLine(section))
	f.Remark = "incomplete or not from git, so shown as it came"
	h := hunk{Line: 1}
	for line := range strings.Lines(section) {
		h.Lines = append(h.Lines, diffLine{Kind: lineSame, text: strings.TrimRight(line, "\r\n")})
	}
	return f.addHunk(h, 1, room)
}

func remarkOn(file *gitdiff.File) string {
	const kindOfFile, link, submodule = 0o170000, 0o120000, 0o160000
	var remarks []string
	switch {
	case file.IsNew:
		remarks = append(remarks, "new")
	case file.IsDelete:
		remarks = append(remarks, "deleted")
	case file.IsRename:
		remarks = append(remarks, "renamed from "+file.OldName)
	case file.IsCopy:
		remarks = append(remarks, "copied from "+file.OldName)
	}
	if file.OldMode != 0 && file.NewMode != 0 && file.OldMode != file.NewMode {
		remarks = append(remarks, fmt.Sprintf("mode %o, was %o", file.NewMode, file.OldMode))
	}
	switch mode := cmp.Or(file.NewMode, file.OldMode) & kindOfFile; {
	case mode == link:
		remarks = append(remarks, "symbolic link")
	case mode == submodule:
		remarks = append(remarks, "submodule")
	case file.IsBinary:
		remarks = append(remarks, "binary, not shown")
	}
	return strings.Join(remarks, ", ")
}

// colour gives each line of a hunk its HTML, and reports whether there was time to highlight it.
// The earlier and the later text are read apart, since a mix of the two is no valid code.
func colour(lines []diffLine, language highlight.Language, deadline time.Time) (inTime bool) {
	inTime = true
	for _, other := range []lineKind{lineRemoved, lineAdded} {
		var side []*diffLine
		var text strings.Builder
		needed := false
		for at := range lines {
			if lines[at].Kind != other {
				side = append(side, &lines[at])
				text.WriteString(lines[at].text + "\n")
				needed = needed || lines[at].HTML == "" && lines[at].text != ""
			}
		}
		if !needed {
			continue
		}
		marked, finished := language.Lines(text.String(), deadline)
		inTime = inTime && finished
		for at, line := range side {
			line.HTML = template.HTML(reveal(string(marked[at])))
		}
	}
	return inTime
}
