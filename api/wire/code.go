package wire

// Code names a kind of refusal.
type Code string

// The codes.
const (
	CodeInvalidArgument Code = "invalid_argument"
	CodeCursorInvalid   Code = "cursor_invalid"
	CodeUnauthenticated Code = "unauthenticated"
	CodeForbidden       Code = "forbidden"
	CodeNotFound        Code = "not_found"
	CodeAlreadyExists   Code = "already_exists"
	CodeVersionConflict Code = "version_conflict"
	CodeSteerPending    Code = "steer_pending"
	CodeTeamPaused      Code = "team_paused"
	CodeTeamClosed      Code = "team_closed"
	CodeTaskTaken       Code = "task_taken"
	CodeTaskBlocked     Code = "task_blocked"
	CodeStaleInput      Code = "stale_input"
	CodeReserved        Code = "reserved"
	CodeCursorExpired   Code = "cursor_expired"
	CodeTooLarge        Code = "too_large"
	CodeInboxFull       Code = "inbox_full"
	CodeTooMany         Code = "too_many"
	CodeUnavailable     Code = "unavailable"
	CodeInternal        Code = "internal"
)
