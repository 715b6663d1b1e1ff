package watch

import (
	"cmp"

	"github.com/teamboard/teamboard/internal/db"
)

// reach is how much of the log one call of Recent searches.
const reach = 20_000

// Highlights is the topic that leaves out receipts, progress and routine changes of status.
const Highlights = "highlights"

// topicConditions has the condition on the log for each topic. The topic "" is all that a person would call news.
var topicConditions = map[string]string{
	"": `type NOT IN ('team.updated', 'token.revoked', 'path.freed')`,
	Highlights: `weight > 0 AND type <> 'team.updated' AND (type <> 'task.updated' OR weight = 2)
		AND (type <> 'member.status' OR detail NOT IN ('busy', 'idle'))`,
	Key:     `substr(type, 1, 3) = 'key'`,
	Task:    `substr(type, 1, 3) = 'tas'`,
	Member:  `substr(type, 1, 3) = 'mem'`,
	Message: `substr(type, 1, 3) = 'mes'`,
}

// Lookback chooses changes from the past.
type Lookback struct {
	Topic  string
	Member int64 // only the changes by or about this one, unless it is 0
	Before int64 // only those below this revision
	Limit  int
}

// Recent returns changes, newest first, and the Before of the next page, or 0 if there is none.
func Recent(tx *db.Tx, team int64, q Lookback) (changes []*Change, next int64) {
	condition := cmp.Or(topicConditions[q.Topic], topicConditions[""])
	// A message to all has a row for each recipient, of which the last stands for the others.
	changes = db.All(tx, scanChange, selectChanges+`WHERE team_id = $1 AND rev < $2 AND rev >= $3
		AND (actor = $4 OR member_id = $4 OR $5)
		AND (type <> 'message.sent' OR member_id = $4 OR NOT EXISTS (SELECT 1 FROM log later
			WHERE later.team_id = $1 AND later.rev = log.rev + 1 AND later.type = log.type AND later.number = log.number))
		AND `+condition+` ORDER BY rev DESC LIMIT $6`,
		team, q.Before, q.Before-reach, q.Member, q.Member == 0, q.Limit+1)
	if len(changes) > q.Limit {
		return changes[:q.Limit], changes[q.Limit-1].Rev
	}
	first := tx.Int(`SELECT rev FROM log WHERE team_id = $1 ORDER BY rev LIMIT 1`, team)
	if q.Before-reach > first {
		return changes, q.Before - reach
	}
	return changes, 0
}

// KeysSince returns the writes and deletes since a moment, newest first, and whether limit left some out.
func KeysSince(tx *db.Tx, team int64, since db.Time, limit int) (changes []*Change, cut bool) {
	latest := db.Each(tx, scanChange, selectChanges+`/* INDEXED BY log_of_keys */
		WHERE team_id = $1 AND type IN ('key.written', 'key.deleted') ORDER BY rev DESC LIMIT $2`, team, limit)
	for c := range latest {
		if c.At < since {
			break
		}
		changes = append(changes, c)
	}
	return changes, len(changes) == limit
}

// IsMajor reports whether a change to a task gave it another status or owner.
func (c *Change) IsMajor() bool { return c.weight == major }

// KeptFrom returns the time of the oldest change in the log, or 0 if nothing has been pruned.
func KeptFrom(tx *db.Tx, team int64) db.Time {
	var rev int64
	var at db.Time
	tx.Row(`SELECT rev, at FROM log WHERE team_id = $1 ORDER BY rev LIMIT 1`, team).Scan(&rev, &at)
	if rev == 1 {
		return 0
	}
	return at
}

// NoteAt returns the start of the note with which a member became blocked or failed at a revision.
func NoteAt(tx *db.Tx, team, rev int64) string {
	var note string
	tx.Row(`SELECT note FROM log WHERE team_id = $1 AND rev = $2`, team, rev).Scan(&note)
	return note
}
