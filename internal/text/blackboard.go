package text

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
)

// KeyRow shows a key in a list.
var KeyRow = paging.Row[wire.KeySummary]{
	JSONSize: func(key wire.KeySummary) int { return 150 + len(key.Key) + len(key.Preview) },
	Text: func(key wire.KeySummary) string {
		heading := fmt.Sprintf("- %s v%d by %s, %d bytes\n",
			prose.Name(key.Key), key.Version, prose.Name(key.WrittenBy), key.Size)
		return heading + prose.Glimpse(key.Preview, glimpse)
	},
}

// MatchRow shows a match of a search.
var MatchRow = paging.Row[wire.Match]{
	JSONSize: func(m wire.Match) int { return 50 + len(m.Key) + len(m.Snippet) },
	Text: func(m wire.Match) string {
		return fmt.Sprintf("- %s v%d\n%s", prose.Name(m.Key), m.Version, prose.Glimpse(m.Snippet, 3*glimpse))
	},
}

// KeyWritten writes the result of write_blackboard.
func KeyWritten[A any](p *Page, _ A, r *wire.KeyWritten) {
	p.line("Wrote %s, version %d.", prose.Name(r.Key), r.Version)
	p.keyUsers(r.KeyUsers)
}

func (p *Page) keyUsers(users wire.KeyUsers) {
	if len(users.Affects) > 0 {
		p.line("It is an input of %s. Whoever has read it is shown the change with their next result.",
			prose.List(users.Affects, 10))
	}
	if len(users.Outdates) > 0 {
		p.line(`Completed with an older version: %s. To have one redone, the lead sets its status to "pending".`,
			prose.List(users.Outdates, 10))
	}
}

// KeyDeleted writes the result of delete_blackboard.
func KeyDeleted(p *Page, _ wire.DeleteBlackboardArgs, r *wire.KeyDeleted) {
	p.line("Deleted %s.", prose.Name(r.Key))
	p.keyUsers(r.KeyUsers)
}

func valueHeading(r *wire.KeyValue) string {
	return fmt.Sprintf("%s, version %d, by %s at %s; %s, shown from line %d:\n",
		prose.Name(r.Key), r.Version, prose.Name(r.WrittenBy), r.WrittenAt, prose.Count(r.TotalLines, "line"), r.Offset)
}

// readersLine says who has this version of a key, and who has only an older one.
func readersLine(r *wire.KeyValue) string {
	var current, behind []string
	for _, reader := range r.Readers {
		if reader.Version == r.Version {
			current = append(current, reader.Member)
		} else {
			behind = append(behind, reader.Member)
		}
	}
	lines := ""
	if len(current) > 0 {
		lines += fmt.Sprintf("This version was read by %s.\n", prose.List(prose.Names(current), 8))
	}
	if len(behind) > 0 {
		lines += fmt.Sprintf("Only an older one was read by %s.\n", prose.List(prose.Names(behind), 8))
	}
	return lines
}

// FitValue returns the start of r.Value that fits a text.
func FitValue(room *paging.Room, r *wire.KeyValue) string {
	_, part := quotePart(r.Value, room.Left()-len(valueHeading(r))-len(readersLine(r)))
	return part
}

// KeyValue writes the result of read_blackboard, whose value FitValue has cut.
func KeyValue(p *Page, _ wire.ReadBlackboardArgs, r *wire.KeyValue) {
	quoted, _ := prose.Quote(r.Value, wire.MaxResultText)
	p.add(valueHeading(r) + quoted + readersLine(r))
	p.next(r.NextPage)
}

// KeyList writes the result of list_blackboard.
func KeyList(p *Page, _ wire.ListBlackboardArgs, r *wire.KeyList) {
	p.changes(r.Followed)
	if len(r.Keys) > 0 {
		p.line("Keys:")
	}
	list(p, r.Keys, KeyRow, "No keys.", r.NextPage)
}

// MatchList writes the result of search_blackboard.
func MatchList(p *Page, _ wire.SearchBlackboardArgs, r *wire.MatchList) {
	list(p, r.Matches, MatchRow, "No key has all of these words. Try fewer, or list_blackboard.", r.NextPage)
}
