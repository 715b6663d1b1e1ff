package robustness

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// sound is a small history that breaks no rule.
func sound() *history {
	a1 := change{Type: "key.written", Key: "a", Version: 1, Preview: "first"}
	b1 := change{Type: "key.written", Key: "b", Version: 1, Preview: "unanswered"}
	a2 := change{Type: "key.written", Key: "a", Version: 2, Preview: "by sql"}
	log := []event{{"c1", a1}, {"c2", b1}, {"c3", a2}}
	return &history{
		start: "c0", log: log, stream: slices.Clone(log), relayed: []change{a1, b1, a2},
		watches: []watchAnswer{
			{"c0", "c1", []change{a1}, map[string]int{"a": 1}},
			{"c1", "c3", []change{b1, a2}, map[string]int{"a": 2, "b": 1}},
		},
		keyOps: []keyOp{
			{span: span{1, 2}, key: "a", write: true, value: "first", expected: new(0), version: 1},
			{span: span{3, never}, key: "b", write: true, value: "unanswered", outcome: unknown},
			{span: span{4, 5}, key: "a", write: true, value: "by sql"},
			{span: span{6, 7}, key: "a", value: "by sql", version: 2},
			{span: span{8, 9}, key: "a", write: true, value: "late", expected: new(1), outcome: conflicted, version: 2},
			{span: span{8, never}, key: "a", write: true, value: "vanished", outcome: unknown},
		},
		taskOps: []taskOp{
			{span: span{1, 4}, task: "t1", verb: claim, member: "ada"},
			{span: span{2, 3}, task: "t1", verb: claim, member: "bob", outcome: conflicted},
			{span: span{5, 6}, task: "t1", verb: giveBack, member: "ada"},
			{span: span{7, 8}, task: "t1", verb: claim, member: "bob"},
			{span: span{9, 10}, task: "t1", verb: complete, member: "bob"},
			{span: span{11, 12}, task: "t1", verb: inspect, member: "bob", completed: true},
		},
		steers: []steer{{id: "m1", body: "stop", sentAt: 2, consumedAt: 8}},
		inbox: []inboxView{
			{span: span{1, 3}, shown: map[string]string{"m1": "stop"}},
			{span: span{4, 5}, shown: map[string]string{"m1": "stop"}},
			{span: span{6, 7}, acks: []string{"m1"}},
			{span: span{9, 10}},
		},
	}
}

func TestEachCheckerFailsOnABrokenHistory(t *testing.T) {
	breaks := map[string]map[string]func(*history){
		"linearizable": {
			"a stale read":                  func(h *history) { h.keyOps[3].value, h.keyOps[3].version = "first", 1 },
			"a read from the future":        func(h *history) { h.keyOps[3].span = span{2, 3} },
			"a read of a refused write":     func(h *history) { h.keyOps[3].value = "late" },
			"a stale writer wins":           func(h *history) { h.keyOps[4].outcome, h.keyOps[4].version = succeeded, 3 },
			"a conflict with no cause":      func(h *history) { h.keyOps[4].expected = new(2) },
			"two writes get one version":    func(h *history) { h.keyOps[2].version = 1 },
			"writes take effect in reverse": func(h *history) { h.keyOps[0].span, h.keyOps[2].span = span{4, 5}, span{1, 2} },
		},
		"exactly once": {
			"a lost write":             func(h *history) { h.log = h.log[1:] },
			"a doubled write":          func(h *history) { h.log = append(h.log, h.log[0]) },
			"a refused write happened": func(h *history) { h.keyOps[1].outcome = refused },
			"a write from nowhere":     func(h *history) { h.keyOps = h.keyOps[1:] },
			"a wrong version":          func(h *history) { h.keyOps[0].version = 7 },
		},
		"stream": {
			"a skip":               func(h *history) { h.stream = slices.Delete(h.stream, 1, 2) },
			"a swap":               func(h *history) { h.stream[0], h.stream[1] = h.stream[1], h.stream[0] },
			"a repeat":             func(h *history) { h.stream = append(h.stream, h.stream[2]) },
			"an early end":         func(h *history) { h.stream = h.stream[:2] },
			"a gap in the log too": func(h *history) { h.log, h.stream = h.log[1:], h.stream[1:] },
		},
		"watches": {
			"a skip":                      func(h *history) { h.watches[1].changes = h.watches[1].changes[1:] },
			"a swap":                      func(h *history) { slices.Reverse(h.watches[1].changes) },
			"a repeat":                    func(h *history) { h.watches[1].changes = []change{h.log[0].change, h.log[1].change, h.log[2].change} },
			"a cursor that goes back":     func(h *history) { h.watches[1].cursor = "c0" },
			"a cursor of a lost change":   func(h *history) { h.watches[1].cursor = "c9" },
			"state from another snapshot": func(h *history) { h.watches[0].versions["b"] = 1 },
			"firing on nothing":           func(h *history) { h.watches = append(h.watches, watchAnswer{"c3", "c3", nil, h.watches[1].versions}) },
			"an early end":                func(h *history) { h.watches = h.watches[:1] },
		},
		"relayed": {
			"a skip":   func(h *history) { h.relayed = h.relayed[1:] },
			"a swap":   func(h *history) { slices.Reverse(h.relayed) },
			"a repeat": func(h *history) { h.relayed = append(h.relayed, h.relayed[2]) },
		},
		"steers": {
			"never shown":         func(h *history) { h.inbox = nil },
			"gone before its ack": func(h *history) { h.inbox[1].shown = nil },
			"back after its ack":  func(h *history) { h.inbox[3].shown = h.inbox[0].shown },
			"doubled":             func(h *history) { h.inbox[1].shown["m2"] = "stop" },
			"another body":        func(h *history) { h.inbox[1].shown["m1"] = "go" },
			"a receipt that lies": func(h *history) { h.steers[0].consumedAt = 5 },
		},
		"one owner": {
			"two claimers win":             func(h *history) { h.taskOps[1].outcome = succeeded },
			"claimed before it was free":   func(h *history) { h.taskOps[2].span = span{9, 10} },
			"completed by another":         func(h *history) { h.taskOps[4].member = "ada" },
			"taken by nobody":              func(h *history) { h.taskOps[1].span = span{-2, -1} },
			"a completion is lost":         func(h *history) { h.taskOps[5].completed = false },
			"a claim that nobody was told": func(h *history) { h.taskOps = slices.Delete(h.taskOps, 3, 5) },
		},
	}
	for name, check := range checkers {
		require.NoError(t, check(sound()), name)
		require.NotEmpty(t, breaks[name], name)
		for flaw, spoil := range breaks[name] {
			h := sound()
			spoil(h)
			require.Error(t, check(h), "the checker %q passed %s", name, flaw)
		}
	}
}
