package wire

// Limits on what one caller or team may hold.
const (
	// MaxStreams is the event streams of one member, or of one other token, on one server.
	MaxStreams = 256
	// MaxReserved is the paths that one member may hold.
	MaxReserved = 5000
	// MaxReservedBytes is their length in all.
	MaxReservedBytes = 1 << 20
	// MaxReservationNotes is the characters of a note times the paths in its call. Each path stores it, so it is cut to fit.
	MaxReservationNotes = 256 << 10
	// MaxPathParts is the file and folder names in all the paths of one call.
	MaxPathParts = 20_000
	// MaxPathBytes is the length of all the paths of one call.
	MaxPathBytes = 256 << 10
	// MaxBatchLinks is the blockers and inputs of all the tasks of one call.
	MaxBatchLinks = 250_000
	// MaxMoreMembers is the members that one call adds to a running team, beside the first.
	MaxMoreMembers = 50
	// MaxMoreBytes is the instructions, skills and first messages of all the members that such a call adds.
	MaxMoreBytes = 1 << 20
	// MaxOpenTeams is the open teams of one harness token.
	MaxOpenTeams = 10_000
)
