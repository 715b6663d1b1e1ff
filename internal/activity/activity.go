// Package activity keeps the latest lines of what each agent says and starts. A line is no change: it is in no log,
// and ends no wait but one for activity.
package activity

import (
	"fmt"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// linesPerRun bounds a row, so that reading a few lines costs little.
const linesPerRun = 50

// Line is a line with its number. A member's lines are numbered one after another.
type Line struct {
	wire.Activity
	Number int64
}

// store adds lines to a member's activity, and drops the oldest beyond what is kept.
func store(tx *db.Tx, teamID, member int64, lines []wire.Activity) {
	// Starting from the time keeps the numbers rising, and so the cursors good, once all earlier lines have been pruned.
	const newest = `coalesce((SELECT max(last_line) FROM activity WHERE member_id = $1), CAST($2 AS BIGINT) * 1000)`
	for run := range slices.Chunk(lines, linesPerRun) {
		encoded, _ := json.Marshal(run) // these types always encode
		tx.Exec(`INSERT INTO activity (member_id, last_line, team_id, at, lines) VALUES ($1, `+newest+` + $3, $4, $2, $5)`,
			member, tx.Now, len(run), teamID, string(encoded))
	}
	tx.Exec(`DELETE FROM activity WHERE member_id = $1 AND last_line <= `+newest+` - $3`, member, tx.Now, wire.KeptActivity)
}

func scanRun(row db.Row) []Line {
	var last int64
	var encoded string
	row.Scan(&last, &encoded)
	var stored []wire.Activity
	_ = json.Unmarshal([]byte(encoded), &stored) // a run that someone has damaged has no lines
	lines := make([]Line, len(stored))
	for i, line := range stored {
		lines[i] = Line{line, last - int64(len(stored)-1-i)}
	}
	return lines
}

// Newest returns the number of a member's latest line, or 0 if it has none.
func Newest(tx *db.Tx, member int64) int64 {
	return tx.Int(`SELECT max(last_line) FROM activity WHERE member_id = $1`, member)
}

// After returns up to limit of the lines that follow a number, the oldest first.
func After(tx *db.Tx, member, number int64, limit int) []Line {
	number = max(number, Newest(tx, member)-wire.KeptActivity)
	var lines []Line
	const query = `SELECT last_line, lines FROM activity WHERE member_id = $1 AND last_line > $2 ORDER BY last_line LIMIT $3`
	for run := range db.Each(tx, scanRun, query, member, number, limit) {
		for _, line := range run {
			if line.Number > number && len(lines) < limit {
				lines = append(lines, line)
			}
		}
		if len(lines) == limit {
			break
		}
	}
	return lines
}

// Latest returns up to limit of a member's latest lines, the oldest first.
func Latest(tx *db.Tx, member int64, limit int) []Line {
	return After(tx, member, Newest(tx, member)-int64(limit), limit)
}

// LatestOfEach returns the latest line of each of a team's members that has one, by the member's id.
func LatestOfEach(tx *db.Tx, teamID int64) map[int64]wire.Activity {
	runs := db.Map[int64, string](tx, `SELECT a.member_id, a.lines FROM members m JOIN activity a ON a.member_id = m.id
		AND a.last_line = (SELECT max(last_line) FROM activity WHERE member_id = m.id) WHERE m.team_id = $1`, teamID)
	latest := map[int64]wire.Activity{}
	for member, encoded := range runs {
		var run []wire.Activity
		_ = json.Unmarshal([]byte(encoded), &run) // as in scanRun
		if len(run) > 0 {
			latest[member] = run[len(run)-1]
		}
	}
	return latest
}

// Cursor marks the place after one of a member's lines.
func Cursor(t *team.Team, member, number int64) string {
	return fmt.Sprintf("%s.a%d.%d", t.UID, member, number)
}

// Resolve returns the number of the line that a cursor of this member's marks. No cursor marks the latest line.
func Resolve(tx *db.Tx, t *team.Team, member int64, cursor string) (number int64, err error) {
	newest := Newest(tx, member)
	if cursor == "" {
		return newest, nil
	}
	cursor = strings.TrimSpace(cursor)
	_, _ = fmt.Sscan(cursor[strings.LastIndex(cursor, ".")+1:], &number) // the comparison below finds any mistake
	fromLostFuture := newest != 0 && number > newest                     // as after a backup has been restored
	if number < 0 || fromLostFuture || cursor != Cursor(t, member, number) {
		return 0, fault.New(fault.CursorInvalid,
			"since is not a cursor of this member's activity. Pass the cursor of an earlier result, or leave it out.")
	}
	return number, nil
}
