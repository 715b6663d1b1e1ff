package notify

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/wire"
)

// This only writes requests. It sends none.
func TestAChatServiceIsKnownByItsHost(t *testing.T) {
	for address, sign := range map[string]string{
		"https://hooks.slack.com/services/T/B/x":       `"mrkdwn"`,
		"https://Discord.com/api/webhooks/1/x":         `"allowed_mentions"`,
		"https://canary.discordapp.com/api/webhooks/1": `"allowed_mentions"`,
		"https://ntfy.sh/topic":                        "Team apollo: hello",
		"https://notdiscord.com/hook":                  `"kind"`,
		"json+https://hooks.slack.com/workflows/x":     `"kind"`,
	} {
		target, err := parseTarget(address)
		require.NoError(t, err)
		require.Equal(t, "https", target.url.Scheme)
		body, _ := target.format(wire.Notification{Team: "apollo", Text: "hello"})
		require.Contains(t, string(body), sign, address)
	}
}

func TestChatTextStaysWithinTheServicesLimits(t *testing.T) {
	for _, worst := range []string{"*", "@", "😀"} {
		n := wire.Notification{Team: "apollo", Text: strings.Repeat(worst, 4000), URL: "https://board.example/teams/apollo"}
		var message struct{ Content string }
		body, _ := asDiscord(n)
		require.NoError(t, json.Unmarshal(body, &message))
		require.LessOrEqual(t, utf8.RuneCountInString(message.Content), 2000)
		require.True(t, strings.HasSuffix(message.Content, n.URL))

		body, _ = asNtfy(n)
		require.LessOrEqual(t, len(body), 4096)
	}
}
