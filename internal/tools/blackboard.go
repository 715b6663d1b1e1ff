package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

var writeBlackboard = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "write_blackboard", Who: team.Participants, Effect: team.Writes},
	Stores:      true,
	Description: "Set a key on the team's shared blackboard. Teammates who watch it wake at once.",
}, planWrite, text.KeyWritten)

func planWrite(c call.Context, args wire.WriteBlackboardArgs) (call.Plan[*wire.KeyWritten], error) {
	write := blackboard.Write{
		Key:      args.Key,
		Value:    args.Value,
		Append:   args.Mode == wire.WriteAppend,
		Expected: args.ExpectedVersion,
	}
	answer := func(tx *db.Tx) (*wire.KeyWritten, error) { return putKey(c, tx, write) }
	return call.Plan[*wire.KeyWritten]{Answer: answer, LeavesInbox: true}, nil
}

func putKey(c call.Context, tx *db.Tx, write blackboard.Write) (*wire.KeyWritten, error) {
	version, err := blackboard.Put(tx, c.Actor(), write)
	if err != nil {
		return nil, err
	}
	return &wire.KeyWritten{Key: write.Key, Version: version, KeyUsers: task.Users(tx, c.Actor().Team, write.Key)}, nil
}

var deleteBlackboard = call.Define(call.About{
	Permit:      team.Permit{Name: "delete_blackboard", Who: team.Leads, Effect: team.Writes},
	Description: "Delete a key from the blackboard.",
	Destructive: true,
}, deleteKey, text.KeyDeleted)

func deleteKey(c call.Context, tx *db.Tx, args wire.DeleteBlackboardArgs) (*wire.KeyDeleted, error) {
	err := blackboard.Delete(tx, c.Actor(), args.Key, args.ExpectedVersion)
	if err != nil {
		return nil, err
	}
	return &wire.KeyDeleted{Key: args.Key, Deleted: true, KeyUsers: task.Users(tx, c.Actor().Team, args.Key)}, nil
}

var readBlackboard = call.Define(call.About{
	Permit:      team.Permit{Name: "read_blackboard", Who: team.Anyone},
	Description: "Read a key's value. A long one comes in pages.",
}, readKey, text.KeyValue)

const (
	defaultLines = 200
	// valuePosition is a version and a byte. A page token names both, so that the pages add up to one value.
	valuePosition = "%d.%d"
)

func readKey(c call.Context, tx *db.Tx, args wire.ReadBlackboardArgs) (*wire.KeyValue, error) {
	start := 0
	err := c.Pages().Scan(args.Page, valuePosition, &args.Version, &start)
	if err != nil {
		return nil, err
	}
	stamp, value, err := getKey(c, tx, args.Key, args.Version)
	if err != nil {
		return nil, err
	}
	if start > len(value) || start < len(value) && !utf8.RuneStart(value[start]) {
		return nil, paging.ErrToken()
	}
	lines := cmp.Or(args.Limit, defaultLines)
	if args.Context != nil {
		args.Offset = max(0, *args.Context-lines/2)
	}
	if args.Page == "" {
		start = len(firstLines(value, args.Offset))
	}

	result := &wire.KeyValue{
		Stamp:      stamp,
		Value:      firstLines(value[start:], lines),
		Offset:     strings.Count(value[:start], "\n"),
		TotalLines: countLines(value),
	}
	if me := c.Actor(); start == 0 && (me.Leads() || stamp.WrittenBy == me.Name) {
		result.Readers = slices.DeleteFunc(c.Readers(tx, args.Key), func(r wire.Reader) bool { return r.Member == me.Name })
	}
	if c.Room().IsText() {
		result.Value = text.FitValue(c.Room(), result)
	}
	c.Room().Take(len(result.Value))
	if args.Version == 0 && len(result.Value) == len(value) {
		c.ShowsWhole(args.Key)
	}
	if end := start + len(result.Value); end < len(value) {
		result.NextPage = c.Pages().Make(fmt.Sprintf(valuePosition, stamp.Version, end))
	}
	if args.Page == "" && args.Offset > 0 && start == len(value) {
		c.Warn("The value has only %s.", prose.Count(result.TotalLines, "line"))
	}
	return result, nil
}

// getKey reads a version of a key, or with 0 the current one. It notes that the caller has seen
// the key as it is now, if so, which may be to have found it gone.
func getKey(c call.Context, tx *db.Tx, key string, version int64) (wire.Stamp, string, error) {
	teamID := c.Actor().Team.ID
	stamp, value, err := blackboard.Get(tx, teamID, key, version)
	switch {
	case version == 0 && fault.Is(err, fault.NotFound):
		c.NoteRead(tx, c.Actor(), key, 0)
	case err == nil && (version == 0 || version == blackboard.Version(tx, teamID, key)):
		c.NoteRead(tx, c.Actor(), key, stamp.Version)
	}
	return stamp, value, err
}

func firstLines(value string, count int) string {
	size := 0
	for line := range strings.Lines(value) {
		if count == 0 {
			break
		}
		count--
		size += len(line)
	}
	return value[:size]
}

func countLines(value string) int {
	if value == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(value, "\n"), "\n") + 1
}

var listBlackboard = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "list_blackboard", Who: team.Anyone},
	Description: "List the blackboard's keys. With watch, first sleep until another changes a key under prefix.",
}, planKeyList, text.KeyList)

func planKeyList(c call.Context, args wire.ListBlackboardArgs) (plan call.Plan[*wire.KeyList], err error) {
	after, err := c.Pages().Position(args.Page)
	if err != nil {
		return plan, err
	}
	if strings.HasSuffix(args.Prefix, "*") {
		c.Warn("prefix is taken literally: * matches only itself.")
	}
	follower, err := c.Follow(args.Following, watch.Filter{Keys: true, Prefix: args.Prefix})
	if err != nil {
		return plan, err
	}
	query := keyQuery{args.Prefix, after, pageLimit(c, args.Limit)}

	plan.Wait = ifWatching(c, waitingOf(args.Following), follower.Wait(awaitedUnder(args.Prefix)))
	plan.Answer = func(tx *db.Tx) (*wire.KeyList, error) {
		followed, err := follower.Collect(tx, query.limit, args.Page != "")
		if err != nil {
			return nil, err
		}
		keys := paging.Fit(c.Room(), slices.Values(query.run(c, tx)), query.limit, text.KeyRow.Size)
		nextPage := keys.NextPage(c.Pages(), func(key wire.KeySummary) any { return key.Key })
		return &wire.KeyList{Followed: followed, Keys: keys.Items, NextPage: nextPage}, nil
	}
	return plan, nil
}

// awaitedUnder completes "ada waits for …".
func awaitedUnder(prefix string) string {
	if prefix == "" {
		return "a change on the blackboard"
	}
	return "a change under " + prose.Name(prefix)
}

// keyQuery is a page of keys. The watchers that one write wakes read it once between them.
type keyQuery struct {
	prefix, after string
	limit         int
}

func (q keyQuery) run(c call.Context, tx *db.Tx) []wire.KeySummary {
	actor := c.Actor()
	return watch.Share(c.Subscription(), tx, actor.Head.Rev, q, func() []wire.KeySummary {
		return blackboard.List(tx, actor.Team.ID, q.prefix, q.after, q.limit+1)
	})
}
