// Package tools defines each tool once: its name, who may call it, its description, and how it answers.
// The rules are in the packages that own the data, and the way of a call is in package call.
package tools

import (
	"cmp"
	"iter"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/activity"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/history"
)

// List returns the tools that models call. Some need a part of the server, but only once they are called.
func List(store *db.DB, pruner *history.Pruner, recorder *activity.Recorder) []*call.Tool {
	return []*call.Tool{
		teamCreate(store, pruner), teamList, teamStatus, teamUpdate, teamFinish, teamDelete, teamPurge(pruner),
		teamAddMember, shutdownRequest, setStatus, briefing, memberActivity(recorder),
		tokenCreate, tokenList, tokenRevoke,
		writeBlackboard, readBlackboard, listBlackboard, deleteBlackboard, searchBlackboard(store),
		sendMessage, ask, readMessages, ackMessages, messageGet,
		taskCreate(store), taskCreateBatch(store), taskList, taskGet, taskClaim, taskUpdate, taskReview,
		reservePaths, releasePaths,
		safeWait,
	}
}

// ForPrograms returns the routes under /v1/agent, which serve the programs around an agent.
func ForPrograms(recorder *activity.Recorder) []*call.Tool {
	return []*call.Tool{
		peek, delivered, report(recorder), lease, terminal,
		permission, permissionAnswer, permissionWithdraw,
		assign, evidence,
	}
}

// pageLimit returns how many items a page may have.
func pageLimit(c call.Context, asked int) int {
	if asked > wire.MaxLimit {
		c.Warn("limit is at most %d.", wire.MaxLimit)
	}
	return min(cmp.Or(asked, wire.DefaultLimit), wire.MaxLimit)
}

// ifWatching returns the wait if the call has asked to watch, and else nil.
func ifWatching(c call.Context, arguments wire.Waiting, wait *call.Wait) *call.Wait {
	if arguments.Watch {
		wait.Timeout = arguments.Timeout
		return wait
	}
	if arguments.Timeout != nil {
		c.Warn("timeout was ignored: to wait, pass watch: true.")
	}
	return nil
}

// waitingOf returns the part of a follower's arguments that says whether and how long to wait.
func waitingOf(arguments wire.Following) wire.Waiting {
	return wire.Waiting{Watch: arguments.Watch, Timeout: arguments.Timeout}
}

func warnOf(c call.Context, warnings []string) {
	for _, warning := range warnings {
		c.Warn("%s", warning)
	}
}

// each yields what convert makes of each item.
func each[From, To any](items iter.Seq[From], convert func(From) To) iter.Seq[To] {
	return func(yield func(To) bool) {
		for item := range items {
			if !yield(convert(item)) {
				return
			}
		}
	}
}
