//go:build unix

package robustness

import (
	"fmt"
	"maps"
	"slices"
)

// A job is one turn of a client's work. It returns false once the team is closed.
type job func(*client) bool

var keys = []string{"a", "b", "c"}

// longest is a timeout that no round reaches, so a lost wake-up leaves its client stuck.
const longest = 280

func (c *client) anyKey() string { return keys[c.random.IntN(len(keys))] }

func (c *client) read(key string) keyOp {
	answer, _, during := c.call("read_blackboard", args{"key": key}, "not_found")
	op := keyOp{span: during, key: key, value: answer.Str("value"), version: answer.Int("version")}
	c.record(func(h *history) { h.keyOps = append(h.keyOps, op) })
	return op
}

// writeKey overwrites a key or compares and sets it, with retries or with one attempt.
func writeKey(c *client) bool {
	op := keyOp{key: c.anyKey(), write: true, value: c.unique()}
	given := args{"key": op.key, "value": op.value}
	if c.random.IntN(2) == 0 {
		op.expected = new(c.read(op.key).version)
		given["expected_version"] = op.expected
	}
	var answer obj
	if c.random.IntN(3) > 0 {
		answer, _, op.span = c.write("write_blackboard", given, "version_conflict")
	} else {
		op.call = c.now()
		answer, op.outcome = c.try("write_blackboard", given)
		op.done = c.now()
		if op.outcome == unknown {
			op.done = never
		}
	}
	code := c.expect("write_blackboard", answer, "version_conflict", "team_closed")
	op.version = answer.Int("version")
	switch code {
	case "version_conflict":
		op.outcome, op.version = conflicted, answer.Int("error.current_version")
	case "team_closed":
		op.outcome = refused
	}
	c.record(func(h *history) { h.keyOps = append(h.keyOps, op) })
	return code != "team_closed"
}

// writeBySQL goes past the servers, also while they are down.
func writeBySQL(c *client) bool {
	for !c.closing.Load() {
		op := keyOp{span: span{c.now(), never}, key: c.anyKey(), write: true, value: c.unique(), outcome: unknown}
		c.rig.foreignTurn.Lock()
		_, err := c.rig.foreign.ExecContext(c.ctx, `INSERT INTO board (team, key, value) VALUES ($1, $2, $3)`,
			c.caller.Team, op.key, op.value)
		c.rig.foreignTurn.Unlock()
		if err == nil {
			op.outcome, op.done = succeeded, c.now()
		}
		c.record(func(h *history) { h.keyOps = append(h.keyOps, op) })
		if err == nil {
			c.progress.Add(1)
			return true
		}
		c.rest()
	}
	return false
}

func watchKeys(since string) job {
	return func(c *client) bool {
		answer, _, _ := c.call("list_blackboard", args{"watch": true, "since": since, "timeout": longest})
		var result struct{ Changes, Keys []change }
		c.decode(answer.String(), &result)
		seen := watchAnswer{since, answer.Str("cursor"), result.Changes, map[string]int{}}
		for _, key := range result.Keys {
			seen.versions[key.Key] = key.Version
		}
		since = seen.cursor
		c.record(func(h *history) { h.watches = append(h.watches, seen) })
		return answer.Str("reason") != "closed"
	}
}

// followStream goes on from the last change that the stream has had.
func followStream(c *client) bool {
	since := c.history.start
	if stream := c.history.stream; len(stream) > 0 {
		since = stream[len(stream)-1].cursor
	}
	closing := c.closing.Load()
	whole := c.events(since, func(e event) {
		c.progress.Add(1)
		c.history.stream = append(c.history.stream, e)
	})
	return !whole || !closing
}

