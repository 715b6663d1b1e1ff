// Package watch reads a team's log of changes, makes cursors into it, and wakes
// those who wait for it to grow. It serves the server and is no library.
package watch

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
)

// The things that change: the first word of a change's type.
const (
	Key     = "key"
	Member  = "member"
	Task    = "task"
	Message = "message"
	Team    = "team"
	Token   = "token"
	Path    = "path"
)

// A change's weight.
const (
	activity = 1 // ends a stall
	major    = 2 // and fires team_status
)

// Change is a row of the log. Triggers write it.
type Change struct {
	Position
	At       db.Time
	Type     string
	Actor    int64 // the member whose own change it is, or 0
	By       string
	MemberID int64  // the member it is about, a task's owner or a message's recipient
	Name     string // a key, or that member's name
	Number   int64  // a version, task or message; for a member, 1 if offline
	Detail   string // a preview, status or mode
	weight   int
	encoding encoding
}

// Topic is the kind of thing that changed.
func (c *Change) Topic() string {
	topic, _, _ := strings.Cut(c.Type, ".")
	return topic
}

// Thing is equal for two changes to one thing.
func (c *Change) Thing() string {
	switch topic := c.Topic(); topic {
	case Key, Member:
		return topic + " " + c.Name
	default:
		return topic + " " + strconv.FormatInt(c.Number, 10) + " " + c.Name
	}
}

// Concerns reports whether the change may end any wait of the member, whatever it waits for.
func (c *Change) Concerns(member int64) bool {
	switch c.Type {
	case "team.closed":
		return true
	case "token.revoked":
		return c.MemberID == member
	case "message.sent":
		return c.MemberID == member && c.Detail != "followup"
	}
	return c.MemberID == member && c.Topic() == Member
}

// Filter chooses the changes that a watch fires on.
type Filter struct {
	Keys    bool // writes and deletes under Prefix
	Prefix  string
	Members bool    // members, and tasks' status and owner unless Tasks names some
	Tasks   []int64 // any change to these
	Except  int64   // the member whose own changes are left out
}

// Matches reports whether the filter lets c through.
func (f *Filter) Matches(c *Change) bool {
	if f.Except != 0 && c.Actor == f.Except {
		return false
	}
	switch c.Topic() {
	case Key:
		return f.Keys && strings.HasPrefix(c.Name, f.Prefix)
	case Member:
		return f.Members
	case Task:
		if len(f.Tasks) > 0 {
			return slices.Contains(f.Tasks, c.Number)
		}
		return f.Members && c.weight == major
	}
	return c.Type == "team.closed" || c.Type == "team.finished" && f.Members
}

const selectChanges = `SELECT rev, tag, at, type, actor, author, weight, member_id, name, number, detail FROM log `

func scanChange(row db.Row) *Change {
	var c Change
	row.Scan(&c.Rev, &c.Tag, &c.At, &c.Type, &c.Actor, &c.By, &c.weight, &c.MemberID, &c.Name, &c.Number, &c.Detail)
	return &c
}

// After returns up to limit changes that follow a revision, in order.
func After(tx *db.Tx, team, rev int64, limit int) []*Change {
	const query = selectChanges + `WHERE team_id = $1 AND rev > $2 ORDER BY rev LIMIT $3`
	return db.All(tx, scanChange, query, team, rev, limit)
}

// selectMatching only thins the rows out; [Filter.Matches] decides.
const selectMatching = selectChanges + `WHERE team_id = $1 AND rev > $2
	AND CASE substr(type, 1, 3)
		WHEN 'key' THEN $3 AND name >= $4 AND name < $5
		WHEN 'mem' THEN $6
		WHEN 'tas' THEN $7
		ELSE type IN ('team.closed', 'team.finished') END
	ORDER BY rev LIMIT $8`

// Matching yields the changes after a revision that pass the filter, in order.
func Matching(tx *db.Tx, team, rev int64, f *Filter) iter.Seq[*Change] {
	const batch = 500
	return func(yield func(*Change) bool) {
		for after := rev; ; {
			changes := db.All(tx, scanChange, selectMatching,
				team, after, f.Keys, f.Prefix, db.PrefixEnd(f.Prefix), f.Members, f.Members || len(f.Tasks) > 0, batch)
			for _, c := range changes {
				after = c.Rev
				if f.Matches(c) && !yield(c) {
					return
				}
			}
			if len(changes) < batch {
				return
			}
		}
	}
}

// LastActivity returns the revision and time of the latest change that would
// end a stall. If it has been pruned, they are 0 and the latest that it can have been.
func LastActivity(tx *db.Tx, team int64) (rev int64, at db.Time) {
	const query = `SELECT rev, at FROM log WHERE team_id = $1 AND weight >= $2 ORDER BY rev DESC LIMIT 1`
	found := tx.Row(query, team, activity).Scan(&rev, &at)
	if !found {
		tx.Row(`SELECT at FROM log WHERE team_id = $1 ORDER BY rev LIMIT 1`, team).Scan(&at)
	}
	return rev, at
}

// HasMovedOn reports whether anything after a revision ends a stall. The lead's waking and resting does not,
// or each notice of a stall would bring about the next.
func HasMovedOn(tx *db.Tx, team, after int64) bool {
	return tx.Row(`SELECT rev FROM log WHERE team_id = $1 AND rev > $2 AND weight >= $3
		AND NOT (type = 'member.status' AND detail IN ('busy', 'idle', 'blocked', 'done')
			AND member_id = (SELECT id FROM members WHERE team_id = $1 AND role = 'lead'))
		ORDER BY rev DESC LIMIT 1`, team, after, activity).Scan(new(int64))
}
