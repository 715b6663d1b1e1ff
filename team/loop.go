package team

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/watch"
)

// LoopAfter is how many messages agents may send, with no key or task changed and no word from the user, until they
// count as talking in a loop. A trigger starts the count again when a key or task changes.
const LoopAfter = 20

// chatterAfter returns that count once a message from a source has been sent.
func chatterAfter(before int, source wire.Source) int {
	switch source {
	case wire.SourceUser:
		return 0
	case wire.SourceLead, wire.SourceAgent:
		return before + 1
	}
	return before
}

// declareLoop records the message that has made a loop, and tells the lead.
func declareLoop(tx *db.Tx, t *Team, last wire.MessageID) {
	tx.Exec(`UPDATE teams SET loop_message = $2, looped_at = $3 WHERE id = $1`, t.ID, last, tx.Now)
	body := fmt.Sprintf("Agents have sent %d messages with no key or task changed, and the user has been alerted. "+
		"Settle the matter: write the decision to the blackboard, update a task, or ask the user.", LoopAfter)
	Tell(tx, t, memberNamed(tx, t.ID, wire.NameLead), wire.Message{Mode: wire.ModeSteer, Type: "loop", Body: body})
	t.NoteConsequences()
}

// Loop says whether agents are talking in a loop.
type Loop struct {
	Since   db.Time        // 0 if they are not
	Message wire.MessageID // the one that made it a loop
	// Braked says that no agent should be prompted for another's message.
	Braked bool
}

// GetLoop returns the loop that stands in a team, if one does.
func GetLoop(tx *db.Tx, team int64) Loop {
	var loop Loop
	tx.Row(`SELECT looped_at, loop_message, loop_brake FROM teams WHERE id = $1 AND chatter >= $2`, team, LoopAfter).
		Scan(&loop.Since, &loop.Message, &loop.Braked)
	return loop
}

// MayMoveBrake reports whether a change may put the brake on or, if it is on, take it off.
func MayMoveBrake(change *watch.Change, braked bool) bool {
	// Both a new loop and a new setting are a change to the team.
	topic := change.Topic()
	return topic == watch.Team || braked && (topic == watch.Key || topic == watch.Task || change.Type == "message.sent")
}
