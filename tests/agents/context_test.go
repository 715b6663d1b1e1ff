//go:build agents && linux

package agents

import (
	"crypto/rand"
	"strings"
	"testing"
)

// qwen-code runs the hook without waiting for it, so its briefing may miss a request or two.
var toolsUntilBriefed = map[string]int{"gemini": 1, "opencode": 1, "qwen": 3}

// longText does not repeat itself, which a CLI would take for a loop.
func longText() string {
	var text strings.Builder
	for range 800 {
		text.WriteString(rand.Text() + " ")
	}
	return text.String()
}

func TestBriefedAgainAfterCompaction(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r, team := joined(t, c)
		ada := r.startLasting(c)
		req := ada.next()
		team.Lead.Call("team_update", args{"prompt": "The goal has changed, okapi."}) // only a new briefing has this
		for range 3 {                                                                 // turns worth compacting
			send(team.Lead, "ada", "followup", "Go on.")
			req.say(longText())
			req = ada.next()
		}

		req.lacks("okapi").tokens = 990_000
		r.model.summarised.Store(990_000)
		req.shell("true")
		if req = ada.next(); !req.contains(summaryText) { // some ask for the summary with their tools on offer
			req.tokens = 990_000
			req.say(summary)
			req = ada.next()
		}
		req.has(summaryText)
		for tools := 0; !req.contains("okapi") && tools < toolsUntilBriefed[c.name]; tools++ {
			req.shell("true")
			req = ada.next()
		}
		req.has("okapi")
	})
}
