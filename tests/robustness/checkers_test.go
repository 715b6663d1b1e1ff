package robustness

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

var checkers = map[string]func(*history) error{
	"linearizable": checkLinearizable,
	"exactly once": checkExactlyOnce,
	"stream":       checkStream,
	"watches":      checkWatches,
	"relayed":      checkRelayed,
	"steers":       checkSteers,
	"one owner":    checkOneOwner,
}

// written finds in the log the versions that each value was written as.
func (h *history) written() map[string][]int {
	versions := map[string][]int{}
	for _, e := range h.log {
		if e.Type == "key.written" {
			versions[e.Preview] = append(versions[e.Preview], e.Version)
		}
	}
	return versions
}

// linearize has Porcupine look for an order of each thing's operations that step accepts.
func linearize[State comparable, Op any](things map[string][]porcupine.Operation, step func(State, Op) (bool, State)) error {
	model := porcupine.Model{
		Init: func() any { return *new(State) },
		Step: func(state, op, _ any) (bool, any) { return step(state.(State), op.(Op)) },
	}
	for name, ops := range things {
		if result := porcupine.CheckOperationsTimeout(model, ops, time.Minute); result != porcupine.Ok {
			return fmt.Errorf("%s has no valid order (%s) of its %d operations, which begin %+v", name, result, len(ops), ops[:min(len(ops), 20)])
		}
	}
	return nil
}

type register struct {
	value   string
	version int
}

func (r register) step(op keyOp) (bool, register) {
	matches := op.expected == nil || *op.expected == r.version
	switch {
	case !op.write:
		return r == register{op.value, op.version}, r
	case op.outcome == conflicted:
		return !matches && op.version == r.version, r
	}
	return matches && op.version == r.version+1, register{op.value, op.version}
}

// checkLinearizable holds if each key behaved as one register. The log says
// whether a write with no answer happened; when it did is left open.
func checkLinearizable(h *history) error {
	keys, written := map[string][]porcupine.Operation{}, h.written()
	for _, op := range h.keyOps {
		versions := written[op.value]
		if op.outcome == refused || op.outcome == unknown && versions == nil {
			continue
		}
		if op.write && op.outcome != conflicted && op.version == 0 && versions != nil {
			op.version = versions[0]
		}
		keys[op.key] = append(keys[op.key], porcupine.Operation{Input: op, Call: op.call, Return: op.done})
	}
	return linearize(keys, register.step)
}

// checkExactlyOnce holds if the log has each acknowledged write once, no refused one, and nothing that nobody sent.
func checkExactlyOnce(h *history) error {
	written := h.written()
	for _, op := range h.keyOps {
		if !op.write {
			continue
		}
		versions := written[op.value]
		delete(written, op.value)
		switch {
		case len(versions) > 1:
			return fmt.Errorf("doubled as versions %v: %+v", versions, op)
		case op.outcome == succeeded && (versions == nil || op.version != 0 && op.version != versions[0]):
			return fmt.Errorf("lost: %+v", op)
		case (op.outcome == refused || op.outcome == conflicted) && versions != nil:
			return fmt.Errorf("refused, yet written: %+v", op)
		}
	}
	if len(written) > 0 {
		return fmt.Errorf("written by nobody: %v", written)
	}
	return nil
}

// checkStream holds if the pieces of the event stream, joined, are the log, and each key's versions count up in it.
func checkStream(h *history) error {
	versions := map[string]int{}
	for i, e := range h.log {
		if i == len(h.stream) || h.stream[i] != e {
			return fmt.Errorf("change %d is %+v, but the stream went on with %+v", i, e, h.stream[i:min(i+1, len(h.stream))])
		}
		if e.Type == "key.written" {
			versions[e.Key]++
			if e.Version != versions[e.Key] {
				return fmt.Errorf("%+v came in place of version %d", e, versions[e.Key])
			}
		}
	}
	if len(h.stream) > len(h.log) {
		return fmt.Errorf("the stream had %+v, which the log has not", h.stream[len(h.log)])
	}
	return nil
}

func (e event) firesWatch() bool { return e.Type == "key.written" || e.Type == "team.closed" }

