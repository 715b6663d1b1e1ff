package text

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/watch"
)

// ChangeRow shows a change.
var ChangeRow = paging.Row[wire.Change]{
	JSONSize: func(c wire.Change) int {
		size := 170 + len(c.Key) + len(c.Member)
		if c.Preview != nil {
			size += len(*c.Preview)
		}
		return size
	},
	Text: changeLines,
}

func changeLines(c wire.Change) string {
	line := "- " + c.Type
	switch {
	case c.Preview != nil:
		line += fmt.Sprintf(" %s v%d by %s\n", prose.Name(c.Key), c.Version, prose.Name(c.By))
		return line + prose.Glimpse(*c.Preview, glimpse)
	case c.Key != "":
		line += " " + prose.Name(c.Key)
	case c.Member != "":
		line += " " + prose.Name(c.Member) + ": " + cmp.Or(string(c.Presence), c.Status)
	case c.Task != 0:
		line += fmt.Sprintf(" %s: %s", c.Task, c.Status)
	}
	return line + ", by " + prose.Name(c.By) + "\n"
}

func (p *Page) changes(f wire.Followed) {
	if len(f.Changes) > 0 {
		lines := "Changes:\n" + rows(f.Changes, ChangeRow)
		p.room.Take(len(lines))
		p.add(lines)
	}
	if f.MoreChanges {
		p.line("(more changes follow: watch again, and it returns at once)")
	}
	p.end("cursor: %s (pass it as since to get the changes after this result)", f.Cursor)
}

// conditionName names what a finding is about.
func conditionName(f wire.Finding) string {
	if f.Type == watch.Message {
		return "a new message"
	}
	return f.Type + " " + prose.Name(cmp.Or(f.Key, f.Name))
}

func conditionNames(findings []wire.Finding) []string {
	names := make([]string, len(findings))
	for i, f := range findings {
		names[i] = conditionName(f)
	}
	return names
}

// Awaited completes "ada waits for …" for a safe_wait.
func Awaited(args wire.SafeWaitArgs, pending []wire.Finding) string {
	const most = 5
	parts := conditionNames(pending[:min(len(pending), most)])
	if len(pending) > most {
		parts = append(parts, strconv.Itoa(len(pending)-most)+" more")
	}
	joint := " or "
	if args.Match == wire.MatchAll {
		joint = " and "
	}
	awaited := cmp.Or(strings.Join(parts, joint), "time to pass")
	if args.Note != "" {
		awaited += " (" + strconv.Quote(prose.Shorten(args.Note, 200)) + ")"
	}
	return awaited
}

// Outcome writes the result of safe_wait.
func Outcome(p *Page, _ wire.SafeWaitArgs, r *wire.Outcome) {
	p.rest = "task_list, team_status and list_blackboard show the rest"
	p.messages(r.Messages, p.room.Share(2))
	forNotes := (p.limit - p.body.Len()) * 2 / 3
	for _, f := range r.Met {
		forNote := max(glimpse, forNotes/len(r.Met))
		switch f.Type {
		case watch.Key:
			p.line("Met: %s exists", conditionName(f))
			p.add(prose.Glimpse(*f.Value, 2*glimpse))
		case watch.Task:
			p.line("Met: %s is %s", conditionName(f), *f.Value)
			p.add(prose.Excerpt(f.Note, forNote, fmt.Sprintf("task_get(task_id: %q)", f.Name)))
		case watch.Member:
			p.line("Met: %s is %s", conditionName(f), *f.Value)
			if !p.steers.quotes(f.Note) {
				p.add(prose.Excerpt(f.Note, forNote, wholeNote(f.Name)))
			}
		}
	}
	// A message is no outcome that is still to come: it is only listened for.
	pending := slices.DeleteFunc(slices.Clone(r.Pending), func(f wire.Finding) bool { return f.Type == watch.Message })
	if len(pending) > 0 {
		p.end("Still pending: %s.", prose.Shorten(prose.List(conditionNames(pending), 20), 300))
	}
}
