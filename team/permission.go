package team

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/terminal"
)

// A permission is a question to the user. The server writes it, so that what the user is shown is what is granted.

var permissionOptions = []string{wire.OptionAllow, wire.OptionAlways, wire.OptionDeny}

// AskPermission asks the user whether the actor may use a tool, unless an earlier "always" covers it.
func AskPermission(tx *db.Tx, a *Actor, args wire.PermissionArgs) (*wire.Permission, error) {
	body, scope := describePermission(args)
	if len(body) > wire.MaxText {
		return nil, fault.New(fault.TooLarge, "This is too long to show the user whole. Put it in a file, and run that.")
	}
	if tx.Int(`SELECT 1 FROM permissions WHERE team_id = $1 AND scope = $2`, a.Team.ID, scope) == 1 {
		return &wire.Permission{Decision: wire.PermissionAllowed}, nil
	}
	open := openPermissions(tx, a)
	if at := slices.IndexFunc(open, func(m *Message) bool { return m.Body == body }); at >= 0 {
		return &wire.Permission{ID: open[at].ID, Decision: wire.PermissionPending}, nil
	}
	question := &Message{
		Message: wire.Message{
			To:      wire.NameUser,
			Mode:    wire.ModeQuestion,
			Type:    wire.TypePermission,
			Body:    body,
			Options: permissionOptions,
		},
		scope: scope,
	}
	_, _, err := Send(tx, a, question)
	if err != nil {
		return nil, err
	}
	return &wire.Permission{ID: question.ID, Decision: wire.PermissionPending}, nil
}

// describePermission returns the question, and a digest of what "always" allows. The question spells
// out the characters that could hide a part of the action.
func describePermission(args wire.PermissionArgs) (body, scope string) {
	digest := func(kind, name string) string { return fmt.Sprintf("%s %x", kind, sha256.Sum256([]byte(name))) }
	if args.Command != "" {
		body = "May it run this? (always: this exact command)\n" + terminal.Text(args.Command)
		return body, digest("command", args.Command)
	}
	body = fmt.Sprintf("May it use the tool %s? (always: any use of that tool)", prose.Name(terminal.Line(args.Tool)))
	if args.Detail != "" {
		body += "\n" + terminal.Text(args.Detail)
	}
	return body, digest("tool", args.Tool)
}

func openPermissions(tx *db.Tx, a *Actor) []*Message {
	user := UserID(tx, a.Team.ID)
	return db.All(tx, scanMessage, `SELECT `+messageColumns+fromSteers+
		`AND r.state IN ('queued', 'delivered') AND m.sender_id = $2 AND m.scope <> ''`, user, a.ID)
}

// WithdrawPermission takes back one of the actor's open questions for a permission, or with the id 0 all of them.
func WithdrawPermission(tx *db.Tx, a *Actor, id wire.MessageID) {
	for _, question := range openPermissions(tx, a) {
		if id == 0 || id == question.ID {
			withdraw(tx, a.Team.ID, question.ID)
		}
	}
}

// GetPermission returns what has come of one of the actor's questions for a permission.
func GetPermission(tx *db.Tx, a *Actor, id wire.MessageID) (*wire.Permission, error) {
	question, err := GetMessage(tx, a, id)
	if err != nil {
		return nil, err
	}
	if question.scope == "" || question.senderID != a.ID {
		return nil, fault.New(fault.NotFound, "%s is no permission that you have asked for.", id)
	}
	permission := &wire.Permission{ID: id, Decision: wire.PermissionDenied}
	receipt := usersReceipt(tx, a.Team.ID, id)
	if receipt.State == wire.MessageQueued || receipt.State == wire.MessageDelivered {
		permission.Decision = wire.PermissionPending
		return permission, nil
	}
	reply := Reply(tx, a, question)
	if reply == nil || !decides(reply, receipt) {
		return permission, nil
	}
	switch optionOf(reply.Body) {
	case wire.OptionAllow, wire.OptionAlways:
		permission.Decision = wire.PermissionAllowed
	case "":
		if reply.Mode == wire.ModeFollowup {
			permission.Reply = reply.Body
			permission.ReplyID = reply.ID
		}
	}
	return permission, nil
}

func usersReceipt(tx *db.Tx, team int64, question wire.MessageID) wire.Receipt {
	return cmp.Or(Receipts(tx, team, question)...)
}

// decides reports whether a reply is what closed the question. One that comes after the question
// was withdrawn or dismissed is an ordinary message.
func decides(reply *Message, question wire.Receipt) bool {
	return question.State == wire.MessageConsumed && question.ConsumedAt == reply.SentAt
}

// optionOf returns the option that an answer is, or "".
func optionOf(answer string) string {
	option := strings.ToLower(strings.TrimSpace(answer))
	if slices.Contains(permissionOptions, option) {
		return option
	}
	return ""
}

// takePermissionAnswer applies a message that has just been sent, if it is the user's answer to a permission.
func takePermissionAnswer(tx *db.Tx, a *Actor, m *Message) {
	if m.ReplyTo == 0 || m.Source != wire.SourceUser {
		return
	}
	question, err := GetMessage(tx, a, m.ReplyTo)
	if err != nil || question.scope == "" {
		return
	}
	first := Reply(tx, a, question)
	if first == nil || first.ID != m.ID || !decides(m, usersReceipt(tx, a.Team.ID, question.ID)) {
		return
	}
	if optionOf(m.Body) == wire.OptionAlways {
		tx.Exec(`INSERT INTO permissions (team_id, scope) VALUES ($1, $2) ON CONFLICT DO NOTHING`, a.Team.ID, question.scope)
	}
	// The agent gets the answer as its tool's outcome, so it must not get it as a message too.
	if m.Mode == wire.ModeFollowup {
		Deliver(tx, question.senderID, m)
	}
}
