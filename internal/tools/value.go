package tools

import (
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/team"
)

// These two serve the routes for a whole raw value. They are in no list, and their arguments come decoded.

// GetValueArgs are the arguments of [GetValue].
type GetValueArgs struct {
	Key     string
	Version int64 // 0: the current one
}

// GetValue reads a whole value.
var GetValue = call.Define(call.About{
	Permit:      team.Permit{Name: "get", Who: team.Anyone},
	ForPrograms: true,
}, getValue, nil)

func getValue(c call.Context, tx *db.Tx, args GetValueArgs) (*wire.KeyValue, error) {
	stamp, value, err := getKey(c, tx, args.Key, args.Version)
	return &wire.KeyValue{Stamp: stamp, Value: value}, err
}

// PutValueArgs are the arguments of [PutValue].
type PutValueArgs struct {
	Key   string
	Value string
	// Precondition is given the key's version, or 0 if it is absent, and may refuse the write.
	Precondition func(version int64) error
}

// PutValue is write_blackboard with any condition on the version.
var PutValue = call.DefinePlanned(writeBlackboard.About, planPutValue, text.KeyWritten)

func planPutValue(c call.Context, args PutValueArgs) (plan call.Plan[*wire.KeyWritten], err error) {
	if !utf8.ValidString(args.Value) || strings.ContainsRune(args.Value, 0) {
		return plan, fault.Invalid("A value must be valid UTF-8 text without NUL. Encode binary data as base64.")
	}
	plan.LeavesInbox = true
	plan.Answer = func(tx *db.Tx) (*wire.KeyWritten, error) {
		err := args.Precondition(blackboard.Version(tx, c.Actor().Team.ID, args.Key))
		if err != nil {
			return nil, err
		}
		return putKey(c, tx, blackboard.Write{Key: args.Key, Value: args.Value})
	}
	return plan, blackboard.CheckKey(args.Key)
}
