package api

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

const (
	// textLimit is where clients begin to cut a result or spill it to a file.
	textLimit = 10_000
	// textFrame is kept for the lines around a text's lists, the longest of which is a page token.
	textFrame = 1300
	// leastPage keeps the pages of a text moving when steers have taken the room.
	leastPage = 200
	jsonPage  = 1 << 20

	defaultLimit = 100
	mostLimit    = 1000
)

// page is a result's text.
type page struct {
	body, tail strings.Builder
	room       int
	rest       string // how to get what is cut
}

// line adds a line of the server's own words. What users wrote goes through package prose.
func (p *page) line(format string, values ...any) { fmt.Fprintf(&p.body, format+"\n", values...) }

// add adds whole lines.
func (p *page) add(lines string) { p.body.WriteString(lines) }

// end adds a last line, which is never cut.
func (p *page) end(format string, values ...any) { fmt.Fprintf(&p.tail, format+"\n", values...) }

func (p *page) next(token string) {
	if token != "" {
		p.end("There is more: call again with page: %q.", token)
	}
}

func (p *page) String() string {
	body := p.body.String()
	if room := p.room - p.tail.Len(); len(body) > room {
		cut := fmt.Sprintf("(cut to fit: %s)\n", cmp.Or(p.rest, "call again and ask for less"))
		body = body[:strings.LastIndexByte(body[:max(0, room-len(cut))], '\n')+1] + cut
	}
	return body + p.tail.String()
}

type pageArguments struct {
	Limit int    `json:"limit" doc:"Default 100, at most 1000."`
	Page  string `json:"page" doc:"next_page of the last result."`
}

func (c *call) limit(asked int) int {
	if asked > mostLimit {
		c.warn("limit is at most %d.", mostLimit)
	}
	return min(cmp.Or(asked, defaultLimit), mostLimit)
}

// pageToken says where a tool's list goes on.
func (c *call) pageToken(position any) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s%v", pageMark(c.tool.name), position))
}

// pageMark tells one tool's tokens from another's.
func pageMark(tool string) string { return tool[:1] + strconv.Itoa(len(tool)) + ":" }

func parsePageToken(tool, token string) (position string, err error) {
	if token == "" {
		return "", nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(token))
	position, marked := strings.CutPrefix(string(decoded), pageMark(tool))
	if err != nil || !marked || !utf8.ValidString(position) || strings.ContainsFunc(position, prose.IsControl) {
		return "", errPage()
	}
	return position, nil
}

// scanPage reads a token whose position is numbers in a format. Without a token it leaves them alone.
func (c *call) scanPage(token, format string, numbers ...any) error {
	position, err := parsePageToken(c.tool.name, token)
	if token == "" || err != nil {
		return err
	}
	if _, err := fmt.Sscanf(position, format, numbers...); err != nil || strings.Contains(position, "-") {
		return errPage()
	}
	return nil
}

// pageNumber reads a token whose position is a number. No token is 0.
func (c *call) pageNumber(token string) (n int64, err error) {
	err = c.scanPage(token, "%d", &n)
	return n, err
}

func errPage() error {
	return fault.Invalid("page must be the next_page of this tool's last result, unchanged. Leave it out to start again.")
}

// listing is as many items as fit a result.
type listing[T any] struct {
	items []T
	text  string
	more  bool
}

// shape says how much room an item takes: in JSON about size bytes, and in text
// what text returns, which cuts it to about the room that it is given.
type shape[T any] struct {
	size func(T) int
	text func(item T, room int) string
}

// fill takes items until there are limit of them or the room is used up, but
// at least one. To learn of more, all must go on past limit.
func fill[T any](c *call, all iter.Seq[T], limit int, s shape[T]) listing[T] {
	l := listing[T]{items: []T{}}
	var text strings.Builder
	for item := range all {
		lines, size := "", 0
		switch {
		case !c.Text:
			size = s.size(item)
		case len(l.items) == 0:
			lines = s.text(item, c.room)
		default:
			lines = s.text(item, 2*textLimit)
		}
		size += len(lines)
		if l.more = len(l.items) == limit || size > c.room && len(l.items) > 0; l.more {
			break
		}
		c.room -= size
		l.items = append(l.items, item)
		text.WriteString(lines)
	}
	l.text = text.String()
	return l
}

// nextPage returns the token that goes on after the last item, or "" if there is no more.
func (l listing[T]) nextPage(c *call, position func(T) any) string {
	if !l.more {
		return ""
	}
	return c.pageToken(position(l.items[len(l.items)-1]))
}

// pageOfLines returns the lines of a text that fit, from the first on, and the token for the others.
func (c *call) pageOfLines(text string, first int) (lines, nextPage string) {
	rest := text[afterLines(text, first):]
	l := fill(c, strings.Lines(rest), len(rest), shape[string]{text: func(line string, _ int) string { return line }})
	return l.text, l.nextPage(c, func(string) any { return first + len(l.items) })
}

// within runs fn with only a share of the room, so that one list leaves some for the next.
func (c *call) within(share int, fn func()) {
	kept := c.room - c.room/share
	c.room -= kept
	fn()
	c.room += kept
}
