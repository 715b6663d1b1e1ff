package web

import (
	"fmt"
	"net/url"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// summary is how a team is doing.
type summary struct {
	*team.Team
	*task.Outlook
	waiting
	Path     string
	Prompt   string
	Usage    wire.Usage
	Chosen   wire.Settings
	Finished *wire.Finished
	present  *team.Attendance
}

func teamPath(handle string) string { return "/teams/" + url.PathEscape(handle) }

// summarize reads the actor's team, as far as the actor may see it.
func (v *visit) summarize(tx *db.Tx) {
	t := v.actor.Team
	present := v.presence.Attendance(tx, t)
	outlook := task.ReadOutlook(tx, t, present)
	v.Team = &summary{
		Team:     t,
		Outlook:  outlook,
		waiting:  readWaiting(tx, v.actor, outlook),
		Path:     teamPath(t.Handle()),
		Prompt:   team.Prompt(tx, t.ID),
		Usage:    usage.OfTeam(tx, t.ID),
		Chosen:   t.Describe().Settings,
		Finished: team.Finished(tx, t),
		present:  present,
	}
	v.Needs = v.Team.count()
}

// Headcount says who is working.
func (s *summary) Headcount() string {
	all := prose.Count(len(s.Members), "member")
	if s.State() != wire.TeamOpen {
		return all
	}
	return fmt.Sprintf("%d of %s working", s.Working, all)
}
