package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/safewait"
)

const (
	// glimpse is how many characters of a value or a note a list shows.
	glimpse = 100
	// leastPage keeps the pages of a long text moving when steers have taken the room.
	leastPage = 200
)

// Page is a tool's own part of a text, while it is being written.
type Page struct {
	tokens  paging.Tokens
	forLead bool
	steers  Steers
	limit   int          // bytes; past it the body is cut
	room    *paging.Room // for lists and long texts, which are cut with more care
	body    strings.Builder
	tail    strings.Builder
	rest    string // how to get what is cut
	shown   []shownMessage

	reason       safewait.Reason // why the call's wait ended, if it had one
	again        string          // completes "To go on waiting, call …", with a verb for the timeout
	saysWhatNext bool            // the body has said that there is no point in waiting again
}

// shownMessage is a message in the body, and where it ends.
type shownMessage struct {
	id  wire.MessageID
	end int
}

// line adds a line of the server's own words. What users wrote goes through package prose.
func (p *Page) line(format string, values ...any) { fmt.Fprintf(&p.body, format+"\n", values...) }

// add adds whole lines.
func (p *Page) add(lines string) { p.body.WriteString(lines) }

// end adds a last line, which is never cut.
func (p *Page) end(format string, values ...any) { fmt.Fprintf(&p.tail, format+"\n", values...) }

func (p *Page) next(token string) {
	if token != "" {
		p.end("There is more: call again with page: %q.", token)
	}
}

// markShown notes that what has just been added is this message.
func (p *Page) markShown(id wire.MessageID) {
	p.shown = append(p.shown, shownMessage{id, p.body.Len()})
}

// finish returns the text, and the messages that are in it after any cut.
func (p *Page) finish() (text string, shown []wire.MessageID) {
	body := p.body.String()
	note := ""
	if fits := p.limit - p.tail.Len(); len(body) > fits {
		note = fmt.Sprintf("(cut to fit: %s)\n", cmp.Or(p.rest, "call again and ask for less"))
		body = wholeLines(body, fits-len(note))
	}
	for _, message := range p.shown {
		if message.end <= len(body) {
			shown = append(shown, message.id)
		}
	}
	return body + note + p.tail.String(), shown
}

// wholeLines returns the lines at the start of text that fit in so many bytes.
func wholeLines(text string, bytes int) string {
	start := text[:min(max(0, bytes), len(text))]
	return start[:strings.LastIndexByte(start, '\n')+1]
}

// rows writes items that are known to fit.
func rows[T any](items []T, row paging.Row[T]) string {
	var lines strings.Builder
	for _, item := range items {
		lines.WriteString(row.Text(item))
	}
	return lines.String()
}

// list adds a page of a list, or says that it is empty.
func list[T any](p *Page, items []T, row paging.Row[T], empty, nextPage string) {
	p.add(cmp.Or(rows(items, row), empty+"\n"))
	p.next(nextPage)
}

// position returns the number in a page token that the tool has checked.
func (p *Page) position(token string) int {
	number, _ := p.tokens.Number(token)
	return int(number)
}

// longText adds as many lines of a text as fit, from the one that a page token names.
func (p *Page) longText(text, token string) {
	all := slices.Collect(strings.Lines(text))
	first := min(p.position(token), len(all))
	lineSize := func(_ *paging.Room, line string) int { return len(line) }
	lines := paging.Fit(p.room, slices.Values(all[first:]), len(all), lineSize)
	p.add(strings.Join(lines.Items, ""))
	p.next(lines.NextPage(p.tokens, func(string) any { return first + len(lines.Items) }))
}

// quotePart sets off as much of text as fits, in whole lines unless the first is too long. It returns that part too.
func quotePart(text string, bytes int) (quoted, part string) {
	bytes = max(leastPage, bytes)
	quoted, covered := prose.Quote(text, bytes)
	if lines := wholeLines(text, covered); covered < len(text) && lines != "" {
		quoted, covered = prose.Quote(lines, bytes)
	}
	return quoted, text[:covered]
}

// Done writes the result of a tool that has nothing to return.
func Done[A any](p *Page, _ A, _ *wire.Done) { p.line("Done.") }
