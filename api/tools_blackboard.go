package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/watch"
)

const (
	defaultLines = 200
	// glimpse is how many characters of a value or note a list shows.
	glimpse = 100
)

type writeKeyArguments struct {
	Key      string    `json:"key" required:"true" doc:"May hold /."`
	Value    args.Text `json:"value" required:"true" doc:"At most 1 MiB."`
	Mode     string    `json:"mode" enum:"overwrite,append" doc:"append adds a line."`
	Expected *int64    `json:"expected_version" doc:"Write only if the key is at this version; 0: only if absent."`
}

type keyWritten struct {
	Key     string `json:"key"`
	Version int64  `json:"version"`
}

func (r keyWritten) write(p *page) { p.line("Wrote %s, version %d.", prose.Name(r.Key), r.Version) }

var writeKey = define(about{
	name: "write_blackboard", who: participants, effect: writes,
	description: "Set a key on the team's shared blackboard. Teammates who watch it wake at once.",
}, func(c *call, tx *db.Tx, a writeKeyArguments) (keyWritten, error) {
	c.sameInbox = true
	return c.put(tx, blackboard.Write{Key: a.Key, Value: string(a.Value), Append: a.Mode == "append", Expected: a.Expected})
})

func (c *call) put(tx *db.Tx, w blackboard.Write) (keyWritten, error) {
	version, err := blackboard.Put(tx, c.actor, w, task.TellStale)
	return keyWritten{w.Key, version}, err
}

type deleteKeyArguments struct {
	Key      string `json:"key" required:"true"`
	Expected *int64 `json:"expected_version" doc:"Delete only if the key is at this version."`
}

type keyDeleted struct {
	Key     string `json:"key"`
	Deleted bool   `json:"deleted"`
}

func (r keyDeleted) write(p *page) { p.line("Deleted %s.", prose.Name(r.Key)) }

var _ = define(about{
	name: "delete_blackboard", who: leads, effect: writes, destructive: true,
	description: "Delete a key from the blackboard.",
}, func(c *call, tx *db.Tx, a deleteKeyArguments) (keyDeleted, error) {
	return keyDeleted{a.Key, true}, blackboard.Delete(tx, c.actor, a.Key, a.Expected, task.TellStale)
})

type readKeyArguments struct {
	Key     string `json:"key" required:"true"`
	Offset  int    `json:"offset" doc:"First line, from 0."`
	Limit   int    `json:"limit" doc:"Lines (default 200)."`
	Context *int   `json:"context" doc:"A line number to centre on."`
	Version int64  `json:"version" doc:"An earlier version."`
	Page    string `json:"page" doc:"next_page of the last result."`
}

type keyValue struct {
	blackboard.Stamp
	Value      string `json:"value"`
	Offset     int    `json:"offset"`
	TotalLines int    `json:"total_lines"`
	NextPage   string `json:"next_page,omitempty"`

	text string
}

func (r keyValue) heading() string {
	return fmt.Sprintf("%s, version %d, by %s at %s; %s, shown from line %d:\n",
		prose.Name(r.Key), r.Version, prose.Name(r.WrittenBy), r.WrittenAt, prose.Count(r.TotalLines, "line"), r.Offset)
}

func (r keyValue) write(p *page) {
	p.add(r.heading() + r.text)
	p.next(r.NextPage)
}

var _ = define(about{
	name: "read_blackboard", who: anyone,
	description: "Read a key's value. A long one comes in pages.",
}, func(c *call, tx *db.Tx, a readKeyArguments) (r keyValue, err error) {
	// A page token names the version too, so that the pages add up to one value.
	start := 0
	if err := c.scanPage(a.Page, "%d.%d", &a.Version, &start); err != nil {
		return r, err
	}
	stamp, value, err := c.get(tx, a.Key, a.Version)
	if err != nil {
		return r, err
	}
	if start > len(value) || start < len(value) && !utf8.RuneStart(value[start]) {
		return r, errPage()
	}
	limit := cmp.Or(a.Limit, defaultLines)
	if a.Context != nil {
		a.Offset = max(0, *a.Context-limit/2)
	}
	if a.Page == "" {
		start = afterLines(value, a.Offset)
	}
	r = keyValue{Stamp: stamp, Offset: strings.Count(value[:start], "\n"), TotalLines: countLines(value)}
	if r.Value = value[start : start+afterLines(value[start:], limit)]; c.Text {
		r.text, r.Value = quotePage(r.Value, max(leastPage, c.room-len(r.heading())))
	}
	c.room -= len(r.Value)
	if end := start + len(r.Value); end < len(value) {
		r.NextPage = c.pageToken(fmt.Sprintf("%d.%d", stamp.Version, end))
	}
	if a.Page == "" && a.Offset > 0 && start == len(value) {
		c.warn("The value has only %s.", prose.Count(r.TotalLines, "line"))
	}
	return r, nil
})

