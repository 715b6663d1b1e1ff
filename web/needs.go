package web

import (
	"net/http"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/alert"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

const (
	// mostInbox bounds how many of the user's messages of one mode are counted.
	mostInbox = 999
	// mostUrgent is how many of one kind of thing that needs attention are shown at first.
	mostUrgent = 3
)

// waiting is all that waits for the user in one team.
type waiting struct {
	alerts    []wire.TeamAlert
	offline   []*team.Standing
	inbox     []wire.MessageID // questions, then steers, then followups
	Followups []wire.MessageID
}

func readWaiting(tx *db.Tx, a *team.Actor, outlook *task.Outlook) waiting {
	var w waiting
	if a.Team.ClosedAt != 0 {
		return w
	}
	if a.SeesAlerts() {
		w.alerts = alert.Standing(tx, a.Team)
	}
	for question := range team.OpenQuestions(tx, a, mostInbox) {
		w.inbox = append(w.inbox, question.ID)
	}
	for _, m := range outlook.Members {
		if m.Condition == team.ConditionOffline {
			w.offline = append(w.offline, m)
		}
		awaited := team.AwaitedFromUser(tx, a, m)
		if awaited != nil && !slices.Contains(w.inbox, awaited.ID) {
			w.inbox = append(w.inbox, awaited.ID)
		}
	}
	if a.SeesAllMessages() {
		user := team.UserID(tx, a.Team.ID)
		w.Followups = team.FollowupsToUser(tx, user, mostInbox)
		w.inbox = slices.Concat(w.inbox, team.SteersToUser(tx, user, mostInbox), w.Followups)
	}
	return w
}

// alertsBut returns the alerts that are neither of these kinds nor shown as a message of the inbox.
func (w waiting) alertsBut(kinds ...wire.AlertKind) []wire.TeamAlert {
	return slices.DeleteFunc(slices.Clone(w.alerts), func(a wire.TeamAlert) bool {
		isAsked := a.Message != 0 && (a.Kind == wire.AlertQuestion || a.Kind == wire.AlertPermission)
		return isAsked || slices.Contains(kinds, a.Kind)
	})
}

func (w waiting) count() int { return len(w.alertsBut()) + len(w.offline) + len(w.inbox) }

// needs is the part of a page that shows what waits in one team.
type needs struct {
	*visit
	Alerts   []wire.TeamAlert
	Offline  []*team.Standing
	Messages []*message
	// How many of each are left out.
	MoreAlerts, MoreOffline, MoreMessages int
	// Uncounted says that there may be more alerts still.
	Uncounted bool
}

// readNeeds leaves out the alerts of the kinds that the page shows in its own way.
func (v *visit) readNeeds(tx *db.Tx, list string, shownElsewhere ...wire.AlertKind) needs {
	n := needs{visit: v}
	w := v.Team.waiting
	alerts := w.alertsBut(shownElsewhere...)
	n.Alerts = alerts
	if v.Param("alerts") != "all" {
		n.Alerts, _ = firstOf(alerts, 2*mostUrgent)
	}
	n.MoreAlerts = len(alerts) - len(n.Alerts)
	n.Uncounted = alert.MayBeMore(alerts)
	n.Offline, _ = firstOf(w.offline, mostUrgent)
	n.MoreOffline = len(w.offline) - len(n.Offline)
	inbox, _ := firstOf(w.inbox, mostUrgent)
	n.Messages = v.messages(tx, list, inbox...)
	n.MoreMessages = len(w.inbox) - len(inbox)
	return n
}

// tally is what a hidden tab asks for, to keep its title true and to notify.
type tally struct {
	Counts map[string]int   `json:"counts"` // by team
	Alerts []wire.TeamAlert `json:"alerts"`
}

func (d *Dashboard) serveNeeds(w http.ResponseWriter, r *http.Request) {
	caller, err := d.authenticate(r)
	if err != nil {
		sendJSON(w, refusal(err))
		return
	}
	found := tally{Counts: map[string]int{}, Alerts: []wire.TeamAlert{}}
	err = d.store.Read(r.Context(), func(tx *db.Tx) error {
		v := d.newVisit(r, caller)
		watched, err := v.watchedTeams(tx, v.listTeams(tx))
		for _, inner := range watched {
			found.Counts[inner.Team.Handle()] = inner.Needs
			found.Alerts = append(found.Alerts, inner.Team.alerts...)
		}
		return err
	})
	if err != nil {
		sendJSON(w, refusal(err))
		return
	}
	sendJSON(w, reply{http.StatusOK, found})
}
