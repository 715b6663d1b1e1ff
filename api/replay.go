package api

import (
	"encoding/json"
	"fmt"

	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/history"
	"github.com/teamboard/teamboard/team"
)

// replay is a call's idempotency key, if it has one.
type replay struct {
	caller, key string
	arguments   string // a hash
}

// holdsTokens is a result with secrets, which are never stored.
type holdsTokens interface{ credentials() []*team.Credential }

func (r *replay) prepare(c *call, object args.Object, arguments any) error {
	var given writeArguments
	if err := c.decoder.Fill(writeSpec, object, &given); err != nil || given.IdempotencyKey == "" {
		return err
	}
	if err := team.CheckLabel("idempotency_key", given.IdempotencyKey, 512); err != nil {
		return err
	}
	r.key, r.caller = given.IdempotencyKey, fmt.Sprint("token ", c.Caller.ID)
	if c.actor != nil && c.actor.IsMember() {
		r.caller = fmt.Sprint("member ", c.actor.ID, " ", c.actor.JoinedRev)
	}
	where := any(c.team)
	if c.actor == nil {
		where = team.Fold(c.common.Team)
	}
	canonical, err := json.Marshal([]any{c.tool.name, where, arguments})
	r.arguments = team.Hash(string(canonical))
	return err
}

// recall returns the stored result of the first call with this key, or "".
func (r *replay) recall(tx *db.Tx) (stored string, err error) {
	var arguments string
	found := r.key != "" && tx.Row(`SELECT arguments, result FROM replays WHERE caller = $1 AND key = $2 AND at > $3`,
		r.caller, r.key, tx.Now.Add(-history.ReplayWindow)).Scan(&arguments, &stored)
	if found && arguments != r.arguments {
		return "", fault.Invalid("This idempotency_key was used for a different call. Use a new key for a new call.")
	}
	return stored, nil
}

// once runs answer, unless the call repeats one that has written already.
func once[R any](c *call, tx *db.Tx, answer func(*db.Tx) (R, error)) (r R, err error) {
	if !c.acts() {
		return answer(tx)
	}
	if !tx.Writable() {
		return r, errMustWrite
	}
	stored, err := c.replay.recall(tx)
	if err != nil {
		return r, err
	}
	if stored != "" {
		err = json.Unmarshal([]byte(stored), &r)
		for _, credential := range credentialsIn(&r) {
			credential.Reissue(tx)
		}
		return r, err
	}
	if err := c.checkBound(); err != nil {
		return r, err
	}
	if r, err = answer(tx); err != nil || c.replay.key == "" {
		return r, err
	}
	for _, credential := range credentialsIn(&r) {
		defer func(secret string) { credential.Secret = secret }(credential.Secret)
		credential.Secret = ""
	}
	result, err := json.Marshal(r)
	tx.Exec(`INSERT INTO replays (caller, key, team_id, at, arguments, result) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (caller, key) DO UPDATE SET team_id = $3, at = $4, arguments = $5, result = $6`,
		c.replay.caller, c.replay.key, c.team, tx.Now, c.replay.arguments, string(result))
	return r, err
}

func credentialsIn(r any) []*team.Credential {
	if holder, ok := r.(holdsTokens); ok {
		return holder.credentials()
	}
	return nil
}
