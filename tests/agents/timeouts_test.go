//go:build agents && linux

package agents

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// Gemini CLI and qwen-code end a turn when a call repeats. The model here does only what each timeout tells it.
func TestAnAgentSitsThroughTenTimeoutsAndStillHearsASteer(t *testing.T) {
	advice := regexp.MustCompile(`call again with timeout: (\d+(?:\.\d+)?)`)
	eachCLI(t, func(t *testing.T, c *cli) {
		r, team := joined(t, c)
		ada := r.start(c, "TEAMBOARD_HOOK_WAIT=0")
		req := ada.next()
		timeout := 0.05
		for timeouts := 1; timeouts <= 10; timeouts++ {
			req.call("task_claim", args{"watch": true, "timeout": timeout})
			req = ada.next()
			advised := advice.FindAllStringSubmatch(req.body, -1)
			require.Len(t, advised, timeouts, req.tail())
			var err error
			timeout, err = strconv.ParseFloat(advised[timeouts-1][1], 64)
			require.NoError(t, err)
		}
		req.call("task_claim", args{"watch": true})
		team.Member("ada").AwaitPresence("waiting")
		send(team.User, "ada", "steer", "Stop, pangolin.")
		ada.next().has("Stop, pangolin.")
	}, "claude", "codex", "opencode")
}
