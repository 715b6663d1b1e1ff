package work

import (
	"fmt"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// worstCase is the costliest call of a tool that is known.
type worstCase struct {
	tool   string
	atOnce int // copies of the call; writes take turns anyway, so they have one
	// setUp fills a team. What it returns prepares each call. Neither is timed.
	setUp func(*noise) (next func() request)
}

type args = system.Args

// read is the case of a call that changes nothing.
func read(tool string, call func(*noise) (*client.Client, args)) worstCase {
	return worstCase{tool, readsAtOnce, func(n *noise) func() request { return n.always(call(n)) }}
}

// write is the case of a call that is prepared anew each time.
func write(tool string, call func(*noise) (*client.Client, args)) worstCase {
	return worstCase{tool, 1, func(n *noise) func() request {
		return func() request { return n.request(call(n)) }
	}}
}

var worstCases = []worstCase{
	write("team_create", func(n *noise) (*client.Client, args) {
		return n.board.Operator(), args{"name": newName(), "prompt": longestText,
			"max_members": longestList + 1, "members": largestProfiles(longestList, requestRoom*9/10)}
	}),
	write("team_add_member", func(n *noise) (*client.Client, args) {
		const added = 1 + wire.MaxMoreMembers
		prompt := longestText[:wire.MaxMoreBytes/2/added]
		return n.newTeam(mostMembers - added).lead, args{"name": "first", "prompt": prompt, "notify": longestText,
			"more": largestProfiles(wire.MaxMoreMembers, wire.MaxMoreBytes/2)}
	}),
	read("team_list", func(n *noise) (*client.Client, args) {
		n.callMany(wire.MaxLimit, "team_create", func(int) (*client.Client, args) {
			return n.board.Operator(), args{"name": newName(), "stall_after": 3600}
		})
		return n.board.Operator(), args{"limit": wire.MaxLimit}
	}),
	read("team_status", func(n *noise) (*client.Client, args) { return n.theCrowd().lead, args{"limit": wire.MaxLimit} }),
	write("team_update", func(n *noise) (*client.Client, args) {
		n.call(n.theCrowd().user, "team_update", args{"paused": true})
		return n.theCrowd().user, args{"paused": false, "prompt": longestText}
	}),
	write("team_finish", func(n *noise) (*client.Client, args) {
		n.call(n.theCrowd().user, "send_message", args{"to": "lead", "body": "There is more to do."})
		n.call(n.theCrowd().lead, "read_messages", args{})
		return n.theCrowd().lead, args{"summary": longestText}
	}),
	write("team_delete", func(n *noise) (*client.Client, args) { return n.newTeam(mostMembers).lead, args{} }),
	write("team_purge", func(n *noise) (*client.Client, args) {
		team := n.newTeam(2)
		n.call(team.lead, "write_blackboard", args{"key": "indexed", "value": largestValue})
		n.call(team.lead, "search_blackboard", args{"query": "anything"})
		n.callMany(50, "write_blackboard", func(i int) (*client.Client, args) {
			return team.lead, args{"key": fmt.Sprint(i), "value": largestValue}
		})
		n.call(team.lead, "team_delete", args{})
		return n.board.Operator(), args{"name": team.name}
	}),
	write("shutdown_request", func(n *noise) (*client.Client, args) {
		team := n.newPlan()
		n.reserveMost(team.worker)
		return team.lead, args{"member_name": workerName}
	}),
	write("set_status", func(n *noise) (*client.Client, args) {
		team := n.newPlan()
		n.reserveMost(team.worker)
		return team.worker, args{"status": "failed", "note": longestText}
	}),
	read("briefing", func(n *noise) (*client.Client, args) { return n.theProject().lead, args{} }),
	read("member_activity", func(n *noise) (*client.Client, args) {
		for range wire.KeptActivity / wire.MaxReportLines {
			n.callRoute(n.theCrowd().worker, "/v1/agent/report", largestReport())
		}
		return n.theCrowd().lead, args{"member": workerName, "limit": wire.MaxLimit}
	}),
	write("token_create", func(n *noise) (*client.Client, args) { return n.theCrowd().lead, args{"member": workerName} }),
	read("token_list", func(n *noise) (*client.Client, args) { return n.theCrowd().lead, args{"limit": wire.MaxLimit} }),
	write("token_revoke", func(n *noise) (*client.Client, args) {
		return n.theCrowd().lead, args{"id": n.call(n.theCrowd().lead, "token_create", args{"member": workerName})}
	}),

	write("write_blackboard", func(n *noise) (*client.Client, args) {
		n.writeSpec()
		n.call(n.theProject().worker, "read_blackboard", args{"key": "spec"})
		return n.theProject().lead, args{"key": "spec", "value": newWords(wire.MaxValue - 1)}
	}),
	// To read a stale input is a write.
	write("read_blackboard", func(n *noise) (*client.Client, args) {
		n.writeSpec()
		return n.theProject().worker, args{"key": "spec", "limit": wire.MaxValue}
	}),
	write("delete_blackboard", func(n *noise) (*client.Client, args) {
		n.writeSpec()
		n.call(n.theProject().worker, "read_blackboard", args{"key": "spec"})
		return n.theProject().lead, args{"key": "spec"}
	}),
	read("list_blackboard", func(n *noise) (*client.Client, args) { return n.theLibrary().lead, args{"limit": wire.MaxLimit} }),
	{"search_blackboard", readsAtOnce, func(n *noise) func() request {
		return func() request {
			value := newWords(wire.MaxValue)
			n.call(n.theLibrary().lead, "write_blackboard", args{"key": "log0", "value": value})
			return n.request(n.theLibrary().lead, args{"query": value[len(value)-wire.MaxText:], "limit": wire.MaxLimit})
		}
	}},

	write("send_message", func(n *noise) (*client.Client, args) {
		return n.theCrowd().lead, args{"to": "*", "mode": "steer", "body": longestText, "persist_to_blackboard": "orders"}
	}),
	write("ask", func(n *noise) (*client.Client, args) {
		return n.theCrowd().lead, args{"to": workerName, "body": longestText, "timeout": 0.001}
	}),
	write("read_messages", func(n *noise) (*client.Client, args) { return n.newPlan().worker, args{"limit": wire.MaxLimit} }),
	write("ack_messages", func(n *noise) (*client.Client, args) { return n.newPlan().worker, args{"ids": mostIDs()} }),
	read("message_get", func(n *noise) (*client.Client, args) {
		lead := n.theCrowd().lead
		return lead, args{"id": n.call(lead, "send_message", args{"to": "*", "mode": "steer", "body": longestText})}
	}),

	{"task_create", 1, func(n *noise) func() request {
		return n.always(n.newPlan().lead, args{
			"subject": longestText, "description": longestText, "owner": workerName, "paths": deepestPaths(wire.MaxTaskPaths),
			"blocked_by": listOf(wire.MaxLinks, taskID), "inputs": listOf(wire.MaxLinks, longestKey),
		})
	}},
	write("task_create_batch", func(n *noise) (*client.Client, args) {
		links := listOf(wire.MaxBatchLinks/wire.MaxBatch/2, taskID)
		task := args{"subject": "linked", "owner": workerName, "blocked_by": links, "inputs": links}
		return n.newPlan().lead, args{"tasks": listOf(wire.MaxBatch, func(int) args { return task })}
	}),
	read("task_list", func(n *noise) (*client.Client, args) {
		return n.theProject().lead, args{"parent_id": "t1", "include_children": true, "limit": wire.MaxLimit}
	}),
	read("task_get", func(n *noise) (*client.Client, args) {
		return n.theProject().lead, args{"task_id": "t1", "include_children": true}
	}),
	{"task_claim", 1, func(n *noise) func() request { return n.always(n.newHeldUpTasks().worker, args{}) }},
	write("task_update", func(n *noise) (*client.Client, args) {
		return n.newPlan().lead, args{"task_id": "t1", "status": "cancelled", "technical_note": longestText}
	}),
	write("task_review", func(n *noise) (*client.Client, args) {
		team := n.newPlan()
		n.call(team.worker, "task_update", args{"task_id": "t1", "status": "completed"})
		return team.lead, args{"task_id": "t1", "verdict": "accept", "note": longestText}
	}),

	write("reserve_paths", func(n *noise) (*client.Client, args) {
		team := n.newTeam(2)
		n.reserveMost(team.lead)
		return team.worker, args{"paths": deepestPaths(wire.MaxLinks), "note": longestText}
	}),
	write("release_paths", func(n *noise) (*client.Client, args) {
		team := n.newTeam(2)
		n.reserveMost(team.worker)
		n.call(team.worker, "reserve_paths", args{"paths": deepestPaths(wire.MaxLinks)})
		return team.worker, args{"paths": []string{"."}}
	}),
	read("safe_wait", func(n *noise) (*client.Client, args) {
		return n.theLibrary().lead, args{"match": "all", "keys": listOf(wire.MaxConditions, longestKey)}
	}),

	read("peek", func(n *noise) (*client.Client, args) {
		return n.theProject().worker, args{"paths": deepestPaths(wire.MaxLinks), "modes": []string{"steer", "followup"}}
	}),
	write("delivered", func(n *noise) (*client.Client, args) { return n.newPlan().worker, args{"ids": mostIDs()} }),
	write("report", func(n *noise) (*client.Client, args) { return n.theCrowd().worker, largestReport() }),
	write("lease", func(n *noise) (*client.Client, args) {
		return n.theCrowd().lead, args{"member": workerName, "holder": "a runner"}
	}),
	write("terminal", func(n *noise) (*client.Client, args) {
		return n.theCrowd().worker, args{"state": "permission", "detail": newName()}
	}),
	write("permission", func(n *noise) (*client.Client, args) {
		team, _ := n.newQuestions()
		return team.worker, longestPermission()
	}),
	read("permission_answer", func(n *noise) (*client.Client, args) {
		team, id := n.newQuestions()
		return team.worker, args{"id": id}
	}),
	write("permission_withdraw", func(n *noise) (*client.Client, args) {
		team, _ := n.newQuestions()
		return team.worker, args{}
	}),
	{"assign", 1, func(n *noise) func() request { return n.always(n.newHeldUpTasks().user, args{"member": workerName}) }},
	write("evidence", func(n *noise) (*client.Client, args) {
		team := n.newPlan()
		n.call(team.user, "team_update", args{"merge_queue": true})
		n.call(team.user, "task_update", args{"task_id": "t1", "review": "none"})
		n.callRoute(team.user, "/v1/agent/assign", args{"member": workerName})
		n.call(team.worker, "task_update", args{"task_id": "t1", "status": "completed"})
		n.callRoute(team.user, "/v1/agent/evidence", args{"task_id": "t1", "round": 1, "outcome": "passed"})
		return team.user, args{"task_id": "t1", "round": 1, "outcome": "merged", "diff": largestValue[:wire.MaxDiff]}
	}),
}

// largestProfiles returns members whose instructions have so many bytes in all.
func largestProfiles(count, bytes int) []args {
	instructions := longestText[:bytes/count]
	return listOf(count, func(i int) args { return args{"name": fmt.Sprint("member", i), "instructions": instructions} })
}

func largestReport() args {
	line := args{"kind": "said", "text": longestText[:wire.MaxActivityText]}
	return args{
		"activity": listOf(wire.MaxReportLines, func(int) args { return line }),
		"usage":    args{"session": newName(), "input_tokens": 1},
	}
}

func (n *noise) writeSpec() {
	n.call(n.theProject().lead, "write_blackboard", args{"key": "spec", "value": largestValue})
}
