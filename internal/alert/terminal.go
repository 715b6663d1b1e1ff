package alert

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// terminalPrompts finds the permission prompts that only the person at a member's keyboard can answer.
func terminalPrompts(tx *db.Tx, t *team.Team) []wire.Alert {
	scan := func(row db.Row) wire.Alert {
		alert := wire.Alert{Kind: wire.AlertPermission}
		var id int64
		var tool string
		row.Scan(&id, &alert.Member, &tool, &alert.At)
		alert.ID = fmt.Sprintf("%d-%d", id, int64(alert.At))
		alert.Text = fmt.Sprintf("%s waits in its terminal for permission: %s", prose.Name(alert.Member), quote(tool))
		return alert
	}
	return db.All(tx, scan, `SELECT id, name, terminal_detail, terminal_at
		FROM inboxes i /* INDEXED BY inboxes_at_a_prompt */ CROSS JOIN members m
		WHERE i.team_id = $1 AND m.id = i.member_id AND terminal_state = 'permission' AND status <> 'removed' AND NOT offline
		ORDER BY 4, 1 LIMIT $2`, t.ID, mostOfACause)
}
