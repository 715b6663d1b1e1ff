package wire

// Reservation is a member's exclusive use of a file or folder.
type Reservation struct {
	Path      string `json:"path"`
	Holder    string `json:"holder"`
	Note      string `json:"note,omitempty"`
	ExpiresAt Time   `json:"expires_at"`
	// Task is the task whose path it is. The reservation then ends with that task, long before ExpiresAt.
	Task TaskID `json:"task,omitempty"`
}

// Until completes "reserved until", with a time or with the end of its task.
func (r Reservation) Until() string {
	if r.Task != 0 {
		return r.Task.String() + " ends"
	}
	return r.ExpiresAt.String()
}

// ReservePathsArgs are the arguments of reserve_paths.
type ReservePathsArgs struct {
	Paths []string `json:"paths" required:"true" doc:"Relative to the project. A folder covers what is under it."`
	TTL   *float64 `json:"ttl,omitzero" doc:"Seconds (default 1800). Reserving again renews."`
	Note  string   `json:"note,omitzero"`
	Waiting
}

// PathsReserved is the result of reserve_paths.
type PathsReserved struct {
	Envelope
	Paths     []string `json:"paths"`
	ExpiresAt Time     `json:"expires_at,omitempty"`
}

// ReleasePathsArgs are the arguments of release_paths.
type ReleasePathsArgs struct {
	Paths []string `json:"paths,omitzero" doc:"Default: all of yours but your task's."`
}

// PathsReleased is the result of release_paths.
type PathsReleased struct {
	Envelope
	Paths []string `json:"paths"`
}