// checkWatches holds if the answers cover the log with no gap or overlap, and
// each has the latest change to each key in its part, and the state at its end.
func checkWatches(h *history) error {
	after := map[string]int{h.start: 0}
	for i, e := range h.log {
		after[e.cursor] = i + 1
	}
	at, versions := 0, map[string]int{}
	for _, answer := range h.watches {
		end, known := after[answer.cursor]
		if !known || end < at || after[answer.since] != at {
			return fmt.Errorf("%+v does not go on from change %d of the log", answer, at)
		}
		var want []change
		for _, e := range h.log[at:end] {
			if e.firesWatch() {
				want = append(slices.DeleteFunc(want, func(c change) bool { return c.Key == e.Key }), e.change)
			}
			if e.Type == "key.written" {
				versions[e.Key] = e.Version
			}
		}
		at = end
		switch {
		case len(want) == 0:
			return fmt.Errorf("a watch fired on nothing: %+v", answer)
		case !reflect.DeepEqual(want, answer.changes):
			return fmt.Errorf("a watch showed %+v in place of %+v", answer.changes, want)
		case !maps.Equal(versions, answer.versions):
			return fmt.Errorf("a watch listed %v, but at its cursor the keys were %v", answer.versions, versions)
		}
	}
	if slices.ContainsFunc(h.log[at:], event.firesWatch) {
		return fmt.Errorf("the watcher stopped at change %d of %d", at, len(h.log))
	}
	return nil
}

// checkRelayed holds if a watch on a stream has had each write of the log once, in order.
func checkRelayed(h *history) error {
	var want []change
	for _, e := range h.log {
		if e.Type == "key.written" {
			want = append(want, e.change)
		}
	}
	if !slices.Equal(want, h.relayed) {
		return fmt.Errorf("a watch on a stream had %+v in place of %+v", h.relayed, want)
	}
	return nil
}

// checkSteers holds if each steer is in every result from its sending to its ack
// and in none afterwards, and its sender is told "consumed" only after an ack.
func checkSteers(h *history) error {
	bodies := map[string]string{}
	for _, s := range h.steers {
		bodies[s.id] = s.body
		if err := checkSteer(s, h.inbox); err != nil {
			return fmt.Errorf("the steer %+v %w", s, err)
		}
	}
	for _, view := range h.inbox {
		for id, body := range view.shown {
			if bodies[id] != body {
				return fmt.Errorf("%s, %q, was never sent as that, or was doubled", id, body)
			}
		}
	}
	return nil
}

func checkSteer(s steer, inbox []inboxView) error {
	var seen, consumed bool
	var ackedAt int64 = never
	for _, view := range inbox {
		if slices.Contains(view.acks, s.id) {
			ackedAt, consumed = min(ackedAt, view.call), consumed || !view.warned
		}
		_, shown := view.shown[s.id]
		seen = seen || shown
		switch {
		case shown && consumed:
			return fmt.Errorf("came back after its ack, in %+v", view)
		case !shown && ackedAt == never && (seen || view.call > s.sentAt):
			return fmt.Errorf("is missing from %+v", view)
		}
	}
	if !seen {
		return errors.New("was never shown")
	}
	if s.consumedAt != 0 && s.consumedAt < ackedAt {
		return errors.New("was reported consumed before its ack")
	}
	return nil
}

type ownership struct {
	owner     string
	completed bool
}

func (o ownership) step(op taskOp) (bool, ownership) {
	mine := o == ownership{owner: op.member}
	switch {
	case op.verb == inspect:
		return o == ownership{op.member, op.completed}, o
	case op.outcome == conflicted:
		return o.owner != "" && o.owner != op.member, o
	case op.verb == claim:
		return o == ownership{}, ownership{owner: op.member}
	case op.verb == giveBack:
		return mine, ownership{}
	}
	return mine, ownership{op.member, true}
}

// checkOneOwner holds if a task was only ever claimed while free, and given back or completed by its owner.
func checkOneOwner(h *history) error {
	tasks := map[string][]porcupine.Operation{}
	for _, op := range h.taskOps {
		tasks[op.task] = append(tasks[op.task], porcupine.Operation{Input: op, Call: op.call, Return: op.done})
	}
	return linearize(tasks, ownership.step)
}
