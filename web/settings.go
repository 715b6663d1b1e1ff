package web

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// sourceLabels names the sources of steers for a person.
var sourceLabels = map[wire.Source]string{
	wire.SourceUser:    "You",
	wire.SourceLead:    "The lead",
	wire.SourceAgent:   "Other members",
	wire.SourceSettled: "Notices that a member has ended",
	wire.SourceSystem:  "Other notices",
}

type settings struct {
	Sources []sourceChoice
	Viewers []wire.TokenInfo
}

type sourceChoice struct {
	Source wire.Source
	Label  string
	Chosen bool
}

var settingsPage = &page{template: "settings", tab: "settings", load: loadSettings}

func loadSettings(v *visit, tx *db.Tx) (any, error) {
	if !v.IsUser() {
		return nil, fault.New(fault.Forbidden, "A team's settings are the operator's.")
	}
	v.Title = "Settings"
	s := settings{Viewers: team.Viewers(tx, v.Team.ID)}
	for _, name := range wire.SourceUser.Choices() {
		source := wire.Source(name)
		chosen := slices.Contains(v.Team.Chosen.SteerSources, source)
		s.Sources = append(s.Sources, sourceChoice{Source: source, Label: sourceLabels[source], Chosen: chosen})
	}
	return s, nil
}
