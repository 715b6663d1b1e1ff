package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/prose"
)

const (
	// changedBytes is the part of a text that changed keys may take, and diffBytes what one diff may.
	changedBytes = 2400
	diffBytes    = 1200
	// mostCompared bounds the work of a diff: the bytes that are left once the lines that both values
	// begin and end with are set aside.
	mostCompared = 16 << 10
)

// ChangedKeys is the keys that one result says have changed since its caller read them.
type ChangedKeys struct {
	Keys  []wire.ChangedKey
	texts []string
}

// Values returns a changed key's value as it was read and as it is, or false if the first is no longer kept.
type Values func(wire.ChangedKey) (before, after string, found bool)

// ChooseChangedKeys returns as many changed keys as fit a text, each with its diff if that is short.
func ChooseChangedKeys(all []wire.ChangedKey, steers Steers, values Values) ChangedKeys {
	var chosen ChangedKeys
	left := min(changedBytes, steersBytes+diffBytes-len(steers.text))
	for _, change := range all {
		lines := changedKey(change, values)
		if len(lines) > left && len(chosen.Keys) > 0 {
			break
		}
		if len(lines) > left {
			lines = changedKeyInBrief(change)
		}
		left -= len(lines)
		chosen.Keys = append(chosen.Keys, change)
		chosen.texts = append(chosen.texts, lines)
	}
	return chosen
}

// changedKeyInBrief is for a text that steers have all but filled, where a tool's own part must still fit.
func changedKeyInBrief(change wire.ChangedKey) string {
	const characters = 60
	return fmt.Sprintf("CHANGED since you read it: %s. Read it again with read_blackboard.\n",
		prose.Name(prose.Shorten(change.Key, characters)))
}

func (c *ChangedKeys) index(key string) int {
	return slices.IndexFunc(c.Keys, func(change wire.ChangedKey) bool { return change.Key == key })
}

// Has reports whether a key is among them.
func (c *ChangedKeys) Has(key string) bool { return c.index(key) >= 0 }

// Drop leaves out a key, because the result shows it as it is now.
func (c *ChangedKeys) Drop(key string) {
	at := c.index(key)
	if at < 0 {
		return
	}
	c.Keys = slices.Delete(c.Keys, at, at+1)
	if c.texts != nil {
		c.texts = slices.Delete(c.texts, at, at+1)
	}
}

func (c *ChangedKeys) text() string { return strings.Join(c.texts, "") }

func changedKey(change wire.ChangedKey, values Values) string {
	key := prose.Name(change.Key)
	if change.Version == 0 {
		return fmt.Sprintf("DELETED since you read it: %s.\n", key)
	}
	heading := fmt.Sprintf("CHANGED since you read it: %s, version %d, now %d", key, change.ReadVersion, change.Version)
	before, after, found := values(change)
	if found && before == after {
		return heading + ", with the same text.\n"
	}
	diff := ""
	if found {
		diff = shortDiff(before, after)
	}
	if diff == "" {
		return heading + ". Read it again with read_blackboard.\n"
	}
	return heading + ":\n" + prose.Excerpt(diff, diffBytes, "read_blackboard")
}

// shortDiff returns the lines that were removed and added, or "" if too many differ.
func shortDiff(before, after string) string {
	removed, added := differingLines(before, after)
	if len(removed)+len(added) > mostCompared {
		return ""
	}
	const contextLines = 0
	unified, err := udiff.ToUnifiedDiff("", "", removed, udiff.Lines(removed, added), contextLines)
	if err != nil {
		return ""
	}
	marks := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}
	var diff strings.Builder
	for _, hunk := range unified.Hunks {
		for _, line := range hunk.Lines {
			diff.WriteString(marks[line.Kind] + line.Content)
		}
	}
	return diff.String()
}

// differingLines sets aside the lines that both texts begin and end with.
func differingLines(before, after string) (removed, added string) {
	old := slices.Collect(strings.Lines(strings.TrimSuffix(before, "\n") + "\n"))
	now := slices.Collect(strings.Lines(strings.TrimSuffix(after, "\n") + "\n"))
	for len(old) > 0 && len(now) > 0 && old[0] == now[0] {
		old = old[1:]
		now = now[1:]
	}
	for len(old) > 0 && len(now) > 0 && old[len(old)-1] == now[len(now)-1] {
		old = old[:len(old)-1]
		now = now[:len(now)-1]
	}
	return strings.Join(old, ""), strings.Join(now, "")
}
