package quota

import (
	"context"
	"fmt"
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

const (
	// bytesPerRow is about what a row takes beside its texts, with its indexes.
	bytesPerRow = 100
	// measurePatience leaves the write that waits for it time to answer within 10 s.
	measurePatience = 2 * time.Second
)

// counted is what a team can make grow: the rows of a table, and the bytes of their texts.
// Both engines know a text's length without reading it.
var counted = []struct{ rows, bytes string }{
	{`whole_entries WHERE team_id = $1`, `size + octet_length(key)`},
	{`entries e JOIN versions v ON v.entry_id = e.id WHERE e.team_id = $1`, `coalesce(octet_length(v.value), 0)`},
	{`messages WHERE team_id = $1`, `octet_length(body) + octet_length(forward_note)`},
	{`receipts WHERE team_id = $1`, `0`},
	{`tasks WHERE team_id = $1`, `octet_length(subject) + octet_length(description) + octet_length(technical_note)`},
	{`blockers WHERE team_id = $1`, `0`},
	{`inputs WHERE team_id = $1`, `octet_length(key)`},
	{`rounds WHERE team_id = $1`, `octet_length(note) + octet_length(evidence)`},
	{`diffs WHERE team_id = $1`, `octet_length(diff)`},
	{`members WHERE team_id = $1`, `octet_length(note) + octet_length(instructions) + octet_length(skills)`},
	{`tokens WHERE team_id = $1`, `octet_length(label)`},
	{`reservations WHERE team_id = $1`, `octet_length(path) + octet_length(note)`},
	{`replays WHERE team_id = $1`, `octet_length(result)`},
}

// sizeQuery is one statement, so that measuring a small team is one round trip. The log has no gaps, so it needs no counting.
var sizeQuery = func() string {
	query := fmt.Sprintf(`SELECT %d * ((SELECT rev FROM log WHERE team_id = $1 ORDER BY rev DESC LIMIT 1)
		- (SELECT rev FROM log WHERE team_id = $1 ORDER BY rev LIMIT 1))`, bytesPerRow)
	for _, c := range counted {
		query += fmt.Sprintf(` + (SELECT CAST(coalesce(sum(%d + %s), 0) AS BIGINT) FROM %s)`, bytesPerRow, c.bytes, c.rows)
	}
	return query
}()

func sizeOf(ctx context.Context, store *db.DB, team int64) (size int64, err error) {
	err = store.Read(ctx, func(tx *db.Tx) error {
		size = tx.Int(sizeQuery, team)
		return nil
	})
	return size, err
}
