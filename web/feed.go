package web

import (
	"cmp"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	// highlights is the kind of feed that leaves out receipts, progress and routine changes of status.
	highlights = "highlights"
	// feedReach is how much of the log one page of a filtered feed searches.
	feedReach = 20_000
)

var feedKinds = map[string]string{
	"":         `type NOT IN ('team.updated', 'token.revoked', 'path.freed')`,
	highlights: `weight > 0 AND type <> 'team.updated' AND (type <> 'task.updated' OR weight = 2) AND (type <> 'member.status' OR detail NOT IN ('busy', 'idle'))`,
	"keys":     `substr(type, 1, 3) = 'key'`,
	"tasks":    `substr(type, 1, 3) = 'tas'`,
	"members":  `substr(type, 1, 3) = 'mem'`,
	"messages": `substr(type, 1, 3) = 'mes'`,
}

type feedFilter struct {
	kind           string
	member, before int64
}

type feed struct {
	Events []event
	Before int64 // where the next page starts, or 0
}

// event is a change as a sentence: Who Did What, then Detail.
type event struct {
	Rev                  int64
	At                   db.Time
	Icon                 string
	Who, Did, What, Link string
	Detail               string
}

func (v *visit) readFeed(tx *db.Tx, filter feedFilter, limit int) (f feed) {
	before := min(cmp.Or(filter.before, v.actor.Head.Rev+1), v.actor.Head.Rev+1)
	// A message to all has a row for each recipient, of which the last stands for the others.
	changes, more := firstOf(db.All(tx, func(row db.Row) (c watch.Change) {
		row.Scan(&c.Rev, &c.At, &c.Type, &c.By, &c.Name, &c.Number, &c.Detail)
		return c
	}, `SELECT rev, at, type, author,
		coalesce(CASE WHEN type = 'message.sent' THEN (SELECT addressee FROM messages m WHERE m.team_id = $1 AND m.number = log.number) END, name),
		number, CASE WHEN substr(type, 1, 3) = 'tas'
			THEN CASE WHEN weight = 2 THEN detail ELSE '' END || ' ' || coalesce((SELECT substr(subject, 1, 200) FROM tasks t WHERE t.team_id = $1 AND t.number = log.number), '') ELSE detail END
		FROM log WHERE team_id = $1 AND rev < $2 AND rev >= $3 AND (actor = $4 OR member_id = $4 OR $5)
			AND (type <> 'message.sent' OR member_id = $4 OR NOT EXISTS (SELECT 1 FROM log later
				WHERE later.team_id = $1 AND later.rev = log.rev + 1 AND later.type = log.type AND later.number = log.number)) AND `+
		cmp.Or(feedKinds[filter.kind], feedKinds[""])+` ORDER BY rev DESC LIMIT $6`,
		v.Team.ID, before, before-feedReach, filter.member, filter.member == 0, limit+1), limit)
	for _, c := range changes {
		f.Events = append(f.Events, v.describe(c))
	}
	if more {
		f.Before = changes[limit-1].Rev
	} else if before-feedReach > tx.Int(`SELECT rev FROM log WHERE team_id = $1 ORDER BY rev LIMIT 1`, v.Team.ID) {
		f.Before = before - feedReach
	}
	return f
}

var taskVerbs = map[string]string{task.InProgress: "started", task.Completed: "completed", task.Failed: "failed", task.Cancelled: "cancelled"}

func (v *visit) describe(c watch.Change) event {
	e := event{Rev: c.Rev, At: c.At, Icon: c.Topic(), Who: person(c.By)}
	_, verb, _ := strings.Cut(c.Type, ".")
	switch c.Topic() {
	case watch.Key:
		e.Did, e.What, e.Link, e.Detail = "wrote", c.Name, v.KeyLink(c.Name), firstLine(c.Detail)
		if verb == "deleted" {
			e.Did = verb
		}
	case watch.Task:
		id := task.ID(c.Number)
		status, subject, _ := strings.Cut(c.Detail, " ")
		e.Did, e.What, e.Link, e.Detail = cmp.Or(taskVerbs[status], "updated"), id.String(), v.Link("tasks", id), subject
		if verb == "created" {
			e.Did = verb
		}
	case watch.Member:
		switch {
		case verb == "added" || verb == "removed":
			e.Did, e.What, e.Link = verb, c.Name, v.Link("members", c.Name)
		case verb == "status":
			e.Who, e.Did = c.Name, "is "+c.Detail
		case c.Number != 0:
			e.Who, e.Did = c.Name, "went offline"
		default:
			e.Who, e.Did = c.Name, "came back"
		}
		e.Did = strings.Replace(e.Did, "is failed", "has failed", 1)
	case watch.Message:
		id := team.MessageID(c.Number)
		e.What, e.Link = id.String(), v.Link("messages", id)
		e.Did = map[string]string{"sent": "sent " + c.Detail, team.Delivered: "received", team.Consumed: "consumed"}[verb]
		if verb == "sent" {
			if e.Detail = "to " + person(c.Name); c.By == team.System {
				e.Did = "sent notice"
			}
		} else if e.Did == "" {
			e.Did, e.Detail = "no longer has", verb
		}
	default:
		e.Icon, e.Did = "closed", "closed the team"
	}
	return e
}

// person is a sender or recipient as the user would say it.
func person(name string) string {
	return cmp.Or(map[string]string{team.User: "you", team.Everyone: "everyone", team.System: "teamboard"}[name], name)
}
