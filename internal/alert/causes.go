package alert

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// causes are the queries that find alerts. To add a kind, add its query here.
//
// A query sets ID to what tells one occurrence from the next of its kind in the team: letters, digits and dashes that
// stay the same while the cause stands. That is what makes an alert be raised once. Its Text passes an agent's words
// through quote. If time alone can bring a cause about, [Mature] must store that it has.
var causes = []func(*db.Tx, *team.Team) []wire.Alert{
	questions,
	terminalPrompts,
	reviews,
	failures,
	limits,
	stall,
	loop,
	budget,
	finish,
}

func questions(tx *db.Tx, t *team.Team) (alerts []wire.Alert) {
	for m := range team.OpenQuestions(tx, team.Server(t), mostOfACause) {
		alert := wire.Alert{ID: m.ID.String(), Kind: wire.AlertQuestion, At: m.SentAt, Member: m.From, Message: m.ID}
		alert.Text = fmt.Sprintf("%s asks: %s", prose.Name(m.From), quote(m.Body))
		if m.Type == string(wire.AlertPermission) {
			alert.Kind = wire.AlertPermission
			alert.Text = fmt.Sprintf("%s needs a permission: %s", prose.Name(m.From), quote(m.Body))
		}
		alerts = append(alerts, alert)
	}
	return alerts
}

func reviews(tx *db.Tx, t *team.Team) (alerts []wire.Alert) {
	for _, waiting := range task.AwaitingUser(tx, t.ID, mostOfACause) {
		owner := prose.Name(waiting.Owner)
		alerts = append(alerts, wire.Alert{
			ID:     fmt.Sprintf("%s-%d", waiting.ID, waiting.Round),
			Kind:   wire.AlertReview,
			Text:   fmt.Sprintf("%s by %s waits for your review: %s", waiting.ID, owner, quote(waiting.Subject)),
			At:     waiting.UpdatedAt,
			Member: waiting.Owner,
			Task:   waiting.ID,
		})
	}
	return alerts
}

func finish(tx *db.Tx, t *team.Team) []wire.Alert {
	finished := team.Finished(tx, t)
	if finished == nil {
		return nil
	}
	text := "The team has finished: " + quote(finished.Summary)
	return []wire.Alert{{ID: fmt.Sprint(int64(finished.At)), Kind: wire.AlertFinished, Text: text, At: finished.At}}
}

func failures(tx *db.Tx, t *team.Team) []wire.Alert {
	return ofMembers(tx, wire.AlertFailed, "%s has failed.", `SELECT id, name, note, failed_at
		FROM members /* INDEXED BY members_failed */ WHERE team_id = $1 AND status = 'failed'`, t.ID)
}

func limits(tx *db.Tx, t *team.Team) []wire.Alert {
	return ofMembers(tx, wire.AlertLimited, "The model of %s has refused it for five minutes.",
		`SELECT id, name, note, limit_alert_at
		FROM members /* INDEXED BY members_limited */ WHERE team_id = $1 AND limited_at > 0 AND limit_alert_at > 0`, t.ID)
}

// ofMembers makes an alert of each member that a query selects by its id, name, note and the time of the alert.
// The sentence takes the name.
func ofMembers(tx *db.Tx, kind wire.AlertKind, sentence, query string, teamID int64) []wire.Alert {
	scan := func(row db.Row) wire.Alert {
		alert := wire.Alert{Kind: kind}
		var id int64
		var note string
		row.Scan(&id, &alert.Member, &note, &alert.At)
		alert.ID = fmt.Sprintf("%d-%d", id, int64(alert.At))
		alert.Text = fmt.Sprintf(sentence, prose.Name(alert.Member))
		if note != "" {
			alert.Text += " Its note: " + quote(note)
		}
		return alert
	}
	return db.All(tx, scan, query+` ORDER BY 4, 1 LIMIT $2`, teamID, mostOfACause)
}

func stall(tx *db.Tx, t *team.Team) []wire.Alert {
	var rev int64
	var at db.Time
	lasted := tx.Row(`SELECT stall_rev, stall_alert_at FROM teams WHERE id = $1 AND stall_alert_rev = stall_rev`, t.ID).
		Scan(&rev, &at)
	if !lasted {
		return nil
	}
	why := task.Stall(tx, t)
	if why == "" {
		return nil
	}
	text := "The team has stalled, and its lead has not got it going: " + prose.Shorten(why, 2*quoted) + "."
	return []wire.Alert{{ID: fmt.Sprint(rev), Kind: wire.AlertStall, Text: text, At: at}}
}

func loop(tx *db.Tx, t *team.Team) []wire.Alert {
	found := team.GetLoop(tx, t.ID)
	if found.Since == 0 {
		return nil
	}
	text := fmt.Sprintf("Agents have sent %d messages with no key or task changed.", team.LoopAfter)
	if found.Braked {
		text += " The runner prompts none of them for another's message until you send one."
	}
	id := found.Message.String()
	return []wire.Alert{{ID: id, Kind: wire.AlertLoop, Text: text, At: found.Since, Message: found.Message}}
}

func budget(tx *db.Tx, t *team.Team) (alerts []wire.Alert) {
	if t.Budget == (team.Budget{}) {
		return nil
	}
	add := func(id string, at db.Time, member, text string) {
		id = fmt.Sprintf("%s-%d", id, int64(at))
		alerts = append(alerts, wire.Alert{ID: id, Kind: wire.AlertBudget, Text: text, At: at, Member: member})
	}
	spending := usage.SpendingOf(tx, t)
	switch {
	case spending.ReachedAt != 0:
		add("100", spending.ReachedAt, "",
			fmt.Sprintf("The budget is spent (%s), so the team is paused. Raise it, and then resume.", spending))
	case spending.WarnedAt != 0:
		add("80", spending.WarnedAt, "",
			fmt.Sprintf("80%% of the budget is spent (%s). The team will pause at 100%%.", spending))
	}
	unbound := usage.Unbound(tx, t)
	for _, m := range unbound[:min(len(unbound), mostOfACause)] {
		add(fmt.Sprint("unpriced-", m.ID), max(m.Since, spending.SetAt), m.Name, m.Warning())
	}
	return alerts
}