// get reads a key. Reading it as it is now, or finding it gone, is what a task with a stale input waits for.
func (c *call) get(tx *db.Tx, key string, version int64) (blackboard.Stamp, string, error) {
	stamp, value, err := blackboard.Get(tx, c.team, key, version)
	current := version == 0 && fault.Is(err, fault.NotFound) || err == nil && (version == 0 || version == blackboard.Version(tx, c.team, key))
	if !current || c.actor.ID == 0 || c.Observe || !task.MustReread(tx, c.actor, key) {
		return stamp, value, err
	}
	if !tx.Writable() {
		return stamp, value, errMustWrite
	}
	if task.Reread(tx, c.actor, key); err != nil {
		err = keepWrites{err}
	}
	return stamp, value, err
}

// quotePage sets off as much of text as fits, in whole lines unless the first is too long, and returns that part.
func quotePage(text string, room int) (quoted, part string) {
	quoted, covered := prose.Quote(text, room)
	if lineEnd := strings.LastIndexByte(text[:covered], '\n') + 1; covered < len(text) && lineEnd > 0 {
		quoted, covered = prose.Quote(text[:lineEnd], room)
	}
	return quoted, text[:covered]
}

// afterLines returns how many bytes the first lines of text take.
func afterLines(text string, lines int) (size int) {
	for line := range strings.Lines(text) {
		if lines--; lines < 0 {
			break
		}
		size += len(line)
	}
	return size
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}

type listKeysArguments struct {
	Prefix string `json:"prefix"`
	followArguments
	pageArguments
}

type keyList struct {
	followed
	Keys     []blackboard.Summary `json:"keys"`
	NextPage string               `json:"next_page,omitempty"`

	text string
}

func (r keyList) write(p *page) {
	r.followed.write(p)
	if len(r.Keys) == 0 {
		p.line("No keys.")
		return
	}
	p.line("Keys:")
	p.add(r.text)
	p.next(r.NextPage)
}

var keyShape = shape[blackboard.Summary]{
	size: func(s blackboard.Summary) int { return 150 + len(s.Key) + len(s.Preview) },
	text: func(s blackboard.Summary, _ int) string {
		return fmt.Sprintf("- %s v%d by %s, %d bytes\n%s", prose.Name(s.Key), s.Version, prose.Name(s.WrittenBy), s.Size, prose.Glimpse(s.Preview, glimpse))
	},
}

var _ = definePlanned(about{
	name: "list_blackboard", who: anyone,
	description: "List the blackboard's keys. With watch, first sleep until someone else writes or deletes a key under prefix; a steer ends the wait early.",
}, func(c *call, a listKeysArguments) (p plan[keyList], err error) {
	after, err := parsePageToken(c.tool.name, a.Page)
	if err != nil {
		return p, err
	}
	awaited := "a change on the blackboard"
	if a.Prefix != "" {
		awaited = "a change under " + prose.Name(a.Prefix)
	}
	if strings.HasSuffix(a.Prefix, "*") {
		c.decoder.Warnings = append(c.decoder.Warnings, "prefix is taken literally: * matches only itself.")
	}
	w, changes, err := c.follow(a.followArguments, watch.Filter{Keys: true, Prefix: a.Prefix}, awaited)
	return plan[keyList]{w, func(tx *db.Tx) (r keyList, err error) {
		type query struct {
			prefix, after string
			limit         int
		}
		q := query{a.Prefix, after, c.limit(a.Limit)}
		if r.followed, err = changes.collect(tx, q.limit, a.Page != ""); err != nil {
			return r, err
		}
		keys := fill(c, slices.Values(watch.Share(c.sub, tx, c.actor.Head.Rev, q, func() []blackboard.Summary {
			return blackboard.List(tx, c.team, q.prefix, q.after, q.limit+1)
		})), q.limit, keyShape)
		r.Keys, r.text, r.NextPage = keys.items, keys.text, keys.nextPage(c, func(s blackboard.Summary) any { return s.Key })
		return r, nil
	}}, err
})