// sendSteer steers a member and waits for the receipt.
func sendSteer(to string) job {
	return func(c *client) bool {
		s := steer{body: c.unique()}
		answer, code, during := c.write("send_message", args{"to": to, "body": s.body, "mode": "steer"})
		if code != "" {
			return false
		}
		s.id, s.sentAt = answer.Str("id"), during.done
		answer, _, during = c.call("message_get", args{"id": s.id, "watch": true, "timeout": longest})
		if answer.Str("recipients.0.state") == "consumed" {
			s.consumedAt = during.done
		}
		c.record(func(h *history) { h.steers = append(h.steers, s) })
		return answer.Str("reason") != "closed"
	}
}

// takeSteers sleeps until it is steered, and acks at once or a few calls later.
func takeSteers(c *client) bool {
	var view inboxView
	for tool := "safe_wait"; tool == "safe_wait" || len(view.shown) > 0; tool = "task_list" {
		given := args{"timeout": longest}
		if tool == "task_list" {
			given = args{"limit": 1}
		}
		var acks []string
		if c.random.IntN(3) > 0 {
			acks = slices.Collect(maps.Keys(view.shown))
			given["ack"] = acks
		}
		answer, _, during := c.call(tool, given)
		view = inboxView{span: during, acks: acks, warned: answer.Get("warnings") != nil, shown: map[string]string{}}
		for _, s := range answer.List("steers") {
			view.shown[s.Str("id")] = s.Str("body")
		}
		c.record(func(h *history) { h.inbox = append(h.inbox, view) })
		if answer.Str("reason") == "closed" {
			return false
		}
	}
	return true
}

// createTask keeps tasks scarce, so that the claimers race for each.
func createTask(c *client) bool {
	answer, code, _ := c.write("task_create", args{"subject": c.unique()})
	if code != "" {
		return false
	}
	id := answer.Str("task.id")
	if want := fmt.Sprint("t", c.tasks.Add(1)); id != want {
		c.fail("the task after a retry is %s, not %s: one was lost or doubled", id, want)
	}
	answer, _, _ = c.call("safe_wait", args{"tasks": id, "timeout": longest})
	return answer.Str("reason") != "closed"
}

// workOnTask claims the newest task or waits for any, and completes it or gives it back.
func workOnTask(c *client) bool {
	given := args{"watch": true, "timeout": longest}
	op := taskOp{verb: claim, member: c.name}
	if newest := c.tasks.Load(); newest > 0 && c.random.IntN(2) == 0 {
		op.task = fmt.Sprint("t", newest)
		given = args{"task_id": op.task}
	}
	note := func(op taskOp) { c.record(func(h *history) { h.taskOps = append(h.taskOps, op) }) }
	answer, code, during := c.write("task_claim", given, "task_taken", "invalid_argument")
	op.span = during
	switch {
	case code == "team_closed" || answer.Str("reason") == "closed":
		return false
	case code == "task_taken":
		op.outcome = conflicted
	case code == "invalid_argument": // It has completed that one itself.
		op.verb, op.completed = inspect, true
	default:
		op.task = answer.Str("task.id")
	}
	note(op)
	if code != "" {
		return true
	}
	op.verb, given = complete, args{"task_id": op.task, "status": "completed"}
	if c.random.IntN(4) == 0 {
		op.verb, given = giveBack, args{"task_id": op.task, "status": "pending", "owner": "nobody"}
	}
	_, code, op.span = c.write("task_update", given)
	if code == "" {
		note(op)
	}
	return code == ""
}

// audit reads what is left when all others have ended.
func audit(c *client) bool {
	var log []event
	// Receipts may follow the closing, and so the end of the stream.
	if followStream(c) || !c.events(c.history.start, func(e event) { log = append(log, e) }) {
		return true
	}
	c.history.log = log
	for _, key := range keys {
		c.read(key)
	}
	for page := any(""); page != nil; {
		answer, _, during := c.call("task_list", args{"page": page, "limit": 1000})
		for _, task := range answer.List("tasks") {
			c.history.taskOps = append(c.history.taskOps,
				taskOp{span: during, task: task.Str("id"), verb: inspect, member: task.Str("owner"), completed: task.Str("status") == "completed"})
		}
		page = answer.Get("next_page")
	}
	return false
}
