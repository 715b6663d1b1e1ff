package team

import "github.com/teamboard/teamboard/internal/db"

// selectReceived reads what the member $1 has been sent.
const selectReceived = `SELECT ` + messageColumns + `FROM receipts r` + joinMessages + `WHERE r.member_id = $1 `

// FirstPrompt returns the first followup that the user or the lead wrote to a member, once it has been given it.
func FirstPrompt(tx *db.Tx, member int64) *Message {
	return scanMessage(tx.Row(selectReceived+`AND r.state IN ('delivered', 'consumed') AND m.mode = 'followup'
		AND m.source IN ('user', 'lead') AND m.addressee <> '*' AND m.reply_to = 0 ORDER BY r.message LIMIT 1`, member))
}

// LatestUnacked returns the latest messages that a member has been given and has not acked, newest first.
func LatestUnacked(tx *db.Tx, member int64, limit int) []*Message {
	return db.All(tx, scanMessage, selectReceived+`AND r.state = 'delivered' ORDER BY r.message DESC LIMIT $2`, member, limit)
}
