package team

import (
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// Terminal is what a member's hook last said about its session.
type Terminal struct {
	wire.TerminalArgs
	At db.Time
}

const longestTerminalDetail = 1024 // bytes

// note is what the member's status says beside itself in this state.
func (t Terminal) note() string {
	switch t.State {
	case wire.TerminalPermission:
		return "waits in its terminal for permission: " + t.Detail
	case wire.TerminalError:
		return "its model has failed: " + t.Detail
	case wire.TerminalExited:
		return "its session has ended"
	}
	return ""
}

func (t Terminal) status() wire.MemberStatus {
	switch t.State {
	case wire.TerminalWorking, wire.TerminalBackground:
		return wire.MemberBusy
	case wire.TerminalPermission, wire.TerminalError:
		return wire.MemberBlocked
	}
	return wire.MemberIdle
}

// ReportTerminal records what the actor's session is doing, and lets its status follow.
// A done, failed or blocked that the member has set itself says more, and stays.
func ReportTerminal(tx *db.Tx, a *Actor, report wire.TerminalArgs) error {
	if report.Detail != "" {
		if err := CheckLabel("detail", report.Detail, longestTerminalDetail); err != nil {
			return err
		}
	}
	m := GetMember(tx, a.ID)
	if m == nil {
		return errBadToken()
	}
	now := Terminal{TerminalArgs: report, At: tx.Now}
	if report == m.Terminal.TerminalArgs && report.State == wire.TerminalPermission { // it is still one prompt
		now.At = m.Terminal.At
	}
	stored := now
	if report.UnderRunner { // whether it hears is not up to its session
		stored = Terminal{}
	}
	tx.Exec(`UPDATE inboxes SET terminal_state = $2, terminal_detail = $3, terminal_listening = $4, terminal_at = $5
		WHERE member_id = $1`, m.ID, stored.State, stored.Detail, stored.Listening, stored.At)
	if failed := stored.State == wire.TerminalError; failed != (m.Terminal.State == wire.TerminalError) {
		SetLimited(tx, m.ID, failed)
	}

	ownNote := m.Note != "" && m.Note != m.Terminal.note()
	blockedItself := m.Status == wire.MemberBlocked && (ownNote || m.Note == "")
	if blockedItself || m.Status == wire.MemberDone || m.Status == wire.MemberFailed {
		return nil
	}
	note := now.note()
	if ownNote && m.Status == now.status() { // a note is about a status, so it stays if that does
		note = m.Note
	}
	SetStatus(tx, a, m, now.status(), note)
	return nil
}

// listenerGap is how long a listener may go without a parked wait, as when it renews one.
const listenerGap = 5 * time.Second

// Listening reports whether a message would reach a member without its person's help. If not, why says what to do.
// The answer is nil for a member that has no hook to say.
func (a *Attendance) Listening(m *Member) (listening *bool, why string) {
	t := m.Terminal
	if t.State == "" || m.Status == wire.MemberRemoved {
		return nil, ""
	}
	at := a.Of(m)
	// A sign of life that is well after the report comes from something else than the session that made it.
	seenSince := at.LastSeen.Sub(t.At) > listenerGap
	seenNow := a.now.Sub(at.LastSeen) < listenerGap
	switch {
	case t.State == wire.TerminalPermission:
		why = "it waits for permission: answer in its terminal"
	case at.parked:
	case t.State == wire.TerminalWorking && at.Presence != wire.PresenceOffline:
	case seenNow && (t.Listening || seenSince):
	case t.State == wire.TerminalExited:
		why = "its session has ended: start it again"
	default:
		why = "nothing wakes it: type a prompt in its terminal"
	}
	return new(why == ""), why
}
