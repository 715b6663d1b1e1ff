package team

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// Finish records that the team's work is done, and tells those who are at work or waiting to stop.
// Package task checks that no task is open.
func Finish(tx *db.Tx, a *Actor, summary string, present *Attendance) (wire.Finished, error) {
	if err := CheckText("summary", summary); err != nil {
		return wire.Finished{}, err
	}
	if err := checkUserHeard(tx, a); err != nil {
		return wire.Finished{}, err
	}
	t := a.Team
	repeated := t.FinishedAt != 0
	if !repeated {
		t.FinishedAt = tx.Now
	}
	tx.Exec(`UPDATE teams SET finished_at = $2, finished_by = $3, finished_summary = $4 WHERE id = $1`,
		t.ID, t.FinishedAt, a.Name, summary)
	finished := wire.Finished{At: t.FinishedAt, Summary: summary}
	if repeated {
		return finished, nil
	}
	body := fmt.Sprintf("%s has declared the team's work finished. Stop, and end your turn.", prose.Name(a.Name))
	stop := wire.Message{Mode: wire.ModeSteer, Type: wire.TypeFinished, Body: body}
	var notices []Notice
	for _, m := range everyoneBut(tx, a) {
		if isUnderWay(m, present.Of(m)) {
			notices = append(notices, Notice{To: m, About: aboutFinish, Message: stop})
		}
	}
	TellEach(tx, t, notices)
	return finished, nil
}

// checkUserHeard refuses a finish that the user's message would have undone, had it come a moment later.
func checkUserHeard(tx *db.Tx, a *Actor) error {
	const query = `SELECT r.message FROM receipts r /* INDEXED BY receipts_queued */` + joinMessages +
		`WHERE r.member_id = $1 AND r.state = 'queued' AND m.source = 'user' ORDER BY r.message LIMIT 1`
	unread := wire.MessageID(tx.Int(query, a.ID))
	if unread == 0 || !a.IsMember() {
		return nil
	}
	return fault.New(fault.SteerPending, "The user has sent you %s, so the work is not finished yet. "+
		"Read it, below or with read_messages, and call again if it changes nothing.", unread)
}

// isUnderWay reports whether a member is in the middle of a turn. To tell one that is not would only start it.
func isUnderWay(m *Member, at Whereabouts) bool {
	if at.Wait != nil && at.Wait.Awaited != AwaitedByListener {
		return true
	}
	neverStarted := m.Status == wire.MemberStarting && at.LastSeen == 0
	return at.Working && !neverStarted
}

// AwaitedByListener is what a hook or a runner waits for on behalf of its member.
const AwaitedByListener = "a message"

// Finished returns the team's finish, or nil if it has none.
func Finished(tx *db.Tx, t *Team) *wire.Finished {
	if t.FinishedAt == 0 {
		return nil
	}
	finished := &wire.Finished{At: t.FinishedAt}
	tx.Row(`SELECT finished_summary FROM teams WHERE id = $1`, t.ID).Scan(&finished.Summary)
	return finished
}

// Unfinish undoes a finish, because there is more to do. The offline and stall clocks start afresh.
func Unfinish(tx *db.Tx, t *Team) {
	if t.FinishedAt == 0 {
		return
	}
	t.FinishedAt = 0
	t.ResumedAt = tx.Now
	tx.Exec(`UPDATE teams SET finished_at = 0, finished_by = '', finished_summary = '', resumed_at = $2 WHERE id = $1`,
		t.ID, t.ResumedAt)
	Retract(tx, t.ID, aboutFinish)
}
