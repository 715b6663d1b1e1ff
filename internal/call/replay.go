package call

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/history"
	"github.com/teamboard/teamboard/team"
)

// replay is a call's idempotency key, if it has one.
type replay struct {
	caller    string
	key       string
	arguments string // a hash
	hasNoRoom bool   // the team is too full to keep the result
}

// nextStep gives a call's second write a stored result of its own, so that a repeat does neither again.
func (r *replay) nextStep() { r.caller += " then" }

// prepareReplay takes a pointer to the tool's arguments.
func (c *call) prepareReplay(key string, arguments any) error {
	if key == "" {
		return nil
	}
	err := team.CheckLabel("idempotency_key", key, 512)
	if err != nil {
		return err
	}
	c.replay.key = key
	c.replay.caller = fmt.Sprint("token ", c.Token().ID)
	if c.actor != nil && c.actor.IsMember() {
		c.replay.caller = fmt.Sprint("member ", c.actor.ID, " ", c.actor.JoinedRev)
	}
	var where any = team.Fold(c.address.Team)
	if c.actor != nil {
		where = c.actor.Team.ID
	}
	canonical, err := c.tool.arguments.Canonical(reflect.ValueOf(arguments).Elem().Interface())
	if err != nil {
		return err
	}
	whole, err := json.Marshal([]any{c.tool.Name, where, canonical})
	c.replay.arguments = team.Hash(string(whole))
	return err
}

// storedResult returns the JSON of the first call with this key, or "".
func (c *call) storedResult(tx *db.Tx) (string, error) {
	if c.replay.key == "" {
		return "", nil
	}
	var arguments, stored string
	found := tx.Row(`SELECT arguments, result FROM replays WHERE caller = $1 AND key = $2 AND at > $3`,
		c.replay.caller, c.replay.key, tx.Now.Add(-history.ReplayWindow)).Scan(&arguments, &stored)
	if found && arguments != c.replay.arguments {
		return "", fault.Invalid("This idempotency_key was used for a different call. Use a new key for a new call.")
	}
	return stored, nil
}

// recall returns the result of the first call with this key, or nil. Secrets are never stored, so it has new ones.
func (c *call) recall(tx *db.Tx) (wire.Result, error) {
	stored, err := c.storedResult(tx)
	if err != nil || stored == "" {
		return nil, err
	}
	result := reflect.New(c.tool.result).Interface().(wire.Result)
	err = json.Unmarshal([]byte(stored), result)
	for _, credential := range credentialsIn(result) {
		team.Reissue(tx, credential)
	}
	return result, err
}

// remember stores a result, without its secrets, if the call has an idempotency key.
func (c *call) remember(tx *db.Tx, result wire.Result) error {
	if c.replay.key == "" || c.replay.hasNoRoom {
		return nil
	}
	credentials := credentialsIn(result)
	secrets := make([]string, len(credentials))
	for i, credential := range credentials {
		secrets[i] = credential.Token
		credential.Token = ""
	}
	stored, err := json.Marshal(result)
	for i, credential := range credentials {
		credential.Token = secrets[i]
	}
	tx.Exec(`INSERT INTO replays (caller, key, team_id, at, arguments, result) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (caller, key) DO UPDATE SET team_id = $3, at = $4, arguments = $5, result = $6`,
		c.replay.caller, c.replay.key, c.lock, tx.Now, c.replay.arguments, string(stored))
	tx.OnCommit(func() { c.service.quota.Count(c.lock, len(stored)) })
	return err
}

func credentialsIn(result wire.Result) []*wire.Credential {
	var credentials []*wire.Credential
	switch result := result.(type) {
	case *wire.TokenCreated:
		credentials = append(credentials, &result.Credential)
	case *wire.MemberAdded:
		credentials = append(credentials, &result.Credential)
		for i := range result.More {
			credentials = append(credentials, &result.More[i].Credential)
		}
	case *wire.TeamCreated:
		for i := range result.Members {
			credentials = append(credentials, &result.Members[i].Credential)
		}
	}
	return credentials
}
