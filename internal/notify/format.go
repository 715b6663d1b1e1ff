package notify

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// format writes a notification as one kind of receiver takes it.
type format func(wire.Notification) (body []byte, header http.Header)

var formats = map[string]format{"json": asJSON, "slack": asSlack, "discord": asDiscord, "ntfy": asNtfy}

// formatOf knows the chat services by their hosts.
func formatOf(address *url.URL) format {
	host := strings.ToLower(address.Hostname())
	isUnder := func(domain string) bool { return host == domain || strings.HasSuffix(host, "."+domain) }
	switch {
	case host == "hooks.slack.com" || host == "hooks.slack-gov.com":
		return asSlack
	case isUnder("discord.com") || isUnder("discordapp.com"):
		return asDiscord
	case strings.HasPrefix(host, "ntfy."):
		return asNtfy
	}
	return asJSON
}

func asJSON(n wire.Notification) ([]byte, http.Header) { return encode(n) }

func encode(value any) ([]byte, http.Header) {
	body, _ := json.Marshal(value) // these types always encode
	return body, http.Header{"Content-Type": {"application/json"}}
}

// chatLength is in characters. Escaped, and with a link, they stay within Discord's 2,000 and ntfy's 4,096 bytes.
const chatLength = 700

// inert breaks up what a chat service would take for a mention or a labelled link. Not all of them can be told to
// leave text alone. The space after @ has no width.
var inert = strings.NewReplacer("@", "@\u200b", "](", "] (")

func chatText(n wire.Notification) string {
	text := n.Text
	if n.Team != "" {
		text = fmt.Sprintf("Team %s: %s", prose.Name(n.Team), text)
	}
	return inert.Replace(prose.Shorten(text, chatLength))
}

// chatLink keeps a name in the link from being read as a mention.
func chatLink(n wire.Notification) string { return strings.ReplaceAll(n.URL, "@", "%40") }

// Slack makes every mention and labelled link of angle brackets.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func asSlack(n wire.Notification) ([]byte, http.Header) {
	return encode(map[string]any{
		"text":         slackEscapes.Replace(strings.TrimSpace(chatText(n) + "\n" + chatLink(n))),
		"mrkdwn":       false,
		"unfurl_links": false,
		"unfurl_media": false,
	})
}

var markdownSigns = lazy.Regexp("[\\\\*_~`|<>#\\[\\]]")

// suppressEmbeds is Discord's flag that keeps it from showing what a link leads to.
const suppressEmbeds = 1 << 2

func asDiscord(n wire.Notification) ([]byte, http.Header) {
	const longest = 2000
	content := markdownSigns().ReplaceAllString(chatText(n), `\$0`) + "\n" + chatLink(n)
	return encode(map[string]any{
		"content":          prose.Head(strings.TrimSpace(content), longest),
		"allowed_mentions": map[string]any{"parse": []string{}},
		"flags":            suppressEmbeds,
	})
}

func asNtfy(n wire.Notification) ([]byte, http.Header) {
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}}
	header.Set("Title", "teamboard: "+string(n.Kind))
	if n.URL != "" {
		header.Set("Click", n.URL)
	}
	return []byte(chatText(n)), header
}

// namedInSummary is how many alerts the text of a summary has a line for.
const namedInSummary = 5

// summarise makes one notification of a burst. The same alerts give it the same id.
func summarise(burst []wire.Notification, baseURL string) wire.Notification {
	summary := wire.Notification{Kind: wire.NotificationSummary, Alerts: burst, URL: link(baseURL, "/")}
	ofOtherTeam := func(n wire.Notification) bool { return n.Team != burst[0].Team }
	if !slices.ContainsFunc(burst, ofOtherTeam) {
		summary.Team = burst[0].Team
		summary.URL = link(baseURL, "/teams/"+url.PathEscape(summary.Team))
	}
	var ids []string
	lines := []string{prose.Count(len(burst), "alert") + " need you."}
	for i, n := range burst {
		ids = append(ids, n.ID)
		if i >= namedInSummary {
			continue
		}
		line := prose.Shorten(n.Text, 100)
		if summary.Team == "" {
			line = prose.Name(n.Team) + ": " + line
		}
		lines = append(lines, "- "+line)
	}
	if more := len(burst) - namedInSummary; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	summary.ID = "summary-" + team.Hash(strings.Join(ids, " "))[:24]
	summary.Text = strings.Join(lines, "\n")
	return summary
}

// link is "" if the dashboard's address is not known.
func link(baseURL, path string) string {
	if baseURL == "" {
		return ""
	}
	return baseURL + path
}
