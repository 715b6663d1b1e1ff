package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/lazy"
)

// The server's errors speak of tools. These are the commands that do the same.
// Only the first that matches is shown, so those that act come before those that list.
var commandHints = [][2]string{
	{"Raise budget_usd", "`teamboard team update --budget-usd DOLLARS --budget-tokens NUMBER` sets them"},
	{"team_create", "`teamboard team create NAME` makes a team"},
	{"team_delete", "`teamboard team close NAME` closes a team"},
	{"team_list", "`teamboard team list` shows the teams"},
	{"team_status", "`teamboard status` shows the members"},
	{"list_blackboard", "`teamboard ls` shows the keys"},
	{"task_list", "`teamboard tasks` shows the tasks"},
	{"token_list", "`teamboard token list` shows the tokens"},
	{"GET /v1/tools", "`teamboard call` shows the tools"},
}

// toolPrefix is how an error about an argument names the tool that was called.
var toolPrefix = lazy.Regexp(`^\w+: `)

// explain adds to a refusal what the server cannot know about this command.
func (p *person) explain(err error) error {
	refused, ok := errors.AsType[*client.Error](err)
	if !ok || refused.Code == "" {
		return err
	}
	if p.json {
		details := toolArgs{"code": refused.Code, "message": refused.Message}
		maps.Copy(details, refused.Details)
		p.printJSON(toolArgs{"error": details})
	} else if steers, marshalErr := json.Marshal(refused.Details); marshalErr == nil {
		_ = p.reportRaw(steers, nil) // a refusal delivers steers too, and says more than a failure to show them
	}
	if hint := p.hintFor(refused); hint != "" {
		return fmt.Errorf("%w\n%s", err, hint)
	}
	return err
}

func (p *person) hintFor(refused *client.Error) string {
	if wire.Code(refused.Code) == wire.CodeUnauthenticated {
		if strings.Contains(p.flagText("token"), p.Token) {
			return "Check that TEAMBOARD_TOKEN (or --token) is a token of the server at " + p.URL
		}
		return fmt.Sprintf("This was the operator token of %s. "+
			"If the server at %s has another data folder, name it with --data",
			p.cmd.Flag("data").Value, p.URL)
	}
	switch refused.Details["missing"] {
	case "team":
		return "Name the team with --team or TEAMBOARD_TEAM"
	case "as":
		return "Name the member with --as or TEAMBOARD_AS"
	}
	advice := toolPrefix().ReplaceAllString(refused.Message, "")
	for _, hint := range commandHints {
		if strings.Contains(advice, hint[0]) {
			return hint[1]
		}
	}
	return ""
}
