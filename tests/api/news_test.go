package api

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// claims are what the server's notices say, each with the way to check that it still holds for its reader.
var claims = []struct {
	pattern *regexp.Regexp
	holds   func(n *newsroom, reader, about string) bool
}{
	{regexp.MustCompile(`(t\d+) .*Start it with task_claim`), func(n *newsroom, reader, id string) bool {
		t := n.user.task(id)
		return t.Str("owner") == reader && t.Str("status") == "pending" && !t.Bool("blocked")
	}},
	{regexp.MustCompile(`(t\d+) .*It is blocked`), func(n *newsroom, reader, id string) bool {
		t := n.user.task(id)
		return t.Str("owner") == reader && t.Bool("blocked")
	}},
	{regexp.MustCompile(`(t\d+) .*(?:It is in progress|is back with you|Read it again with task_get)`), isAtWorkOn},
	{regexp.MustCompile(`(t\d+) .*Stop work on it`), func(n *newsroom, reader, id string) bool {
		return !isAtWorkOn(n, reader, id)
	}},
	{regexp.MustCompile(`went back to the pool: (t\d+)`), func(n *newsroom, reader, id string) bool {
		return !isAtWorkOn(n, reader, id)
	}},
	{regexp.MustCompile(`An input of your task (t\d+)`), func(n *newsroom, reader, id string) bool {
		return isAtWorkOn(n, reader, id) && len(n.user.task(id).Strings("stale")) > 0
	}},
	{regexp.MustCompile(`(t\d+) .*waits for your review`), func(n *newsroom, reader, id string) bool {
		t := n.user.task(id)
		return t.Str("status") == "in_review" && t.Str("review") == reader
	}},
	{regexp.MustCompile(`^(\w+) is done`), func(n *newsroom, _, name string) bool {
		return n.user.member(name).Str("status") == "done"
	}},
	{regexp.MustCompile(`^(\w+) has failed`), func(n *newsroom, _, name string) bool {
		return n.user.member(name).Str("status") == "failed"
	}},
}

func isAtWorkOn(n *newsroom, reader, id string) bool {
	t := n.user.task(id)
	return t.Str("owner") == reader && t.Str("status") == "in_progress"
}

// newsroom makes random calls, and checks the news in each result.
type newsroom struct {
	crew
	t        *testing.T
	random   *rand.Rand
	tasks    int
	versions map[string]int
	writers  map[string]string
	knows    map[string]map[string]int // for each member, the version of each key that it has read or been told of
	notices  int
	mentions int
}

func (n *newsroom) pick(choices ...string) string { return choices[n.random.IntN(len(choices))] }

func (n *newsroom) nextCall(who agent) (string, args) {
	key := n.pick("a", "b", "c")
	id := fmt.Sprint("t", max(1, n.tasks-n.random.IntN(4)))
	calls := []struct {
		tool  string
		given args
	}{
		{"write_blackboard", args{"key": key, "value": fmt.Sprint(n.random.Int())}},
		{"read_blackboard", args{"key": key}},
		{"read_messages", nil},
		{"task_claim", nil},
		{"task_update", args{"task_id": id, "status": n.pick("completed", "completed", "failed", "pending"), "claim_next": n.random.IntN(2) == 0}},
		{"task_update", args{"task_id": id, "handoff_to": n.pick("ada", "bob")}},
		{"task_review", args{"task_id": id, "verdict": n.pick("accept", "reject"), "note": "again"}},
		{"set_status", args{"status": n.pick("busy", "idle", "done", "failed")}},
		// The rest are the lead's.
		{"task_create", args{"subject": "work", "owner": n.pick("ada", "bob", ""), "inputs": key, "review": n.pick("none", "lead", "bob")}},
		{"task_create", args{"subject": "later", "owner": n.pick("ada", "bob"), "blocked_by": id}},
		{"task_update", args{"task_id": id, "status": n.pick("cancelled", "pending", "in_progress")}},
		{"task_update", args{"task_id": id, "owner": n.pick("ada", "bob", "nobody")}},
		{"task_update", args{"task_id": id, "description": fmt.Sprint(n.random.Int())}},
	}
	if who.Name != "lead" {
		calls = calls[:8]
	}
	call := calls[n.random.IntN(len(calls))]
	return call.tool, call.given
}

func (n *newsroom) step(who agent) {
	tool, given := n.nextCall(who)
	response := who.Go(tool, given).Response()
	require.Less(n.t, response.Status, 500, response.Body)
	if response.Status != 200 {
		return
	}
	result := response.JSON()
	for _, message := range slices.Concat(result.List("steers"), result.List("messages")) {
		n.checkNotice(who, message.Str("body"))
	}
	n.checkChangedKeys(who, tool, result)
	switch tool {
	case "task_create":
		n.tasks++
	case "write_blackboard":
		n.versions[result.Str("key")] = result.Int("version")
		n.writers[result.Str("key")] = who.Name
	}
}

func (n *newsroom) checkNotice(reader agent, body string) {
	for _, claim := range claims {
		if found := claim.pattern.FindStringSubmatch(body); found != nil {
			require.True(n.t, claim.holds(n, reader.Name, found[1]), "%s was told: %s", reader.Name, body)
			n.notices++
			return
		}
	}
	n.t.Fatalf("no check knows this notice: %s", body)
}

func (n *newsroom) checkChangedKeys(who agent, tool string, result obj) {
	knows := n.knows[who.Name]
	for _, input := range result.List("inputs") {
		knows[input.Str("key")] = input.Int("version")
	}
	if tool == "read_blackboard" {
		knows[result.Str("key")] = result.Int("version")
	}
	owed := []string{}
	for key, version := range knows {
		if n.versions[key] != version && n.writers[key] != who.Name {
			owed = append(owed, key)
			knows[key] = n.versions[key]
		}
	}
	require.ElementsMatch(n.t, owed, result.Pluck("changed_keys", "key"), "%s at %s", who.Name, tool)
	n.mentions += len(owed)
}

func TestNewsIsTrueWhenItIsReadAndComesOnce(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		notices, mentions := 0, 0
		for seed := range uint64(3) {
			c := newCrew(t, s, args{"stall_after": 3600})
			n := &newsroom{
				crew: c, t: t, random: rand.New(rand.NewPCG(seed, 20)),
				versions: map[string]int{}, writers: map[string]string{},
				knows: map[string]map[string]int{"lead": {}, "ada": {}, "bob": {}},
			}
			for range 300 {
				// The lead calls more often, so that much happens between two calls of a member.
				n.step([]agent{c.lead, c.lead, c.lead, c.ada, c.bob}[n.random.IntN(5)])
			}
			notices += n.notices
			mentions += n.mentions
		}
		require.Greater(t, notices, 30, "too few notices were checked")
		require.Greater(t, mentions, 20, "too few changes were checked")
	})
}
