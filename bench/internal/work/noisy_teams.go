package work

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// This file has the largest inputs, and the teams that make them costly.

const (
	// mostMembers is the default of max_members.
	mostMembers = 1000
	// longestList is the most entries of any list in a call.
	longestList = 10_000
	// requestRoom is a request's limit, less a little for the JSON around its texts.
	requestRoom = wire.MaxRequest - 128<<10
)

// listOf returns count items.
func listOf[T any](count int, item func(i int) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

// newWords returns size bytes of lines in which hardly a word comes twice, which is the most to index.
func newWords(size int) string {
	var text strings.Builder
	for count := 1; text.Len() < size; count++ {
		text.WriteString(strconv.FormatUint(uint64(rand.Uint32()), 36))
		if count%12 == 0 {
			text.WriteByte('\n')
		} else {
			text.WriteByte(' ')
		}
	}
	return text.String()[:size]
}

var (
	largestValue = newWords(wire.MaxValue)
	longestText  = largestValue[:wire.MaxText]
)

func longestKey(i int) string { return fmt.Sprintf("%0*d", wire.MaxKey, i) }

func taskID(i int) string { return fmt.Sprint("t", i+1) }

// deepestPaths returns the most paths of one call, with all the folders and bytes that it may have.
func deepestPaths(count int) []string {
	length := min(wire.MaxPath, wire.MaxPathBytes/count) - len("p1000")
	depth := wire.MaxPathParts / count
	return listOf(count, func(i int) string {
		folder := strings.Repeat("d", length/depth-1)
		return fmt.Sprint("p", i) + strings.Repeat("/"+folder, depth-1)
	})
}

// mostIDs returns as many message ids as a list may have.
func mostIDs() []string {
	return listOf(longestList, func(i int) string { return fmt.Sprint("m", i+1) })
}

// noisyTeam is a team with a caller for each role.
type noisyTeam struct {
	name               string
	lead, worker, user *client.Client
	members            []*client.Client
}

// workerName is the name of a team's first member after the lead.
var workerName = system.AgentName(1)

func (n *noise) newTeam(members int) *noisyTeam {
	team := &noisyTeam{name: newName(), lead: &client.Client{}, worker: &client.Client{}, user: new(*n.board.Operator())}
	team.user.Team = team.name
	made, err := n.board.Team(n.ctx, team.name, members)
	if err != nil {
		n.keep(err)
		return team
	}
	team.members, team.lead, team.worker = made.Agents, made.Agents[0], made.Agents[1]
	for _, member := range team.members {
		member.HTTP = team.user.HTTP
	}
	// A stall that is declared later would be counted against another tool.
	n.call(team.lead, "team_update", args{"stall_after": 3600})
	return team
}

// theCrowd has the most members, all at work and with a long note.
func (n *noise) theCrowd() *noisyTeam {
	if n.crowd == nil {
		n.crowd = n.newTeam(mostMembers)
		n.callMany(len(n.crowd.members), "set_status", func(i int) (*client.Client, args) {
			return n.crowd.members[i], args{"status": "busy", "note": longestText[:8<<10]}
		})
	}
	return n.crowd
}

// logs is how many of the largest values a library has.
const logs = 4

func (n *noise) newLibrary() *noisyTeam {
	team := n.newTeam(2)
	n.callMany(logs, "write_blackboard", func(i int) (*client.Client, args) {
		return team.lead, args{"key": fmt.Sprint("log", i), "value": newWords(wire.MaxValue)}
	})
	return team
}

// theLibrary has the largest values, and a full page of the longest keys.
func (n *noise) theLibrary() *noisyTeam {
	if n.library == nil {
		n.library = n.newLibrary()
		n.callMany(wire.MaxLimit, "write_blackboard", func(i int) (*client.Client, args) {
			return n.library.lead, args{"key": longestKey(i), "value": longestText[:200]}
		})
	}
	return n.library
}

// addTasks creates count tasks, in full batches.
func (n *noise) addTasks(team *noisyTeam, count int, task func(i int) args) {
	for first := 0; first < count; first += wire.MaxBatch {
		tasks := listOf(min(wire.MaxBatch, count-first), func(i int) args { return task(first + i) })
		n.call(team.lead, "task_create_batch", args{"tasks": tasks})
	}
}

// newPlan has the task t1, and a thousand subtasks of the worker's that wait for it and have the input "spec".
func (n *noise) newPlan() *noisyTeam {
	team := n.newTeam(2)
	n.call(team.lead, "task_create", args{"subject": "first", "owner": workerName, "review": "lead"})
	n.addTasks(team, wire.MaxLimit, func(int) args {
		return args{"subject": "next", "description": longestText[:2<<10], "owner": workerName,
			"parent_id": "t1", "blocked_by": []string{"t1"}, "inputs": []string{"spec"}}
	})
	return team
}

// theProject is a plan whose subtasks are all in progress, so that they go stale when "spec" changes.
func (n *noise) theProject() *noisyTeam {
	if n.project == nil {
		n.project = n.newPlan()
		n.call(n.project.user, "task_update", args{"task_id": "t1", "status": "completed"})
		n.callMany(wire.MaxLimit, "task_update", func(i int) (*client.Client, args) {
			return n.project.worker, args{"task_id": taskID(i + 1), "status": "in_progress"}
		})
	}
	return n.project
}

// reserveMost has a member reserve all but one call's worth of the most paths. They leave room for its bytes too.
func (n *noise) reserveMost(member *client.Client) {
	const length = (wire.MaxReservedBytes - wire.MaxPathBytes) / (wire.MaxReserved - wire.MaxLinks)
	for range wire.MaxReserved/wire.MaxLinks - 1 {
		top := newName()
		paths := listOf(wire.MaxLinks, func(i int) string { return fmt.Sprintf("%s/%0*d", top, length-len(top)-1, i) })
		n.call(member, "reserve_paths", args{"paths": paths})
	}
}

// newHeldUpTasks has as many ready tasks as a claim looks at, each with the most paths, of which the lead holds one.
func (n *noise) newHeldUpTasks() *noisyTeam {
	const mostTried = 200
	team := n.newTeam(2)
	n.call(team.lead, "reserve_paths", args{"paths": []string{"zzz/held"}})
	n.addTasks(team, mostTried, func(task int) args {
		paths := listOf(wire.MaxTaskPaths-1, func(i int) string { return fmt.Sprint(task, "-", i, strings.Repeat("/d", 20)) })
		return args{"subject": "held up", "paths": append(paths, "zzz")}
	})
	return team
}

// newQuestions has a worker that waits for as many of the longest permissions as the user's inbox takes.
func (n *noise) newQuestions() (team *noisyTeam, last string) {
	team = n.newTeam(2)
	for range 15 {
		last = n.callRoute(team.worker, "/v1/agent/permission", longestPermission())
	}
	return team, last
}

func longestPermission() args {
	return args{"tool": "Bash", "command": newWords(wire.MaxText - 100)}
}
