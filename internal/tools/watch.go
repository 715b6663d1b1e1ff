package tools

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// Watch is the watch of list_blackboard on a stream. It is in no list, and its answer has no text.
var Watch = call.DefinePlanned(call.About{
	Permit: team.Permit{Name: "watch", Who: listBlackboard.Who},
	Description: "Each change that another makes under prefix, as an event whose id is a cursor and whose data is a Change. " +
		"The last event, named answer, has the reason, the steers, the changes not yet sent and the cursor to go on from.",
}, planWatch, nil)

type watchArgs struct {
	Prefix  string   `json:"prefix,omitzero"`
	Since   string   `json:"since,omitzero" doc:"A cursor to resume after. Default: from now."`
	Timeout *float64 `json:"timeout,omitzero" doc:"Seconds, at most 280."`
}

type watchAnswer struct {
	wire.Envelope
	wire.Followed
}

func planWatch(c call.Context, args watchArgs) (call.Plan[*watchAnswer], error) {
	relay := c.Relay(watch.Filter{Keys: true, Prefix: args.Prefix}, args.Since)
	wait := relay.Wait(awaitedUnder(args.Prefix))
	wait.Timeout = args.Timeout
	answer := func(*db.Tx) (*watchAnswer, error) { return &watchAnswer{Followed: relay.Rest()}, nil }
	return call.Plan[*watchAnswer]{Wait: wait, Answer: answer}, nil
}
