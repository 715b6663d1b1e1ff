package text

import (
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/prose"
)

const (
	// SummedUpMembers is how many members the line about the team names.
	SummedUpMembers = 10
	// teamLineBytes is kept for that line.
	teamLineBytes = 500
)

// Summary is the state of a team, for the line that ends a wait's text.
type Summary struct {
	State    wire.TeamState
	Finished bool
	Tasks    map[wire.TaskStatus]int
	Members  []wire.Member // the first few, but for the caller
	More     bool
}

// line saves a model the team_status that would otherwise follow each wait.
func (s *Summary) line() string {
	if s == nil {
		return ""
	}
	var parts []string
	switch {
	case s.State != wire.TeamOpen:
		parts = append(parts, string(s.State))
	case s.Finished:
		parts = append(parts, "its work is finished")
	}
	if counts := taskCounts(s.Tasks); counts != "" {
		parts = append(parts, "tasks "+counts)
	}
	if members := s.members(); members != "" {
		parts = append(parts, members)
	}
	if len(parts) == 0 {
		return ""
	}
	return "Team: " + strings.Join(parts, "; ") + ".\n"
}

func (s *Summary) members() string {
	const forMembers = teamLineBytes - 200
	var listed []string
	left := forMembers
	more := s.More
	for _, m := range s.Members {
		entry := prose.Name(m.Name) + " " + doing(m)
		left -= len(entry) + len(", ")
		if left < 0 {
			more = true
			break
		}
		listed = append(listed, entry)
	}
	if more {
		listed = append(listed, "others in team_status")
	}
	return strings.Join(listed, ", ")
}

// doing says in a few words what a member does. A member may forget to update its status, so where the
// presence that the server sees contradicts it, the presence wins.
func doing(m wire.Member) string {
	status := string(m.Status)
	unproven := m.Status == wire.MemberStarting || m.Status == wire.MemberBusy
	switch {
	case unproven && m.Presence != wire.PresenceActive:
		status = string(m.Presence)
	case m.Status == wire.MemberStarting && m.LastSeen != 0:
		status = string(wire.PresenceActive)
	}
	if m.Task != 0 {
		return fmt.Sprintf("%s on %s", status, m.Task)
	}
	return status
}
