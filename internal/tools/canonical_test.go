package tools

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/args"
)

func canonical[A any](t *testing.T, arguments A) string {
	text, err := args.For[A]().Canonical(arguments)
	require.NoError(t, err)
	return string(text)
}

// The hash of this text is stored with an idempotency key. If it changed, a retry across an upgrade would be refused.
// A new argument needs the tag `added`.
func TestArgumentsAreHashedAsTheFirstReleaseDid(t *testing.T) {
	const (
		profile  = `"name":"","agent":"","instructions":"","skills":null,"lifecycle":""`
		settings = `"write_policy":"","max_members":null,"offline_after":null,"stall_after":null,"steer_sources":null`
		draft    = `"subject":"","description":"","owner":"","blocked_by":null,"parent_id":"","inputs":null,"progress_total":0`
		waiting  = `"watch":false,"timeout":null`
	)
	for _, pair := range [][2]string{
		{`{"key":"","value":"","mode":"","expected_version":null}`, canonical(t, wire.WriteBlackboardArgs{})},
		{`{"key":"","expected_version":null}`, canonical(t, wire.DeleteBlackboardArgs{})},
		{
			`{"to":"","body":"","mode":"","hold":false,"replaces":"m0","reply_to":"m0","message_type":"","persist_to_blackboard":""}`,
			canonical(t, wire.SendMessageArgs{}),
		},
		{`{"to":"","body":"","timeout":null}`, canonical(t, wire.AskArgs{Timeout: new(5.0)})},
		{`{` + profile + `,"prompt":"","notify":""}`, canonical(t, wire.TeamAddMemberArgs{})},
		{`{"status":"","note":""}`, canonical(t, wire.SetStatusArgs{})},
		{
			`{"name":"","members":[{` + profile + `}],"prompt":"","lead":"",` + settings + `}`,
			canonical(t, wire.TeamCreateArgs{Members: []wire.Profile{{}}}),
		},
		{`{"prompt":"",` + settings + `,"paused":null}`, canonical(t, wire.TeamUpdateArgs{})},
		{`{"kind":"","member":"","label":""}`, canonical(t, wire.TokenCreateArgs{})},
		{`{` + draft + `}`, canonical(t, wire.TaskCreateArgs{})},
		{`{"tasks":[{"id":"",` + draft + `}]}`, canonical(t, wire.TaskCreateBatchArgs{Tasks: []wire.BatchEntry{{}}})},
		{
			`{"task_id":"t0","status":"","owner":"","technical_note":"","progress_current":null,"progress_total":null,` +
				`"handoff_to":"","handoff_context_keys":null,"subject":"","description":"","blocked_by":null,"inputs":null}`,
			canonical(t, wire.TaskUpdateArgs{}),
		},
		{`{"task_id":"t0",` + waiting + `}`, canonical(t, wire.TaskClaimArgs{})},
		{`{"paths":null,"ttl":null,"note":"",` + waiting + `}`, canonical(t, wire.ReservePathsArgs{})},
	} {
		require.Equal(t, pair[0], pair[1])
	}
}
