// Package alert finds what needs the user. An alert is not stored: it is a query over stored state, so it stands for
// exactly as long as its cause does, and every server and every snapshot agrees on it.
package alert

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

const (
	// mostOfACause bounds one team's alerts. The others come up as the oldest are dealt with.
	mostOfACause = 100
	// quoted is how many characters of an agent's words an alert has.
	quoted = 300
)

// Standing returns a team's alerts, the oldest first. A closed team has none.
func Standing(tx *db.Tx, t *team.Team) []wire.TeamAlert {
	standing := []wire.TeamAlert{}
	if t.ClosedAt != 0 {
		return standing
	}
	for _, cause := range causes {
		for _, alert := range cause(tx, t) {
			alert.ID = fmt.Sprintf("%s-%s-%s", t.UID, alert.Kind, alert.ID)
			standing = append(standing, wire.TeamAlert{Alert: alert, Team: t.Name, Path: path(t, alert)})
		}
	}
	Sort(standing)
	return standing
}

// Sort puts the oldest first.
func Sort(alerts []wire.TeamAlert) {
	slices.SortStableFunc(alerts, func(a, b wire.TeamAlert) int { return cmp.Compare(a.At, b.At) })
}

// path is the dashboard's page for dealing with an alert.
func path(t *team.Team, alert wire.Alert) string {
	page := "/teams/" + url.PathEscape(t.Name)
	switch {
	case alert.Message != 0:
		return page + "/messages/" + alert.Message.String()
	case alert.Task != 0:
		return page + "/tasks/" + alert.Task.String()
	case alert.Member != "":
		return page + "/members/" + url.PathEscape(alert.Member)
	}
	return page
}

// quote sets the start of what an agent wrote on one line, in quotation marks that it cannot close.
func quote(text string) string {
	words := strings.Fields(prose.Head(text, 4*quoted))
	return fmt.Sprintf("%q", prose.Shorten(strings.Join(words, " "), quoted))
}

// MayBeMore reports whether a team's standing alerts leave some out, which come up as these are dealt with.
func MayBeMore(standing []wire.TeamAlert) bool {
	ofKind := map[wire.AlertKind]int{}
	for _, a := range standing {
		ofKind[a.Kind]++
		if ofKind[a.Kind] == mostOfACause {
			return true
		}
	}
	return false
}
